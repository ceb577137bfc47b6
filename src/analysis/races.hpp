#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "model/finding.hpp"
#include "model/kernel_info.hpp"
#include "model/sync_events.hpp"

namespace bankshot::analysis {

class RaceChecker;

// The shared-memory races of one launch.
class RaceAnalysis {
 public:
  RaceAnalysis(const KernelInfo& kernel, const LaunchConfig& config, const ClusterShape& shape);
  RaceAnalysis(const RaceAnalysis&) = delete;
  RaceAnalysis& operator=(const RaceAnalysis&) = delete;
  ~RaceAnalysis();

  // For one more resident cluster; null if the kernel has no shared memory. Thread-safe.
  SyncObserver* add_observer();
  // One for each pair of source lines that race.
  std::vector<Finding> findings() const;

 private:
  const KernelInfo& kernel_;
  const LaunchConfig& config_;
  ClusterShape shape_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<RaceChecker>> checkers_;
};

}  // namespace bankshot::analysis
