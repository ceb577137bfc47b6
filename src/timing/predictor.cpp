#include "timing/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <ranges>

#include "analysis/sheet.hpp"
#include "timing/estimate.hpp"

namespace bankshot::timing {
namespace {

constexpr std::uint64_t most_traced = 16, blocks_for_each_traced = 64;
// What a trace may hold, in instructions: enough to show a pattern, yet little beside the launch itself.
constexpr std::uint64_t least_room = 200'000, room_for_each_block = 40'000, room_for_a_wave = 3'000'000;
constexpr double cost_of_any_prediction = 5000;  // in instructions

std::uint64_t first_block_of(const LaunchConfig& config, std::uint64_t cluster) {
  const Dim3 &grid = config.grid, &size = config.cluster;
  const Dim3 index = Dim3{grid.x / size.x, grid.y / size.y, grid.z / size.z}.index_of(cluster);
  return (std::uint64_t{index.z} * size.z * grid.y + index.y * size.y) * grid.x + index.x * size.x;
}

// One from each equal stretch of those that run, at a place in it that keeps them out of one column of the grid.
std::vector<std::uint64_t> blocks_to_trace(const analysis::Launch& launch) {
  const Sample& sample = launch.sample;
  const std::uint64_t blocks = launch.config.grid.volume();
  const std::uint64_t wanted =
      std::clamp<std::uint64_t>(blocks / blocks_for_each_traced, blocks < 16 ? 1 : 2, most_traced);
  const std::uint64_t count = std::min(wanted, sample.taken);
  std::vector<std::uint64_t> traced(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    constexpr double golden_ratio = 0.6180339887;
    const std::uint64_t first = index * sample.taken / count, length = (index + 1) * sample.taken / count - first;
    const auto within = static_cast<std::uint64_t>(std::fmod(0.5 + index * golden_ratio, 1) * length);
    traced[index] = first_block_of(launch.config, sample.position_of(first + within));
  }
  std::ranges::sort(traced);
  return traced;
}

// The driver gives shared memory the least of a few sizes that holds the resident blocks.
std::uint32_t l1_bytes_of(const DeviceProfile& device, const Occupancy& occupancy) {
  const std::uint32_t needed = occupancy.blocks * occupancy.allocated_shared_bytes;
  for (const std::uint32_t kibibytes : {8, 16, 32, 64, 100, 132, 164, 196})
    if (kibibytes << 10 >= needed && kibibytes << 10 < device.shared_bytes_per_multiprocessor)
      return device.l1_bytes - (kibibytes << 10);
  return device.l1_bytes - device.shared_bytes_per_multiprocessor;
}

// ptxas seldom leaves under half as many instructions as the PTX has. Far fewer mean that a loop was not found.
bool lost_its_way(const Workload& workload, const lowering::Anchors& anchors) {
  constexpr std::size_t most_statements_for_a_step = 5, least_statements = 200;
  for (const BlockTrace& block : workload.traced)
    for (const WarpTrace& warp : block.warps) {
      std::size_t statements = 0;
      for (const lowering::PathStep& step : warp.path) statements += anchors.parts()[step.part].statements;
      if (statements > least_statements + most_statements_for_a_step * warp.steps.size()) return true;
    }
  return false;
}

std::string caveat_of(const KernelInfo& kernel, const Workload& workload, const lowering::Anchors& anchors) {
  if (lost_its_way(workload, anchors))
    return "much of its work was not found in the machine code, so it may take longer";
  if (workload.most_work > 4.0 * std::ranges::max(workload.traced | std::views::transform(&BlockTrace::work)))
    return "its longest block was not among those followed, and is taken to go at their pace";
  if (!workload.profile.measured) return "the model is not validated on this device";
  if (std::ranges::count(kernel.sites, AccessKind::texture, &Site::kind) != 0)
    return "texture fetches are taken to hit in L1";
  if (std::ranges::any_of(workload.traced, [](const BlockTrace& block) { return block.stretch > 4; }))
    return "its blocks are so long that only their start was followed";
  return {};
}

bool calls_other_units(const KernelInfo& kernel) {
  return std::ranges::any_of(kernel.sites, [&](const Site& site) { return site.unit != kernel.sites.front().unit; });
}

}  // namespace

Predictor::Predictor(const analysis::Launch& launch, const lowering::KernelCode& code, StackAt stack_at,
                     KernelModel& kernel)
    : launch_(launch),
      machine_code_(code),
      stack_at_(std::move(stack_at)),
      kernel_(kernel),
      profile_(time_profile_of(launch.device)) {
  if (code.instructions.empty() || !kernel.should_model(launch.config) || calls_other_units(launch.kernel)) return;
  const std::uint64_t blocks = launch.config.grid.volume();
  const std::uint64_t wave =
      std::clamp<std::uint64_t>(occupancy_of(launch.device, demand_of(launch.kernel, launch.config)).blocks, 1,
                                (blocks - 1) / launch.device.multiprocessors + 1);
  tracing_ = {.anchors = &kernel.code(code, profile_).graph.anchors(),
              .blocks = blocks_to_trace(launch),
              .sites = launch.kernel.sites.size(),
              .warps_per_block = launch.shape.warps_per_block};
  tracing_.room = std::min(std::max(least_room, blocks * room_for_each_block),
                           room_for_a_wave / std::max(wave, tracing_.blocks.size() / 4));
}

Observer* Predictor::add_observer() { return &watchers_.emplace_back(tracing_); }

SyncObserver* Predictor::add_sync_observer(std::size_t cpu_thread) {
  return tracing_.blocks.empty() ? nullptr : &watchers_[cpu_thread].add_listener();
}

Workload Predictor::gather(const analysis::Sheet& sheet, const WorkTotals& work) {
  Code& code = kernel_.code(machine_code_, profile_);
  Workload workload{.profile = uses_tensor_cores(code.operations) ? with_tensor_cores(profile_) : profile_,
                    .operations = code.operations,
                    .blocks = launch_.config.grid.volume(),
                    .multiprocessors = launch_.device.multiprocessors,
                    .resident_blocks = std::max(sheet.occupancy.blocks, 1),
                    .l1_bytes = l1_bytes_of(launch_.device, sheet.occupancy),
                    .mean_work = 1.0 * work.sum / work.blocks,
                    .most_work = 1.0 * work.most};
  for (Watcher& watcher : watchers_) std::ranges::move(watcher.traced(), std::back_inserter(workload.traced));
  std::ranges::sort(workload.traced, {}, &BlockTrace::position);
  for (BlockTrace& block : workload.traced) lay_out_steps(block, code);
  workload.arrays =
      find_arrays(workload.traced, workload.blocks, workload.resident_blocks * workload.multiprocessors, profile_);
  return workload;
}

void Predictor::report(analysis::Sheet& sheet) {
  TimeRecord& time = sheet.record.time;
  WorkTotals totals;
  for (const Watcher& watcher : watchers_) totals += watcher.totals();
  time.caveat = !sheet.record.completed || totals.blocks == 0 ? "it did not run to its end"
                : calls_other_units(launch_.kernel)           ? "it calls functions that were compiled separately"
                                                              : machine_code_.missing;
  if (!time.caveat.empty()) return;

  const double work = 1.0 * totals.sum / totals.blocks * launch_.config.grid.volume();
  if (tracing_.blocks.empty()) {
    prediction_ = kernel_.recall(launch_.config, work);
  } else {
    workload_ = gather(sheet, totals);
    const auto lines_at = [this](int ptx_line) -> const auto& { return kernel_.user_lines_at(ptx_line, stack_at_); };
    Prediction prediction{launch_.config, work, estimate(*workload_, lines_at)};
    if (prediction.time.known()) prediction.time.caveat = caveat_of(launch_.kernel, *workload_, *tracing_.anchors);
    const double share = std::min(1.0, 4.0 * tracing_.blocks.size() / totals.blocks);
    prediction_ = kernel_.remember(std::move(prediction), cost_of_any_prediction + share * totals.sum);
  }
  if (prediction_ == nullptr) return;
  time = prediction_->time;
  if (const double ratio = work / std::max(prediction_->work, 1.0); time.known() && std::abs(ratio - 1) > 0.02) {
    const double launching = profile_.launch_cycles / profile_.cycles_per_microsecond;
    time.microseconds = launching + (time.microseconds - launching) * ratio;
    time.machine_instructions = std::llround(time.machine_instructions * ratio);
    time.caveat = "it is scaled from an earlier launch that did another amount of work";
  }
}

}  // namespace bankshot::timing
