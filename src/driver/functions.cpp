#include "driver/functions.hpp"

#include <algorithm>
#include <array>

#include "driver/context.hpp"
#include "model/lanes.hpp"
#include "model/occupancy.hpp"

namespace bankshot::driver {
namespace {

constexpr int default_shared_limit = 48 << 10;

int cluster_blocks(const DeviceProfile& device, const Function& function, const LaunchRequest& request) {
  const std::uint64_t blocks = cluster_of(function, request).volume();
  const std::uint64_t limit = device.has_clusters() ? max_cluster_blocks_of(function) : 1;
  require(blocks != 0 && blocks <= limit, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return static_cast<int>(blocks);
}

}  // namespace

int max_threads_of(const DeviceProfile& device, const Function& function) {
  const KernelInfo& kernel = function.info();
  int threads = max_block_threads;
  while (threads > warp_size && occupancy_of(device, {threads, kernel.resources.registers}).blocks == 0)
    threads -= warp_size;
  const std::optional<Dim3> bound = kernel.required_block ? kernel.required_block : kernel.max_block;
  return bound ? std::min<std::uint64_t>(threads, bound->volume()) : threads;
}

int max_dynamic_shared_of(const Function& function) {
  return function.settings.max_dynamic_shared_bytes.value_or(
      std::max<int>(0, default_shared_limit - function.info().resources.static_shared_bytes));
}

int max_cluster_blocks_of(const Function& function) { return function.settings.non_portable_clusters ? 16 : 8; }

std::optional<Dim3> required_cluster_of(const Function& function) {
  if (function.settings.required_cluster.volume() != 0) return function.settings.required_cluster;
  return function.info().required_cluster;
}

Dim3 cluster_of(const Function& function, const LaunchRequest& request) {
  return request.cluster.value_or(required_cluster_of(function).value_or(Dim3{}));
}

int carveout_of(const Context& context, const Function& function) {
  constexpr std::array by_preference{-1, 100, 0, 50};  // by CUfunc_cache
  const FunctionSettings& settings = function.settings;
  if (settings.shared_carveout >= 0) return settings.shared_carveout;
  return by_preference[settings.cache != CU_FUNC_CACHE_PREFER_NONE ? settings.cache : context.settings.cache];
}

int attribute_of(const DeviceProfile& device, const Function& function, CUfunction_attribute attribute) {
  const KernelInfo& info = function.info();
  const Dim3 cluster = required_cluster_of(function).value_or(Dim3{0, 0, 0});
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return max_threads_of(device, function);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return info.resources.static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return info.resources.constant_bytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return info.resources.local_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return info.resources.registers;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return info.target;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return device.compute_capability;
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return 0;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return max_dynamic_shared_of(function);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return function.settings.shared_carveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return info.explicit_cluster || info.required_cluster;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: return cluster.x;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: return cluster.y;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return cluster.z;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return function.settings.non_portable_clusters;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return function.settings.cluster_scheduling;
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

void set_attribute(const DeviceProfile& device, Function& function, CUfunction_attribute attribute, int value) {
  FunctionSettings& settings = function.settings;
  require(value >= (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ? -1 : 0));
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      require(value + function.info().resources.static_shared_bytes <= device.max_shared_bytes_per_block);
      settings.max_dynamic_shared_bytes = value;
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      require(value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
      settings.shared_carveout = value;
      break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: settings.required_cluster.x = value; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: settings.required_cluster.y = value; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: settings.required_cluster.z = value; break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: settings.non_portable_clusters = value != 0; break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: settings.cluster_scheduling = value; break;
    default: require(false);
  }
}

int resident_blocks(const Context& context, const Function& function, int threads, std::size_t dynamic_shared) {
  require(threads > 0);
  if (dynamic_shared > static_cast<std::size_t>(max_dynamic_shared_of(function))) return 0;
  const LaunchConfig config{.block = {static_cast<std::uint32_t>(threads)},
                            .dynamic_shared_bytes = static_cast<std::uint32_t>(dynamic_shared),
                            .shared_carveout = carveout_of(context, function)};
  return occupancy_of(context.device.profile(), demand_of(function.info(), config)).blocks;
}

std::size_t available_dynamic_shared(const Context& context, const Function& function, int blocks, int threads) {
  require(blocks > 0 && resident_blocks(context, function, threads, 0) >= blocks);
  // Like the real call, this forgets the bytes that the system reserves in each block.
  constexpr int granule = 128;
  const int share = context.device.profile().shared_bytes_per_multiprocessor / blocks / granule * granule;
  return std::min<int>(share - function.info().resources.static_shared_bytes, max_dynamic_shared_of(function));
}

int resident_clusters(const Context& context, const Function& function, const LaunchRequest& request) {
  constexpr int max_clustered_blocks = 8;
  const DeviceProfile& device = context.device.profile();
  require(request.block.volume() <= max_block_threads);
  const int blocks = std::min(resident_blocks(context, function, request.block.volume(), request.dynamic_shared_bytes),
                              max_clustered_blocks);
  const int size = cluster_blocks(device, function, request);
  require(size <= function.info().max_cluster_blocks.value_or(size), CUDA_ERROR_INVALID_CLUSTER_SIZE);
  if (size <= 2) return blocks * device.multiprocessors / size;
  // A cluster lies within one GPC. These sizes give the answers of the H100 that was measured; they vary between cards.
  int clusters = 0;
  for (const int multiprocessors : {18, 18, 16, 16, 16, 16, 16, 8})
    if (multiprocessors >= size) clusters += blocks * multiprocessors / size;
  return clusters;
}

int largest_cluster(const Context& context, const Function& function, const LaunchRequest& request) {
  const DeviceProfile& device = context.device.profile();
  cluster_blocks(device, function, request);
  if (const std::optional<Dim3> required = required_cluster_of(function)) return required->volume();
  return device.has_clusters() ? max_cluster_blocks_of(function) : 1;
}

}  // namespace bankshot::driver
