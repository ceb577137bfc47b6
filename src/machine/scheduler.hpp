#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "machine/cluster.hpp"
#include "machine/fault.hpp"
#include "machine/grid.hpp"
#include "model/sample.hpp"

namespace bankshot::machine {

struct Schedule {
  std::span<Observer* const> observers;  // one for each CPU thread to use
  // For one more cluster; called on that CPU thread.
  std::function<std::vector<SyncObserver*>(std::size_t cpu_thread)> add_sync_observers;
  Sample sample{};
  std::uint64_t max_resident_clusters = 0;  // how many the device holds at once
  double timeout_seconds = 0;
  const std::atomic<bool>& interrupted;
  std::function<void(std::uint64_t blocks_done)> report_progress;  // called on the caller's thread
};

struct GridResult {
  std::optional<Fault> fault{};  // of the earliest block that had one
  Output output{};               // in the order of the blocks
};

// Deals clusters to CPU threads. A thread runs one cluster at a time to its end, for the sake of its caches, but when a
// cluster waits for other blocks it takes more, up to as many as the device would hold.
class GridRun {
 public:
  GridRun(const Grid& grid, Schedule schedule);
  ~GridRun();

  // Runs until the grid ends or waits. One that waits can be advanced again, from any thread.
  Standing advance();
  // A grid that has not ended is deadlocked, unless its waits time out.
  GridResult finish();

 private:
  void let_time_pass();

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bankshot::machine
