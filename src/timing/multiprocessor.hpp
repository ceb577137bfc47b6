#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "timing/workload.hpp"

namespace bankshot::timing {

struct Replay {
  bool stuck = false;  // some warp waited for a phase that never ended
  double cycles = 0;
  Loads loads{};
  double warp_cycles = 0;                     // summed over the warps' lives
  double barrier_cycles = 0;                  // the part of that which they spent at barriers
  std::vector<double> cycles_by_operation{};  // that they spent on it, or waiting for it
};

// Runs `blocks` on one multiprocessor, as many at once as it holds. Each of its four schedulers issues one instruction
// a cycle, from the warp that it last issued from or else the oldest that is ready. The machine code itself says when a
// warp is ready: after so many cycles, and once certain scoreboards are down. `sharers` is as for MemorySystem.
Replay replay(const Workload& workload, std::span<const BlockTrace* const> blocks, double sharers);

}  // namespace bankshot::timing
