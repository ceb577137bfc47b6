#include "model/occupancy.hpp"

#include <cuda_occupancy.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "model/error.hpp"
#include "model/lanes.hpp"
#include "model/text.hpp"

namespace bankshot {
namespace {

// The same on every device since Turing.
constexpr int max_threads_per_block = 1024;
constexpr int register_file = 65536;
constexpr std::size_t shared_bytes_without_opting_in = 48 << 10;

cudaOccDeviceProp properties_of(const DeviceProfile& device) {
  cudaOccDeviceProp properties;
  properties.computeMajor = device.compute_capability / 10;
  properties.computeMinor = device.compute_capability % 10;
  properties.maxThreadsPerBlock = max_threads_per_block;
  properties.maxThreadsPerMultiprocessor = device.max_threads_per_multiprocessor;
  properties.regsPerBlock = properties.regsPerMultiprocessor = register_file;
  properties.warpSize = warp_size;
  properties.sharedMemPerBlock = shared_bytes_without_opting_in;
  properties.sharedMemPerMultiprocessor = device.shared_bytes_per_multiprocessor;
  properties.numSms = device.multiprocessors;
  properties.sharedMemPerBlockOptin = device.max_shared_bytes_per_block;
  properties.reservedSharedMemPerBlock = device.reserved_shared_bytes_per_block;
  return properties;
}

// The largest value up to `limit` that `fits`, which holds for 0 and for no value above one that fails.
template <typename Fits>
std::uint32_t largest(std::uint32_t limit, Fits fits) {
  return *std::ranges::partition_point(std::views::iota(1U, limit + 1), fits) - 1;
}

}  // namespace

BlockDemand demand_of(const KernelInfo& kernel, const LaunchConfig& config) {
  return {.threads = static_cast<int>(config.block.volume()),
          .registers = kernel.resources.registers,
          .shared_bytes = kernel.resources.static_shared_bytes + config.dynamic_shared_bytes,
          .shared_carveout = config.shared_carveout,
          .barriers = kernel.resources.barriers};
}

std::string_view name_of(Limiter limiter) {
  constexpr std::array<std::string_view, 5> names{"warps", "blocks", "registers", "shared-memory", "barriers"};
  return names[static_cast<int>(limiter)];
}

Occupancy occupancy_of(const DeviceProfile& device, const BlockDemand& demand) {
  const cudaOccDeviceProp properties = properties_of(device);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = max_threads_per_block;
  function.numRegs = demand.registers;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.max_shared_bytes_per_block;
  function.numBlockBarriers = demand.barriers;
  cudaOccDeviceState state;
  state.carveoutConfig = demand.shared_carveout;

  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state, demand.threads,
                                              demand.shared_bytes) != CUDA_OCC_SUCCESS) {
    throw Error(format("no occupancy for {} threads with {} registers each and a carve-out of {}", demand.threads,
                       demand.registers, demand.shared_carveout));
  }

  const std::array limits{result.blockLimitWarps, result.blockLimitBlocks, result.blockLimitRegs,
                          result.blockLimitSharedMem, result.blockLimitBarriers};
  const auto* const lowest = std::ranges::min_element(limits);
  const int warps = *lowest * ((demand.threads - 1) / warp_size + 1);
  return {.blocks = *lowest,
          .warps = warps,
          .percent = 100.0 * warps * warp_size / device.max_threads_per_multiprocessor,
          .limiter = static_cast<Limiter>(lowest - limits.begin()),
          .by_warps = result.blockLimitWarps,
          .by_blocks = result.blockLimitBlocks,
          .by_registers = result.blockLimitRegs,
          .by_shared_memory = result.blockLimitSharedMem,
          .allocated_shared_bytes = static_cast<std::uint32_t>(result.allocatedSharedMemPerBlock)};
}

std::optional<BlockDemand> next_occupancy_step(const DeviceProfile& device, const BlockDemand& demand) {
  const Occupancy now = occupancy_of(device, demand);
  BlockDemand next = demand;
  if (now.limiter == Limiter::warps) return std::nullopt;
  if (now.limiter == Limiter::blocks || now.limiter == Limiter::barriers) {
    next.threads = ((demand.threads - 1) / warp_size + 2) * warp_size;
  } else {
    next.registers = static_cast<int>(largest(demand.registers, [&](int registers) {
      return occupancy_of(device, {.threads = demand.threads, .registers = registers}).by_registers > now.blocks;
    }));
    next.shared_bytes = largest(demand.shared_bytes, [&](std::uint32_t bytes) {
      return occupancy_of(device, {demand.threads, 0, bytes, demand.shared_carveout}).by_shared_memory > now.blocks;
    });
  }
  if (occupancy_of(device, next).warps <= now.warps) return std::nullopt;
  return next;
}

std::string describe_next_step(const DeviceProfile& device, const BlockDemand& demand, double least_percent) {
  std::optional<BlockDemand> next = next_occupancy_step(device, demand);
  while (next && occupancy_of(device, *next).percent < least_percent) next = next_occupancy_step(device, *next);
  if (!next) return {};
  std::string change;
  if (next->threads != demand.threads) change = format("{} threads per block", next->threads);
  if (next->registers != demand.registers) change = format("at most {} registers per thread", next->registers);
  if (next->shared_bytes != demand.shared_bytes)
    change += format("{}at most {} bytes of shared memory per block", change.empty() ? "" : " and ",
                     with_commas(next->shared_bytes));
  return format("{} would give {:.3g}%", change, occupancy_of(device, *next).percent);
}

}  // namespace bankshot
