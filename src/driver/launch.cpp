#include "driver/launch.hpp"

#include <cstring>
#include <utility>

#include "driver/context.hpp"
#include "driver/functions.hpp"
#include "model/facts/api.hpp"

namespace bankshot::driver {
namespace {

using enum facts::InvalidLaunch::Problem;

constexpr Dim3 max_block{1024, 1024, 64};
constexpr Dim3 max_grid{0x7fffffff, 65535, 65535};

HostStack call_of(const LaunchRequest& request) { return request.call ? *request.call : HostStack::here(); }

// Holds a launch against the device's limits and the kernel's.
class Inspection {
 public:
  Inspection(Context& context, const LaunchRequest& request) : context_(context), request_(request) {
    if (!context.modules.functions.contains(request.function))
      reject(request.function == nullptr ? request.null_function : CUDA_ERROR_INVALID_HANDLE, {no_kernel});
    function_ = &context.modules.functions[request.function];
  }

  const Function& function() const { return *function_; }

  void check_all() const {
    check_shape(request_.grid, max_grid, empty_grid, long_grid);
    check_shape(request_.block, max_block, empty_block, long_block);
    check_block();
    check_shared_memory();
    check_cluster();
    if (request_.cooperative) check_residency();
    if (request_.arguments == nullptr && request_.extra == nullptr && !function_->info().parameters.empty())
      reject(CUDA_ERROR_INVALID_VALUE, {no_arguments});
  }

  [[noreturn]] void reject(CUresult error, facts::InvalidLaunch facts) const {
    facts.error = name_of_error(error);
    facts.device = device_.name;
    if (function_ != nullptr) {
      facts.kernel = function_->info().name;
      facts.declared = function_->info().source;
    }
    context_.journal.add_finding(
        {.kind = FindingKind::invalid_launch, .call = call_of(request_), .facts = std::move(facts)});
    throw Failure{error};
  }

 private:
  void check_shape(Dim3 shape, Dim3 limit, facts::InvalidLaunch::Problem empty,
                   facts::InvalidLaunch::Problem too_long) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (shape[axis] == 0) reject(request_.bad_shape, {empty, shape});
      if (shape[axis] > limit[axis]) reject(request_.bad_shape, {too_long, shape, limit[axis], limit});
    }
  }

  void check_block() const {
    const KernelInfo& kernel = function_->info();
    const Dim3 block = request_.block;
    if (block.volume() > max_block_threads) reject(request_.bad_shape, {too_many_threads, block});
    if (kernel.max_block && block.volume() > kernel.max_block->volume())
      reject(CUDA_ERROR_INVALID_VALUE, {past_launch_bounds, block, kernel.max_block->volume()});
    if (kernel.required_block && block != *kernel.required_block)
      reject(CUDA_ERROR_INVALID_VALUE, {other_block_required, block, 0, *kernel.required_block});
    if (const std::uint64_t limit = max_threads_of(device_, *function_); block.volume() > limit)
      reject(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
             {too_many_registers, block, limit, {}, static_cast<std::uint64_t>(kernel.resources.registers)});
  }

  void check_shared_memory() const {
    const std::size_t bytes = request_.dynamic_shared_bytes, limit = max_dynamic_shared_of(*function_);
    const std::size_t most = device_.max_shared_bytes_per_block - function_->info().resources.static_shared_bytes;
    if (bytes > most) reject(CUDA_ERROR_INVALID_VALUE, {too_much_shared_memory, {}, most, {}, bytes});
    if (bytes > limit) reject(CUDA_ERROR_INVALID_VALUE, {shared_memory_without_opting_in, {}, limit, {}, bytes});
  }

