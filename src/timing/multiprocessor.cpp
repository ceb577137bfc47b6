#include "timing/multiprocessor.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "model/lanes.hpp"
#include "timing/memory_system.hpp"

namespace bankshot::timing {
namespace {

using Kind = Operation::Kind;

constexpr double never = std::numeric_limits<double>::infinity();
constexpr int scheduler_count = 4;
// Schedulers take turns of this many cycles. Within one, each sees the shared units a little out of order.
constexpr double turn_cycles = 8;

// The times at which the latest few uses of something end.
template <std::size_t Size>
class Recent {
 public:
  void add(double time) { times_[++count_ % Size] = time; }
  double before_last(std::size_t uses) const { return uses < Size ? times_[(count_ - uses) % Size] : 0; }

 private:
  std::array<double, Size> times_{};
  std::size_t count_ = 0;
};

struct Block;
struct Scheduler;

struct Warp {
  double ready = never;    // also while it waits for a phase
  Pipe pipe = Pipe::none;  // of its next instruction
  const Step* next = nullptr;
  const WarpTrace* trace = nullptr;
  Block* block = nullptr;
  Scheduler* scheduler = nullptr;
  double started = 0, resumes = 0;
  double last_issue = 0;
  std::uint32_t latest = 0;  // the last operation with a line that it issued
  std::uint32_t cause = 0;   // the operation that keeps it from issuing
  std::array<std::uint32_t, Operation::wgmma_scoreboard + 1> raised_by{};
  double copies_done = 0, stores_done = 0;
  std::uint32_t awaited = Action::no_phase;
  bool at_barrier = false;
  std::array<double, Operation::wgmma_scoreboard + 1> scoreboards{};
  std::array<Recent<8>, Operation::wgmma_scoreboard + 1> groups{};
};

struct Block {
  struct Phase {
    std::uint32_t missing = 0;
    double ends = 0;
  };

  MemorySystem::Client client{};
  std::vector<Warp> warps{};
  std::vector<Phase> phases{};
  std::vector<std::uint8_t> fetched{};
  int running = 0;
  double ends = 0;
};

struct Scheduler {
  static constexpr std::size_t memory_queue = 8;

  double now = never;  // it has nothing to issue before then
  double free = 0;
  std::array<double, pipe_count> pipes{};
  std::array<double, 2> register_banks{};
  double tensor_queue = 0;
  Recent<memory_queue> accepted{};
  std::vector<Warp*> warps{};  // oldest first
  Warp* latest = nullptr;

  double earliest(const Warp& warp) const { return std::max(warp.ready, pipes[static_cast<int>(warp.pipe)]); }
  void wake(double time) { now = std::min(now, std::max(time, free)); }
};

class Multiprocessor {
 public:
  Multiprocessor(const Workload& workload, std::span<const BlockTrace* const> queue, double sharers)
      : operations_(workload.operations),
        profile_(workload.profile),
        queue_(queue),
        sharers_(sharers),
        memory_(workload, sharers),
        blocks_(std::min<std::size_t>(workload.resident_blocks, queue.size())),
        fetched_(operations_.size()),
        result_{.cycles_by_operation = std::vector<double>(operations_.size())} {}

  Replay run() {
    for (Block& block : blocks_) start(block, 0);
    for (;;) {
      Scheduler& scheduler = *std::ranges::min_element(schedulers_, {}, &Scheduler::now);
      if (scheduler.now == never) break;
      for (const double end = scheduler.now + turn_cycles; scheduler.now < end;) advance(scheduler);
    }
    result_.cycles = std::max(result_.cycles, memory_.drained());
    result_.stuck = std::ranges::any_of(blocks_, [](const Block& block) { return block.running > 0; });
    memory_.add_loads(result_.loads);
    add_pipe_loads();
    return result_;
  }

 private:
  void start(Block& block, double time) {
    const BlockTrace& trace = *queue_[started_];
    time = dispatcher_.take(time, profile_.block_interval * sharers_);
    block.fetched.assign(trace.stays, 0);
    block.client = {&trace, started_++, block.fetched.data(), static_cast<int>(&block - blocks_.data())};
    block.phases.assign(trace.arrivals.size(), {});
    for (std::size_t phase = 0; phase < block.phases.size(); ++phase)
      block.phases[phase].missing = trace.arrivals[phase];
    block.warps.assign(trace.warps.size(), {});
    block.running = static_cast<int>(trace.warps.size());
    block.ends = time;
    for (std::size_t index = 0; index < trace.warps.size(); ++index) {
      Warp& warp = block.warps[index];
      warp.trace = &trace.warps[index];
      warp.next = warp.trace->steps.data();
      warp.block = &block;
      warp.scheduler = &schedulers_[warps_started_++ % scheduler_count];
      warp.scheduler->warps.push_back(&warp);
      warp.ready = warp.started = warp.last_issue =
          std::max(time + index * profile_.warp_start, profile_.first_constant);
      warp.scheduler->wake(warp.ready);
    }
  }

