#include "analysis/balance.hpp"

#include <algorithm>
#include <cmath>

#include "model/facts/utilisation.hpp"

namespace bankshot::analysis {
namespace {

// Warp instructions in a block. Below these, a block is over in a few microseconds, which is what a launch costs
// anyway.
constexpr std::uint64_t least_long_block = 2'000;
constexpr std::uint64_t least_heavy_block = 40'000;

constexpr double least_long_ratio = 4;         // of the longest block to the mean of the rest
constexpr double most_wave_efficiency = 0.67;  // a last wave is named when the waves are no fuller than this
// Inputs are often shrunk for the analysis, so a small grid ranks as only this share of the launch's work.
constexpr double doubtful_share = 0.02;

}  // namespace

Balance::Balance(const Launch& launch)
    : multiprocessor_work_(std::min<std::uint64_t>(launch.config.grid.volume(), launch.device.multiprocessors)) {}

void Balance::on_block(const BlockWork& work) {
  ++blocks_;
  add(work, work, work.warp_instructions);
  multiprocessor_work_[work.block % multiprocessor_work_.size()] += work.warp_instructions;
}

void Balance::merge(const Balance& other) {
  blocks_ += other.blocks_;
  add(other.total_, other.longest_, other.least_work_);
  std::ranges::transform(multiprocessor_work_, other.multiprocessor_work_, multiprocessor_work_.begin(), std::plus{});
}

void Balance::add(const BlockWork& total, const BlockWork& longest, std::uint64_t least_work) {
  total_.warp_instructions += total.warp_instructions;
  total_.lane_instructions += total.lane_instructions;
  total_.flops += total.flops;
  total_.tensor_flops += total.tensor_flops;
  least_work_ = std::min(least_work_, least_work);
  // Of blocks that are equally long, the first.
  if (std::pair(longest.warp_instructions, longest_.block) > std::pair(longest_.warp_instructions, longest.block))
    longest_ = longest;
}

void Balance::report(Sheet& sheet) const {
  if (total_.warp_instructions == 0) return;
  LaunchRecord& record = sheet.record;
  record.warp_instructions = sheet.scaled(total_.warp_instructions);
  record.lanes_per_instruction =
      static_cast<double>(total_.lane_instructions) / static_cast<double>(total_.warp_instructions);
  record.memory.flops = sheet.scaled(total_.flops);
  record.memory.tensor_flops = sheet.scaled(total_.tensor_flops);

  const std::uint64_t blocks = sheet.launch.config.grid.volume(), multiprocessors = sheet.launch.device.multiprocessors;
  record.balance = {
      .least_block_work = least_work_,
      .mean_block_work = total_.warp_instructions / blocks_,
      .most_block_work = longest_.warp_instructions,
      .waves = static_cast<double>(blocks) / static_cast<double>(multiprocessors * std::max(sheet.occupancy.blocks, 1)),
      .idle_multiprocessors = static_cast<int>(multiprocessors - multiprocessor_work_.size()),
      .multiprocessor_work = multiprocessor_work_};
  if (record.completed && !report_long_block(sheet)) report_idle_multiprocessors(sheet);
}

bool Balance::report_long_block(Sheet& sheet) const {
  const std::uint64_t longest = longest_.warp_instructions;
  if (blocks_ < 2 || longest < least_long_block) return false;
  const Dim3 grid = sheet.launch.config.grid;
  const double others = static_cast<double>(total_.warp_instructions - longest) / static_cast<double>(blocks_ - 1);
  const auto busy = static_cast<double>(multiprocessor_work_.size());
  const double fair_share = static_cast<double>(sheet.record.warp_instructions) / busy;
  // Among many blocks to each multiprocessor, a long one is absorbed.
  if (longest < least_long_ratio * others || longest < 1.5 * fair_share || sheet.may_poll()) return false;

  sheet.add(FindingKind::imbalance, facts::LongBlock{grid.index_of(longest_.block), longest, others},
            (longest - fair_share) * busy / issues_per_cycle);
  return true;
}

void Balance::report_idle_multiprocessors(Sheet& sheet) const {
  const BalanceRecord& balance = sheet.record.balance;
  if (balance.mean_block_work < least_heavy_block) return;
  const DeviceProfile& device = sheet.launch.device;
  const std::uint64_t blocks = sheet.launch.config.grid.volume();
  const std::uint64_t wave = device.multiprocessors * std::max(sheet.occupancy.blocks, 1);
  const double block_cycles = static_cast<double>(balance.mean_block_work) / issues_per_cycle;

  if (2 * balance.idle_multiprocessors >= device.multiprocessors) {
    sheet.add(FindingKind::imbalance,
              facts::IdleMultiprocessors{std::string(device.name), balance.idle_multiprocessors, device.multiprocessors,
                                         blocks, balance.mean_block_work},
              block_cycles * static_cast<double>(blocks) * doubtful_share);
  } else if (balance.waves > 1 && balance.waves / std::ceil(balance.waves) <= most_wave_efficiency) {
    const auto busy = std::min<std::uint64_t>(blocks % wave, device.multiprocessors - 1);
    sheet.add(FindingKind::imbalance, facts::ThinLastWave{std::string(device.name), blocks, wave},
              block_cycles * static_cast<double>(device.multiprocessors - busy));
  }
}

}  // namespace bankshot::analysis
