#include "timing/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "timing/multiprocessor.hpp"

namespace bankshot::timing {
namespace {

// A multiprocessor's blocks are all replayed if they come to fewer instructions than this.
constexpr double instruction_budget = 150'000;
constexpr double saturated_share = 0.6;

double instructions_of(const BlockTrace& block) {
  double count = 0;
  for (const WarpTrace& warp : block.warps) count += warp.steps.size();
  return count;
}

template <typename Value>
double mean_of(const std::vector<BlockTrace>& blocks, Value value) {
  double sum = 0;
  for (const BlockTrace& block : blocks) sum += value(block);
  return sum / blocks.size();
}

// `from`, and `times` the way from there to `to`.
Replay extended(const Replay& from, const Replay& to, double times) {
  const auto extend = [times](double near, double far) { return near + std::max(far - near, 0.0) * times; };
  Replay result{.stuck = to.stuck,
                .cycles = extend(from.cycles, to.cycles),
                .warp_cycles = to.warp_cycles,
                .barrier_cycles = to.barrier_cycles,
                .cycles_by_operation = to.cycles_by_operation};
  for (std::size_t unit = 0; unit < unit_names.size(); ++unit)
    result.loads[Unit(unit)] = extend(from.loads[Unit(unit)], to.loads[Unit(unit)]);
  return result;
}

class Estimator {
 public:
  explicit Estimator(const Workload& workload)
      : workload_(workload),
        own_blocks_((workload.blocks - 1) / workload.multiprocessors + 1),
        wave_(std::min<std::uint64_t>(workload.resident_blocks, own_blocks_)),
        sharers_(1.0 * workload.blocks / own_blocks_) {}

  TimeRecord estimate(const LinesAt& lines_at) const {
    Replay all = replay_own_blocks();
    if (all.stuck) return {.caveat = "its warps synchronise in a way that the model cannot follow"};
    const double tail = tail_of(all.cycles);
    all.cycles += tail;

    const TimeProfile& profile = workload_.profile;
    TimeRecord record{.microseconds = (profile.launch_cycles + all.cycles) / profile.cycles_per_microsecond};
    const double work = mean_of(workload_.traced, [](const BlockTrace& block) { return block.work / block.stretch; });
    record.machine_instructions = std::llround(mean_of(workload_.traced, instructions_of) / std::max(work, 1.0) *
                                               workload_.mean_work * workload_.blocks);
    for (std::size_t unit = 0; unit < unit_names.size(); ++unit)
      if (const double percent = 100 * all.loads[Unit(unit)] / (profile.launch_cycles + all.cycles); percent >= 0.5)
        record.units.push_back({std::string(unit_names[unit]), std::min(percent, 100.0)});
    std::ranges::stable_sort(record.units, std::greater{}, &UnitLoad::percent);
    record.bound = bound_of(all, tail);
    if (lines_at) record.lines = line_shares(workload_.operations, all.cycles_by_operation, lines_at);
    return record;
  }

 private:
  struct Run {
    Replay replay;
    double work = 0;
  };

  // The traced blocks take turns, in an order that does not bring the same ones together in each wave.
  Run replay_first(std::uint64_t count) const {
    const std::vector<BlockTrace>& traced = workload_.traced;
    std::vector<const BlockTrace*> queue(count);
    double work = 0;
    for (std::uint64_t index = 0; index < count; ++index) {
      const std::size_t stride = traced.size() % 7 == 0 ? 1 : 7;
      queue[index] = &traced[(index * stride + traced.size() / 2) % traced.size()];
      work += std::max(queue[index]->work / queue[index]->stretch, 1.0);
    }
    return {replay(workload_, queue, sharers_), work};
  }

  // Two replays that differ by some whole waves give the cost of further work, with the start and the end left out.
  Replay replay_own_blocks() const {
    const double work = own_blocks_ * std::max(workload_.mean_work, 1.0);
    const double affordable = instruction_budget / std::max(mean_of(workload_.traced, instructions_of), 1.0);
    const std::uint64_t fewest = wave_ + own_blocks_ % wave_;
    const std::uint64_t more = fewest + wave_ * std::clamp<std::uint64_t>(affordable / wave_, 1, 8);
    const Replay start{.cycles = workload_.profile.first_constant};
    if (own_blocks_ <= more + fewest) {
      const Run all = replay_first(own_blocks_);
      return extended(start, all.replay, work / all.work);
    }
    const Run near = replay_first(fewest), far = replay_first(more);
    return extended(near.replay, far.replay, std::max(work - near.work, 0.0) / (far.work - near.work));
  }

  // What the longest block adds, by running on when the others are done. With several waves it starts, on average, when
  // half of it can still be hidden.
  double tail_of(double cycles) const {
    if (workload_.most_work < 1.2 * workload_.mean_work) return 0;
    const BlockTrace* longest = &*std::ranges::max_element(workload_.traced, {}, &BlockTrace::work);
    const double alone = replay(workload_, {&longest, 1}, 1).cycles - workload_.profile.first_constant;
    const double per_work = alone * longest->stretch / std::max<double>(longest->work, 1);
    const double beyond_others = own_blocks_ > wave_ ? (workload_.most_work - workload_.mean_work) * per_work / 2 : 0;
    return std::max(beyond_others, workload_.most_work * per_work - cycles);
  }

  std::string bound_of(const Replay& all, double tail) const {
    const TimeProfile& profile = workload_.profile;
    Unit busiest = Unit::issue;
    // A pipe that takes nearly every instruction says more than that the schedulers are busy.
    const auto weight = [&](Unit unit) { return all.loads[unit] * (unit == Unit::issue ? 0.8 : 1); };
    for (std::size_t unit = 0; unit < unit_names.size(); ++unit)
      if (weight(Unit(unit)) > weight(busiest)) busiest = Unit(unit);
    const double load = std::max(all.loads[busiest], all.loads[Unit::issue]);
    const double starting = (workload_.blocks - 1) * profile.block_interval;
    if (all.cycles < profile.launch_cycles || (starting > load && starting > 0.85 * all.cycles)) return "launch";
    if (2 * tail > all.cycles) return "tail";
    if (load > saturated_share * all.cycles) return std::string(unit_names[static_cast<int>(busiest)]);
    return all.barrier_cycles > 0.4 * all.warp_cycles ? "barriers" : "latency";
  }

  const Workload& workload_;
  const std::uint64_t own_blocks_;  // of the busiest multiprocessor
  const std::uint64_t wave_;
  const double sharers_;
};

}  // namespace

TimeRecord estimate(const Workload& workload, const LinesAt& lines_at) {
  return Estimator(workload).estimate(lines_at);
}

}  // namespace bankshot::timing
