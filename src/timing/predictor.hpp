#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/analysis.hpp"
#include "lowering/sass_map.hpp"
#include "timing/kernel_model.hpp"
#include "timing/watcher.hpp"
#include "timing/workload.hpp"

namespace bankshot::timing {

// Gives a launch its time. A few of its blocks are traced, joined to the machine code and replayed on a model of one
// multiprocessor; see docs/time.md.
class Predictor final : public analysis::Analysis {
 public:
  // `kernel` is kept by the caller from one launch of this kernel to the next.
  Predictor(const analysis::Launch& launch, const lowering::KernelCode& code, StackAt stack_at, KernelModel& kernel);

  Observer* add_observer() override;
  SyncObserver* add_sync_observer(std::size_t cpu_thread) override;
  void report(analysis::Sheet& sheet) override;

  // After report(): what the model was given. Null if it did not run, as when an earlier prediction served.
  const Workload* workload() const { return workload_ ? &*workload_ : nullptr; }

 private:
  Workload gather(const analysis::Sheet& sheet, const WorkTotals& work);

  const analysis::Launch launch_;
  const lowering::KernelCode& machine_code_;
  const StackAt stack_at_;
  KernelModel& kernel_;
  const TimeProfile profile_;
  Tracing tracing_;
  std::deque<Watcher> watchers_;  // by CPU thread
  std::optional<Workload> workload_;
  std::shared_ptr<Prediction> prediction_;
};

}  // namespace bankshot::timing