  void check_cluster() const {
    constexpr CUresult error = CUDA_ERROR_INVALID_CLUSTER_SIZE;
    const std::optional<Dim3> required = required_cluster_of(*function_);
    const Dim3 cluster = cluster_of(*function_, request_), grid = request_.grid;
    if (required && cluster != *required) reject(error, {other_cluster_required, cluster, 0, *required});
    const KernelInfo& kernel = function_->info();
    if (kernel.explicit_cluster && !required && !request_.cluster) reject(error, {cluster_required});
    if (const std::optional<std::uint64_t> bound = kernel.max_cluster_blocks; bound && cluster.volume() > *bound)
      reject(error, {past_cluster_bounds, cluster, *bound});
    if (cluster.volume() == 0) reject(error, {empty_cluster, cluster});
    if (cluster.volume() > 1 && !device_.has_clusters()) reject(error, {no_clusters, cluster});
    if (const std::uint64_t limit = max_cluster_blocks_of(*function_); cluster.volume() > limit)
      reject(error, {large_cluster, cluster, limit});
    if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0)
      reject(error, {uneven_clusters, cluster, 0, grid});
  }

  void check_residency() const {
    const std::uint64_t limit = device_.multiprocessors * resident_blocks(context_, *function_, request_.block.volume(),
                                                                          request_.dynamic_shared_bytes);
    if (request_.grid.volume() > limit)
      reject(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, {not_all_resident, request_.grid, limit});
  }

  Context& context_;
  const LaunchRequest& request_;
  const DeviceProfile& device_ = context_.device.profile();
  const Function* function_ = nullptr;
};

std::vector<std::byte> buffer_in(void** extra) {
  const std::byte* buffer = nullptr;
  const std::size_t* bytes = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = static_cast<const std::size_t*>(extra[1]);
  }
  require(buffer != nullptr && bytes != nullptr);
  return {buffer, buffer + *bytes};
}

std::vector<std::byte> pack_arguments(const KernelInfo& kernel, const LaunchRequest& request) {
  if (kernel.parameters.empty()) return {};
  require(request.arguments == nullptr || request.extra == nullptr);
  if (request.extra != nullptr) return buffer_in(request.extra);
  std::vector<std::byte> bytes;
  void** argument = request.arguments;
  for (const Parameter& parameter : kernel.parameters) {
    bytes.resize(parameter.offset + parameter.bytes);
    std::memcpy(bytes.data() + parameter.offset, *argument++, parameter.bytes);
  }
  return bytes;
}

}  // namespace

// The other attributes are hints.
void LaunchRequest::add_attributes(std::span<const CUlaunchAttribute> attributes) {
  require(attributes.data() != nullptr || attributes.empty());
  for (const auto& [id, padding, value] : attributes) {
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) cooperative = value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) shared_carveout = value.sharedMemCarveout;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      programmatic = value.programmaticStreamSerializationAllowed != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) events.push_back(value.programmaticEvent.event);
    if (id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) events.push_back(value.launchCompletionEvent.event);
  }
  if (cluster == Dim3{0, 0, 0}) cluster.reset();
}

KernelLaunch make_launch(Context& context, const LaunchRequest& request) {
  const Inspection inspection(context, request);
  inspection.check_all();
  const Function& function = inspection.function();
  return {.function = request.function,
          .kernel = function.kernel,
          .config = {.grid = request.grid,
                     .block = request.block,
                     .cluster = cluster_of(function, request),
                     .dynamic_shared_bytes = static_cast<std::uint32_t>(request.dynamic_shared_bytes),
                     .cooperative = request.cooperative,
                     .programmatic = request.programmatic,
                     .shared_carveout = request.shared_carveout.value_or(carveout_of(context, function))},
          .parameters = pack_arguments(function.info(), request),
          .call = call_of(request)};
}

void submit_launch(Context& context, const LaunchRequest& request, CUstream stream) {
  if (!context.streams.exists(stream)) Inspection(context, request).reject(CUDA_ERROR_INVALID_HANDLE, {no_stream});
  Capture* capture = context.streams.capture_for(stream);
  try {
    context.submit(stream, make_launch(context, request));
  } catch (const Failure& failure) {
    if (capture != nullptr) capture->fail(failure.error);
    throw;
  }
  for (CUevent event : request.events) context.streams.record(event, stream);
}

}  // namespace bankshot::driver
