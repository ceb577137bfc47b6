#pragma once

#include <cstdint>
#include <string>

#include "model/dim3.hpp"
#include "model/lanes.hpp"
#include "model/occupancy.hpp"

// Lanes, warps and multiprocessors that sit idle or work in vain. Work is in warp instructions.
namespace bankshot::facts {

struct Divergence {
  enum class Cause : std::uint8_t { uneven_loop, two_sides, one_side };

  Cause cause = Cause::two_sides;
  LaneMask busy = 0;  // the first time that it split a warp
  LaneMask others = 0;
  double idle_share = 0;  // of the launch's lanes
  double active_lanes = 0;
  std::uint64_t splits = 0;
};

struct LowOccupancy {
  BlockDemand demand{};
  Occupancy occupancy{};
  int most_warps = 0;       // on one multiprocessor
  std::string next_step{};  // as OccupancyRecord has it
  std::string step_to_enough{};
};

struct LongBlock {
  Dim3 block{};
  std::uint64_t work = 0;
  double mean_of_others = 0;
};

struct IdleMultiprocessors {
  std::string device{};
  int idle = 0;
  int multiprocessors = 0;
  std::uint64_t blocks = 0;
  std::uint64_t block_work = 0;
};

struct ThinLastWave {
  std::string device{};
  std::uint64_t blocks = 0;
  std::uint64_t wave = 0;  // the blocks that the device holds at once
};

struct SmallBlocks {
  std::uint64_t threads = 0;
  std::uint64_t lanes = 0;  // of the warps that they take
  std::uint64_t blocks = 0;
};

struct IdleBlocks {
  std::uint64_t idle = 0;
  std::uint64_t working = 0;
  std::uint64_t blocks = 0;
  std::uint32_t block_width = 0;
  bool undivided = false;  // there is a block for each element
};

// The kernel never reads one axis of threadIdx or of blockIdx.
struct UnusedAxis {
  bool of_grid = false;
  int axis = 0;
  std::uint32_t extent = 0;
};

}  // namespace bankshot::facts