  void retire(Warp& warp, double now) {
    std::erase(warp.scheduler->warps, &warp);
    warp.scheduler->latest = nullptr;
    result_.warp_cycles += now - warp.started;
    Block& block = *warp.block;
    block.ends = std::max({block.ends, now, std::ranges::max(warp.scoreboards)});
    result_.cycles = std::max(result_.cycles, block.ends);
    if (--block.running == 0 && started_ < queue_.size()) start(block, block.ends + profile_.block_turnaround);
  }

  void advance(Scheduler& scheduler) {
    Warp* chosen = scheduler.latest;
    if (chosen == nullptr || scheduler.earliest(*chosen) > scheduler.now) {
      double soonest = never;
      for (Warp* warp : scheduler.warps) {
        const double time = scheduler.earliest(*warp);
        if (time >= soonest) continue;
        soonest = time;
        chosen = warp;
        if (time <= scheduler.now) break;
      }
      if (soonest > scheduler.now) {
        scheduler.now = soonest;
        return;
      }
    }
    if (chosen->next == chosen->trace->steps.data() + chosen->trace->steps.size())
      retire(*chosen, scheduler.now);
    else
      issue(scheduler, *chosen);
  }

  void issue(Scheduler& scheduler, Warp& warp) {
    const Step step = *warp.next++;
    const Operation& operation = operations_[step.operation];
    const double now = scheduler.now;
    result_.cycles_by_operation[warp.cause] += now - std::exchange(warp.last_issue, now);
    // One of ptxas's own routines has no line, and goes with its call.
    if (operation.ptx_line != 0) warp.latest = step.operation;
    const auto& reads = operation.reads[scheduler.latest == &warp ? 0 : 1];
    for (int bank = 0; bank < 2; ++bank)
      scheduler.register_banks[bank] = std::max(scheduler.register_banks[bank], now) + reads[bank];
    scheduler.now = scheduler.free = std::max(now + 1, std::ranges::max(scheduler.register_banks) - register_slack);
    scheduler.latest = &warp;
    scheduler.pipes[static_cast<int>(operation.pipe)] = now + operation.interval;
    pipe_cycles_[static_cast<int>(operation.pipe)] += operation.interval;
    result_.loads[Unit::issue] += (scheduler.now - now) / scheduler_count;

    warp.resumes = now + operation.control.stall;
    MemorySystem::Timing timing{now, now + operation.latency};
    if (step.action != Step::no_action)
      timing = act(warp, warp.trace->actions[step.action], now);
    else if (operation.kind != Kind::plain)
      timing = act_alone(warp, operation, now);
    if (operation.pipe == Pipe::memory) {
      scheduler.accepted.add(timing.accepted);
      scheduler.pipes[static_cast<int>(Pipe::memory)] = scheduler.accepted.before_last(Scheduler::memory_queue - 1);
    }
    raise(warp, operation.control.result, timing.done);
    raise(warp, operation.control.operands, timing.accepted + operand_latency);
    look_ahead(warp, now);
  }

  static void raise(Warp& warp, std::uint8_t scoreboard, double until) {
    if (scoreboard == binary::IssueControl::none) return;
    if (until > warp.scoreboards[scoreboard]) {
      warp.scoreboards[scoreboard] = until;
      warp.raised_by[scoreboard] = warp.latest;
    }
    warp.groups[scoreboard].add(warp.scoreboards[scoreboard]);
  }

  // Works out when the warp's next instruction can issue.
  void look_ahead(Warp& warp, double now) {
    warp.pipe = Pipe::none;
    if (warp.next != warp.trace->steps.data() + warp.trace->steps.size()) {
      const std::uint32_t index = warp.next->operation;
      const Operation& next = operations_[index];
      warp.pipe = next.pipe;
      if (warp.next->jumped) warp.resumes += profile_.taken_branch;
      const bool is_held = warp.awaited != Action::no_phase || warp.resumes > now + longest_stall;
      warp.cause = is_held || next.ptx_line == 0 ? warp.latest : index;
      for (const int scoreboard : each_lane(next.control.waits)) {
        if (warp.scoreboards[scoreboard] <= warp.resumes) continue;
        warp.resumes = warp.scoreboards[scoreboard];
        if (warp.awaited == Action::no_phase) warp.cause = warp.raised_by[scoreboard];
      }
      if (fetched_[index] == 0)
        fetched_[index] = fetcher_.take(now, profile_.cold_instruction) + profile_.cold_instruction;
      warp.resumes = std::max(warp.resumes, fetched_[index]);
    }
    warp.ready = warp.awaited == Action::no_phase ? warp.resumes : never;
  }

