#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "costs/appraisal.hpp"
#include "model/time_record.hpp"
#include "timing/relief.hpp"
#include "timing/workload.hpp"

namespace bankshot::costs {

// A change to what the model is given. The operations of the result may be kept in the vector.
using Cure = std::function<timing::Workload(const timing::Workload&, std::vector<timing::Operation>&)>;

Cure cure_by(timing::Relief relief);

// Runs the model of one launch again, as it would be after a cure.
class WhatIf {
 public:
  WhatIf(const timing::Workload& workload, const TimeRecord& time) : workload_(workload), time_(time) {}

  const timing::Workload& workload() const { return workload_; }
  // People shrink their inputs for the CPU, so a grid of less than a wave is also judged as if it had some.
  bool is_small() const;
  const TimeRecord& time_at_scale();

  Gain gain_of(const Cure& cure);
  // For a cure of the grid itself, which a larger grid would say nothing about.
  Gain gain_here(const Cure& cure) const;

 private:
  const timing::Workload& at_scale();

  const timing::Workload& workload_;
  const TimeRecord& time_;
  std::optional<timing::Workload> at_scale_;
  std::optional<TimeRecord> time_at_scale_;
};

}  // namespace bankshot::costs
