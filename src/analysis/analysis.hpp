#pragma once

#include <cstddef>

#include "model/device.hpp"
#include "model/events.hpp"
#include "model/kernel_info.hpp"
#include "model/run_options.hpp"
#include "model/sample.hpp"
#include "model/sync_events.hpp"

namespace bankshot::analysis {

class Sheet;

struct Launch {
  const DeviceProfile& device;
  const KernelInfo& kernel;
  const LaunchConfig& config;
  const RunOptions& options;
  ClusterShape shape{};
  Sample sample{};
  std::size_t cpu_threads = 1;
};

// Something that watches one launch and then adds to its record: counts, findings, or both. `engine/analyses.cpp` lists
// them all. It owns its observers, and each of those says which events it needs.
class Analysis {
 public:
  Analysis() = default;
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  virtual ~Analysis() = default;

  // For each CPU thread, before the launch. May give null.
  virtual Observer* add_observer() { return nullptr; }
  // Whenever a CPU thread makes room for one more cluster. Calls come from that thread, but never two at once. May give
  // null.
  virtual SyncObserver* add_sync_observer(std::size_t /*cpu_thread*/) { return nullptr; }

  // In the order of the list, so what earlier analyses put in the record is there.
  virtual void report(Sheet& sheet) = 0;
};

}  // namespace bankshot::analysis
