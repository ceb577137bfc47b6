#include "costs/what_if.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "timing/estimate.hpp"

namespace bankshot::costs {
namespace {

// Enough that the launch itself and the first loads count for little.
constexpr std::uint64_t waves_at_scale = 16;

double share_saved(const timing::Workload& workload, const TimeRecord& time, const Cure& cure) {
  std::vector<timing::Operation> operations;
  const TimeRecord cured = timing::estimate(cure(workload, operations));
  return cured.known() && time.known() ? std::max(1 - cured.microseconds / time.microseconds, 0.0) : 0;
}

std::uint64_t wave_of(const timing::Workload& workload) {
  return static_cast<std::uint64_t>(workload.resident_blocks) * workload.multiprocessors;
}

}  // namespace

Cure cure_by(timing::Relief relief) {
  return [relief = std::move(relief)](const timing::Workload& workload, std::vector<timing::Operation>& operations) {
    return timing::relieved(workload, relief, operations);
  };
}

bool WhatIf::is_small() const { return workload_.blocks < wave_of(workload_) || time_.bound == "launch"; }

const timing::Workload& WhatIf::at_scale() {
  if (!at_scale_) {
    at_scale_ = workload_;
    at_scale_->blocks = std::max(workload_.blocks, waves_at_scale * wave_of(workload_));
    at_scale_->profile.block_interval = 0;  // or starting the many blocks would hide what each of them costs
  }
  return *at_scale_;
}

const TimeRecord& WhatIf::time_at_scale() {
  if (!is_small()) return time_;
  if (!time_at_scale_) time_at_scale_ = timing::estimate(at_scale());
  return *time_at_scale_;
}

Gain WhatIf::gain_of(const Cure& cure) {
  Gain gain = gain_here(cure);
  if (is_small()) gain.at_scale = share_saved(at_scale(), time_at_scale(), cure);
  return gain;
}

Gain WhatIf::gain_here(const Cure& cure) const {
  const double share = share_saved(workload_, time_, cure);
  return {share, share};
}

}  // namespace bankshot::costs
