#include "timing/relief.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "model/sector_rule.hpp"

namespace bankshot::timing {
namespace {

using Kind = Action::Kind;

// The bytes that the lanes asked for, packed into the action's first lines. Fewer sectors hold as much that is new.
void pack(Action& action, std::span<Line> lines) {
  constexpr std::uint32_t sectors_per_line = cache_line_bytes / sector_bytes;
  std::uint32_t sectors = 0, fresh = 0;
  for (const Line& line : lines) sectors += std::popcount(line.sectors), fresh += std::popcount(line.fresh);
  std::uint32_t needed = (action.bytes + sector_bytes - 1) / sector_bytes;
  if (needed >= sectors) return;
  action.lines = std::min(action.lines, (needed + sectors_per_line - 1) / sectors_per_line);
  action.wavefronts = action.lines;
  action.irregular = false;
  for (Line& line : lines.first(action.lines)) {
    const std::uint32_t own = std::min(needed, sectors_per_line);
    line.sectors = (1U << own) - 1;
    line.fresh = fresh > 0 ? line.sectors : 0;
    line.passes = std::min<std::uint32_t>(line.passes * own, std::max<std::uint32_t>(line.passes, own));
    needed -= own;
  }
}

void relieve(Action& action, std::span<Line> lines, Cause cause) {
  const bool banked = action.kind == Kind::shared || action.kind == Kind::copy;
  if ((cause == Cause::bank_conflicts && banked) ||
      (cause == Cause::serialised_constants && action.kind == Kind::constant) ||
      (cause == Cause::atomic_contention && action.kind == Kind::shared))
    action.wavefronts = std::max(action.wavefronts - action.conflicts, 1);
  if (cause == Cause::scattered_lanes && !action.local && !action.is_ordered()) pack(action, lines);
  if (cause == Cause::atomic_contention && action.kind == Kind::atomic)
    for (Line& line : lines) line.passes = std::popcount(line.sectors);
}

// Of the rounds of each loop of a load and a swap, keeps the first.
void drop_retries(WarpTrace& warp, auto applies) {
  std::vector<Step> kept;
  std::size_t after_swap = 0;
  for (const Step& step : warp.steps) {
    const Action* action = step.action == Step::no_action ? nullptr : &warp.actions[step.action];
    const bool swaps = action != nullptr && action->swaps && applies(action->ptx_line);
    if (swaps && after_swap != 0 && kept[after_swap - 1].action == step.action) {
      kept.resize(after_swap);
      continue;
    }
    kept.push_back(step);
    if (swaps) after_swap = kept.size();
  }
  warp.steps = std::move(kept);
}

// An array costs DRAM no more than its size, however often its sectors are now counted as new, and no more for each.
void spread_again(Workload& workload, const Workload& before) {
  const auto fresh_sectors = [](const Workload& of) {
    std::vector<std::array<double, 2>> counts(of.arrays.size());
    for (const BlockTrace& block : of.traced)
      for (const WarpTrace& warp : block.warps)
        for (const Action& action : warp.actions)
          for (const Line& line : block.lines_of(action))
            if (line.fresh != 0 && !action.local)
              counts[action.array][action.writes() ? 1 : 0] += std::popcount(line.fresh);
    return counts;
  };
  const auto old_counts = fresh_sectors(before), new_counts = fresh_sectors(workload);
  for (std::size_t index = 0; index < workload.arrays.size(); ++index)
    for (const int writes : {0, 1}) {
      double& bytes = writes == 1 ? workload.arrays[index].write_bytes : workload.arrays[index].read_bytes;
      if (new_counts[index][writes] != old_counts[index][writes])
        bytes = std::min<double>(sector_bytes,
                                 bytes * old_counts[index][writes] / std::max(new_counts[index][writes], 1.0));
    }
}

}  // namespace

Workload relieved(const Workload& workload, const Relief& relief, std::vector<Operation>& storage) {
  const Cause cause = relief.cause;
  std::vector<int> lines = relief.ptx_lines;
  std::ranges::sort(lines);
  const auto applies = [&](int line) { return lines.empty() || std::ranges::binary_search(lines, line); };

  Workload result = workload;
  storage.assign(workload.operations.begin(), workload.operations.end());
  result.operations = storage;
  for (Operation& operation : storage) {
    if (!applies(operation.ptx_line)) continue;
    if (cause == Cause::fp64 && operation.pipe == Pipe::fp64) {
      operation.pipe = Pipe::fp32;
      operation.interval = workload.profile.fp32_interval;
      operation.control.stall = (operation.control.stall + 1) / 2;
    }
    operation.vanishes = (cause == Cause::fp64 && operation.converts_double) ||
                         (cause == Cause::local_memory && operation.local) ||
                         (cause == Cause::slow_arithmetic && operation.kind == Operation::Kind::plain);
  }

  for (BlockTrace& block : result.traced)
    for (WarpTrace& warp : block.warps) {
      for (Action& action : warp.actions) {
        if (!applies(action.ptx_line)) continue;
        relieve(action, block.lines_of(action), cause);
        if (cause == Cause::atomic_contention && action.kind == Kind::atomic)
          result.arrays[action.array].atomic_interval = 0;
      }
      if (cause == Cause::bank_conflicts) drop_retries(warp, applies);
      // A routine has no line, and goes with its call. The wait for a load must outlive the instruction that had it.
      bool vanished = false;
      std::erase_if(warp.steps, [&](const Step& step) {
        const Operation& operation = storage[step.operation];
        vanished = operation.vanishes || (vanished && operation.ptx_line == 0 && cause == Cause::slow_arithmetic);
        return vanished && operation.control.waits == 0 && &operation != &storage.back();
      });
      for (Step& step : warp.steps)
        if (storage[step.operation].vanishes) step.action = Step::no_action;
    }
  for (Operation& operation : storage)
    if (operation.vanishes) operation = {.control = {.waits = operation.control.waits}, .vanishes = true};
  if (cause == Cause::scattered_lanes) spread_again(result, workload);
  return result;
}

}  // namespace bankshot::timing
