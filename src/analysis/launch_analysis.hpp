#pragma once

#include <memory>

#include "model/device.hpp"
#include "model/events.hpp"
#include "model/kernel_info.hpp"
#include "model/launch_record.hpp"
#include "model/run_options.hpp"

namespace bankshot::analysis {

struct Launch {
  const DeviceProfile& device;
  const KernelInfo& kernel;
  const LaunchConfig& config;
  const RunOptions& options;
};

// All the performance analyses of one launch.
class LaunchAnalysis {
 public:
  explicit LaunchAnalysis(const Launch& launch);
  LaunchAnalysis(const LaunchAnalysis&) = delete;
  LaunchAnalysis& operator=(const LaunchAnalysis&) = delete;
  ~LaunchAnalysis();

  // An observer for one more CPU thread. It lives as long as this analysis.
  Observer& add_observer();

  // Merges what the observers saw into the counts, lines and findings of `record`, whose identity, `completed` and
  // `blocks_run` the caller has set.
  void finish(LaunchRecord& record);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bankshot::analysis
