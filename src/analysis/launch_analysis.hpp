#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "analysis/analysis.hpp"
#include "model/launch_record.hpp"

namespace bankshot::analysis {

// The analyses of one launch. It hands each event to those that need it.
class LaunchAnalysis {
 public:
  // Null entries are left out. `launch` must outlive this.
  LaunchAnalysis(const Launch& launch, std::vector<std::unique_ptr<Analysis>> analyses);
  ~LaunchAnalysis();

  // One for each CPU thread.
  std::span<Observer* const> observers() const { return observers_; }
  // For one more cluster of a CPU thread. Thread-safe.
  std::vector<SyncObserver*> add_sync_observers(std::size_t cpu_thread);

  // Merges what the observers saw into the counts, lines and findings of `record`, whose identity, `completed` and
  // `blocks_run` the caller has set.
  void finish(LaunchRecord& record);

 private:
  class Dispatcher;

  const Launch& launch_;
  std::vector<std::unique_ptr<Analysis>> analyses_;
  std::vector<std::unique_ptr<Dispatcher>> dispatchers_;
  std::vector<Observer*> observers_;
  std::mutex mutex_;
};

}  // namespace bankshot::analysis