  MemorySystem::Timing act(Warp& warp, const Action& action, double now) {
    using enum Action::Kind;
    MemorySystem::Timing timing{now, now + profile_.mbarrier_latency};
    if (action.kind <= bulk_store) timing = memory_.serve(action, warp.block->client, now);
    if (action.kind == copy || action.kind == bulk_store) warp.copies_done = std::max(warp.copies_done, timing.done);
    if (action.writes()) warp.stores_done = std::max(warp.stores_done, timing.done);
    if (action.phase == Action::no_phase) return timing;

    if (action.kind == wait || action.kind == barrier) {
      warp.awaited = action.phase;
      warp.at_barrier = action.kind == barrier;
      warp.ready = never;
    }
    Block::Phase& phase = warp.block->phases[action.phase];
    if (action.arrives()) {
      const double arrives = action.kind == barrier
                                 ? barrier_unit_.take(now, profile_.barrier_per_warp) + profile_.barrier_latency
                             : action.kind == arrive_after_copies ? std::max(timing.done, warp.copies_done)
                                                                  : timing.done;
      phase.ends = std::max(phase.ends, arrives);
      --phase.missing;
    }
    if (phase.missing == 0) release(*warp.block, action.phase);
    return timing;
  }

  void release(Block& block, std::uint32_t phase) {
    for (Warp& warp : block.warps) {
      if (warp.awaited != phase) continue;
      const double ends = block.phases[phase].ends + (warp.at_barrier ? 0 : profile_.mbarrier_latency);
      if (warp.at_barrier) result_.barrier_cycles += std::max(ends - warp.resumes, 0.0);
      warp.awaited = Action::no_phase;
      warp.ready = warp.resumes = std::max(warp.resumes, ends);
      warp.scheduler->wake(warp.ready);
    }
  }

  // For an instruction that has no action.
  MemorySystem::Timing act_alone(Warp& warp, const Operation& operation, double now) {
    switch (operation.kind) {
      case Kind::access:
      case Kind::swap: return operation.guarded ? MemorySystem::Timing{now, now} : memory_.serve_wavefronts(1, now);
      case Kind::shuffle: {
        const double accepted = memory_.serve_wavefronts(1, now).accepted;
        return {accepted, accepted + operation.latency};
      }
      case Kind::constant: return memory_.serve({.kind = Action::Kind::constant, .wavefronts = 1}, {}, now);
      case Kind::commit: return {warp.copies_done, warp.copies_done};
      case Kind::await_groups:
        warp.resumes = std::max(warp.resumes, warp.groups[operation.awaited].before_last(operation.pending));
        break;
      case Kind::fence:
        warp.resumes = std::max(warp.resumes, warp.stores_done) + profile_.fence_latency + profile_.l2_latency;
        break;
      case Kind::wgmma: {
        double& queue = warp.scheduler->tensor_queue;
        queue = std::max(queue, now) + operation.interval;
        pipe_cycles_[static_cast<int>(Pipe::tensor)] += operation.interval;
        memory_.add_wavefronts(operation.wavefronts);
        return {queue, queue + operation.latency};
      }
      default: break;
    }
    return {now, now + operation.latency};
  }

  void add_pipe_loads() {
    const auto cycles = [this](Pipe pipe) { return pipe_cycles_[static_cast<int>(pipe)] / scheduler_count; };
    Loads& loads = result_.loads;
    loads[Unit::fp32] = cycles(Pipe::fp32);
    loads[Unit::integer] = std::max({cycles(Pipe::integer), cycles(Pipe::multiply), cycles(Pipe::uniform)});
    loads[Unit::fp16] = cycles(Pipe::half);
    loads[Unit::fp64] = cycles(Pipe::fp64);
    loads[Unit::special] = cycles(Pipe::special);
    loads[Unit::tensor] = cycles(Pipe::tensor);
  }

  static constexpr double register_slack = 2, operand_latency = 8;
  static constexpr double longest_stall = 32;  // that an instruction and a taken branch come to, without a wait

  std::span<const Operation> operations_;
  const TimeProfile& profile_;
  std::span<const BlockTrace* const> queue_;
  const double sharers_;
  MemorySystem memory_;
  std::vector<Block> blocks_;
  std::array<Scheduler, scheduler_count> schedulers_;
  std::vector<double> fetched_;  // by instruction: when it first came from memory
  Server dispatcher_, fetcher_, barrier_unit_;
  std::array<double, pipe_count> pipe_cycles_{};
  std::uint64_t started_ = 0, warps_started_ = 0;
  Replay result_;
};

}  // namespace

Replay replay(const Workload& workload, std::span<const BlockTrace* const> blocks, double sharers) {
  return Multiprocessor(workload, blocks, sharers).run();
}

}  // namespace bankshot::timing
