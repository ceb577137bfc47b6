#include "costs/what_if.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "timing/estimate.hpp"

namespace bankshot::costs {
namespace {

// Enough that the launch itself and the first loads count for little.
constexpr std::uint64_t waves_at_scale = 16;
constexpr double cost_of_a_long_wave = 400'000;  // of which one is enough

double share_saved(const timing::Workload& workload, const TimeRecord& time, const Cure& cure) {
  std::vector<timing::Operation> operations;
  const TimeRecord cured = timing::estimate(cure(workload, operations));
  return cured.known() && time.known() ? std::max(1 - cured.microseconds / time.microseconds, 0.0) : 0;
}

std::uint64_t wave_of(const timing::Workload& workload) {
  return static_cast<std::uint64_t>(workload.resident_blocks) * workload.multiprocessors;
}

// In instructions and cache lines, which take the model about equally long.
double cost_of_a_wave(const timing::Workload& workload) {
  double cost = 0;
  for (const timing::BlockTrace& block : workload.traced) {
    cost += static_cast<double>(block.lines.size());
    for (const timing::WarpTrace& warp : block.warps) cost += static_cast<double>(warp.steps.size());
  }
  return cost / static_cast<double>(workload.traced.size()) * workload.resident_blocks;
}

// Keeps the start of each of many stretches of a warp's steps, so that every long loop has its share.
void thin_out(timing::BlockTrace& block, std::size_t factor) {
  constexpr std::size_t stretches = 32, least_kept = 128;
  std::size_t before = 0, after = 0;
  for (timing::WarpTrace& warp : block.warps) {
    const std::size_t length = warp.steps.size() / stretches + 1, kept = std::max(length / factor, least_kept);
    std::size_t position = 0;
    before += warp.steps.size();
    std::erase_if(warp.steps, [&](const timing::Step&) { return position++ % length >= kept; });
    after += warp.steps.size();
  }
  block.stretch *= static_cast<double>(before + 1) / static_cast<double>(after + 1);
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
    const auto excess = static_cast<std::size_t>(cost_of_a_wave(workload_) / cost_of_a_long_wave);
    at_scale_->blocks = std::max(workload_.blocks, (excess > 0 ? 1 : waves_at_scale) * wave_of(workload_));
    for (timing::BlockTrace& block : at_scale_->traced)
      if (excess > 1 && block.arrivals.empty()) thin_out(block, excess);  // warps that meet cannot skip a meeting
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
