#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/device.hpp"
#include "model/kernel_info.hpp"

namespace bankshot {

// What one block asks of a multiprocessor.
struct BlockDemand {
  int threads = 0;
  int registers = 0;               // per thread; 0 when unknown
  std::uint32_t shared_bytes = 0;  // static and dynamic, without what the driver reserves
  int shared_carveout = -1;        // cudaFuncAttributePreferredSharedMemoryCarveout
  int barriers = 1;
};

BlockDemand demand_of(const KernelInfo& kernel, const LaunchConfig& config);

// When several allow the same number of blocks, the first is named.
enum class Limiter : std::uint8_t { warps, blocks, registers, shared_memory, barriers };

// The name in JSON: "warps", "blocks", "registers", "shared-memory", "barriers".
std::string_view name_of(Limiter limiter);

struct Occupancy {
  int blocks = 0;  // resident on one multiprocessor; 0 when the block does not fit at all
  int warps = 0;
  double percent = 0;
  Limiter limiter = Limiter::warps;

  // The blocks that each resource would allow by itself; INT_MAX for one that is not used.
  int by_warps = 0;
  int by_blocks = 0;
  int by_registers = 0;
  int by_shared_memory = 0;
  std::uint32_t allocated_shared_bytes = 0;  // per block: with the reserved bytes, and rounded up
};

// Throws Error when a figure is negative, or there are no threads.
Occupancy occupancy_of(const DeviceProfile& device, const BlockDemand& demand);

// The nearest demand that gives a higher occupancy: fewer registers, less shared memory or both when they are the
// limit, else a larger block. Empty at 100%, and when only a smaller or differently sized block could do better.
std::optional<BlockDemand> next_occupancy_step(const DeviceProfile& device, const BlockDemand& demand);

// That step in words: "at most 40 registers per thread would give 75%". Empty if there is none. With
// `least_percent`, as many steps as it takes to get there.
std::string describe_next_step(const DeviceProfile& device, const BlockDemand& demand, double least_percent = 0);

}  // namespace bankshot
