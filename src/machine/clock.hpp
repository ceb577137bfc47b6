#pragma once

#include <atomic>
#include <cstdint>

// Simulated time, in cycles. It follows the work that a block does, and never the time that the interpreter takes.
namespace bankshot::machine {

struct DeviceClock {
  std::uint64_t launch_start = 0;
  std::atomic<std::uint64_t> latest = 0;  // that any warp has read; the next launch starts after it
  // The time that passes for a warp that polls memory until a deadline. It creeps while others work, and leaps when
  // nobody can.
  std::atomic<std::uint64_t> waiting_time = 1;
};

struct WarpClock {
  std::uint64_t ahead = 0;         // of its block's work, by its waits
  std::uint64_t delayed = 0;       // in the present loop that only waits for the clock
  std::uint64_t waiting_time = 0;  // the device's, at the last turn of the present polling loop; 0 outside one
  std::uint64_t latest = 0;
};

}  // namespace bankshot::machine
