#include "runtime/launch_limits.hpp"

#include <algorithm>

#include "model/lanes.hpp"
#include "model/occupancy.hpp"
#include "model/text.hpp"

namespace bankshot::runtime {
namespace {

constexpr Dim3 max_block{1024, 1024, 64};
constexpr Dim3 max_grid{0x7fffffff, 65535, 65535};
constexpr int default_shared_limit = 48 << 10;

using Problem = std::optional<LaunchProblem>;

Problem shape_problem(const char* what, Dim3 shape, Dim3 limit, cudaError_t error) {
  for (int axis = 0; axis < 3; ++axis) {
    if (shape[axis] == 0)
      return LaunchProblem{error, format("its {} of {} is empty", what, to_string(shape)),
                           "round the division up, as in (n + block - 1) / block, and skip the launch when n is 0"};
    if (shape[axis] > limit[axis])
      return LaunchProblem{error,
                           format("its {} is {}, and {} may be at most {}", what, to_string(shape), "xyz"[axis],
                                  with_commas(limit[axis])),
                           "keep the block small, such as 256 threads, and put the large extent in the grid's x; the "
                           "order is <<<grid, block>>>"};
  }
  return std::nullopt;
}

Problem block_problem(const DeviceProfile& device, const Function& function, Dim3 block, cudaError_t error) {
  const KernelInfo& kernel = function.info();
  const std::string threads = format("its block of {} has {}", to_string(block), counted(block.volume(), "thread"));
  if (block.volume() > max_block_threads)
    return LaunchProblem{error, threads + ", and the limit is 1,024",
                         "use a smaller block, such as 256 threads or 16 x 16, and a larger grid"};
  if (kernel.max_block && block.volume() > kernel.max_block->volume())
    return LaunchProblem{cudaErrorInvalidValue,
                         format("{}, and its __launch_bounds__ allow {}", threads, kernel.max_block->volume()),
                         "use a smaller block, or raise the bounds"};
  if (kernel.required_block && block != *kernel.required_block)
    return LaunchProblem{cudaErrorInvalidValue,
                         format("{}, and it requires {}", threads, to_string(*kernel.required_block)),
                         "launch it with that block"};
  if (const int limit = max_threads_of(device, function); static_cast<int>(block.volume()) > limit)
    return LaunchProblem{cudaErrorLaunchOutOfResources,
                         format("{}, and at {} registers each only {} fit", threads, kernel.resources.registers, limit),
                         format("use a smaller block, or declare the kernel __launch_bounds__({})", block.volume())};
  return std::nullopt;
}

Problem shared_problem(const DeviceProfile& device, const Function& function, std::size_t bytes) {
  const std::size_t limit = max_dynamic_shared_of(function);
  if (bytes <= limit) return std::nullopt;
  const std::size_t most = device.max_shared_bytes_per_block - function.info().resources.static_shared_bytes;
  return LaunchProblem{
      cudaErrorInvalidValue,
      format("it asks for {} of dynamic shared memory, and its limit is {}", counted(bytes, "byte"),
             with_commas(limit)),
      bytes <= most
          ? format("first call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, {})", bytes)
          : format("use less: the {} can give this kernel at most {}", device.name, counted(most, "byte"))};
}

Problem cluster_problem(const DeviceProfile& device, const Function& function, const LaunchRequest& request) {
  const std::optional<Dim3> required = required_cluster_of(function);
  const Dim3 cluster = cluster_of(function, request);
  const Dim3 grid = extent_of(request.grid);
  const auto problem = [&](const std::string& reason, std::string advice) {
    return LaunchProblem{cudaErrorInvalidClusterSize, format("its cluster of {} {}", to_string(cluster), reason),
                         std::move(advice)};
  };
  if (required && cluster != *required)
    return problem(format("is not the {} that it requires", to_string(*required)), "leave out the launch attribute");
  if (cluster.volume() == 0) return problem("is empty", "give all three dimensions, the unused ones as 1");
  if (cluster.volume() > 1 && device.compute_capability < 90)
    return problem(format("needs sm_90, which the {} is not", device.name), "launch it without clusters");
  if (cluster.volume() > static_cast<std::uint64_t>(max_cluster_blocks_of(function)))
    return problem(format("has more than {} blocks", max_cluster_blocks_of(function)),
                   "8 blocks are portable; cudaFuncAttributeNonPortableClusterSizeAllowed allows 16");
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0)
    return problem(format("does not divide its grid of {}", to_string(grid)), "round the grid up to whole clusters");
  return std::nullopt;
}

Problem cooperative_problem(const DeviceProfile& device, const Function& function, const LaunchRequest& request) {
  const std::uint64_t blocks = extent_of(request.grid).volume();
  const std::uint64_t limit =
      device.multiprocessors *
      resident_blocks(device, function, extent_of(request.block).volume(), request.dynamic_shared_bytes);
  if (blocks <= limit) return std::nullopt;
  return LaunchProblem{cudaErrorCooperativeLaunchTooLarge,
                       format("a cooperative launch needs all its {} resident, and {} fit", counted(blocks, "block"),
                              with_commas(limit)),
                       "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor, and loop over the rest"};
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

int resident_clusters(const DeviceProfile& device, int resident_blocks, int cluster_blocks) {
  constexpr int max_clustered_blocks = 8;
  const int blocks = std::min(resident_blocks, max_clustered_blocks);
  if (cluster_blocks <= 2) return blocks * device.multiprocessors / cluster_blocks;
  // A cluster lies within one GPC. These sizes give the answers of the H100 that was measured; they vary between cards.
  int clusters = 0;
  for (const int multiprocessors : {18, 18, 16, 16, 16, 16, 16, 8})
    if (multiprocessors >= cluster_blocks) clusters += blocks * multiprocessors / cluster_blocks;
  return clusters;
}

int resident_blocks(const DeviceProfile& device, const Function& function, int threads, std::size_t dynamic_shared) {
  if (dynamic_shared > static_cast<std::size_t>(max_dynamic_shared_of(function))) return 0;
  const LaunchConfig config{.block = {static_cast<std::uint32_t>(threads)},
                            .dynamic_shared_bytes = static_cast<std::uint32_t>(dynamic_shared),
                            .shared_carveout = function.settings.shared_carveout};
  return occupancy_of(device, demand_of(function.info(), config)).blocks;
}

Problem find_problem(const DeviceProfile& device, const Function& function, const LaunchRequest& request) {
  const cudaError_t bad_shape =
      function.module->cuda12 && !request.graph_node ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
  Problem problem = shape_problem("grid", extent_of(request.grid), max_grid, bad_shape);
  if (!problem) problem = shape_problem("block", extent_of(request.block), max_block, bad_shape);
  if (!problem) problem = block_problem(device, function, extent_of(request.block), bad_shape);
  if (!problem) problem = shared_problem(device, function, request.dynamic_shared_bytes);
  if (!problem) problem = cluster_problem(device, function, request);
  if (!problem && request.cooperative) problem = cooperative_problem(device, function, request);
  if (!problem && request.arguments == nullptr && !function.info().parameters.empty())
    problem = {cudaErrorInvalidValue, "its arguments are null", "pass an array with a pointer to each argument"};
  return problem;
}

}  // namespace bankshot::runtime
