#include "machine/warp.hpp"

#include <algorithm>
#include <tuple>

#include "machine/cluster.hpp"
#include "machine/follower.hpp"

namespace bankshot::machine {
namespace {

// A warp that never waits gives way after this many turns of its loops.
constexpr int loops_per_turn = 1024;

}  // namespace

Warp::Warp(Block& block, int index)
    : index_(index),
      index_in_cluster_(block.rank() * block.cluster().shape().warps_per_block + index),
      shared_origin_(block.rank() * block.cluster().shape().block_bytes),
      shared_memory_(block.cluster().shared_memory(block.rank())),
      audience_(&block.cluster().audience()),
      worker_(&block.cluster().worker()),
      block_(&block),
      grid_(&block.cluster().grid()) {
  // No handler writes to the constant bank.
  banks_[1] = const_cast<std::byte*>(grid_->program.constants.data());
}

Cluster& Warp::cluster() const { return block_->cluster(); }

Dim3 Warp::thread_index(int lane) const { return grid_->config.block.index_of(index_ * warp_size + lane); }

void Warp::start() {
  live_ = lanes_below(static_cast<int>(grid_->config.block.volume()) - index_ * warp_size);
  traced_ = block_->traced();
  carry = cluster_arrivals = register_limit = 0;
  clock = {};
  loops_until_yield_ = loops_per_turn;
  divergence_.clear();
  for (const auto& frame : frames_) frame->lanes = 0;
  const Function& kernel = grid_->program.functions.front();
  parked_.assign(1, {kernel.code.data(), &take_frame(kernel, live_, nullptr), live_});
}

Turn Warp::run() {
  Turn turn;
  tells_path_ = audience_->needs(Event::path);
  for (Path& path : parked_)
    if (path.state == Path::State::yielded) path.state = Path::State::ready;
  while (pick_path()) {
    run_path(turn);
    if (running_.lanes != 0) park(running_);
    running_.lanes = 0;
    if (loops_until_yield_ <= 0) {
      loops_until_yield_ = loops_per_turn;
      // Lanes behind a long loop keep waiting for it, unless it may be waiting for them.
      if (running_.state != Path::State::yielded) break;
    }
  }
  return turn;
}

bool Warp::pick_path() {
  if (parked_.size() > 1 || (!parked_.empty() && parked_[0].state == Path::State::at_collective))
    run_gathered_collectives();
  const auto rank = [](const Path& path) {
    return std::tuple(path.state != Path::State::ready, -path.frame->depth, path.next);
  };
  const auto first = std::ranges::min_element(parked_, {}, rank);
  if (first == parked_.end() || first->state != Path::State::ready) return false;

  running_ = *first;
  std::erase_if(parked_, [this](const Path& path) {
    const bool joins = path.next == running_.next && path.frame == running_.frame &&
                       (path.state == Path::State::ready || path.state == Path::State::yielded);
    if (joins) running_.merge(path);
    return joins;
  });
  enter(*running_.frame);
  return true;
}

// Runs the picked path until it splits, waits or ends, or another may be due.
void Warp::run_path(Turn& turn) {
  BlockWork& work = block_->work();
  do {
    const LaneMask lanes = running_.lanes;
    const std::byte* registers = banks_[0];
    const Instruction* instruction = running_.next;
    if (tells_path_) [[unlikely]]
      audience_->tell<&SyncObserver::on_run>(Event::path, index_in_cluster_, lanes, running_.frame->function->unit,
                                             instruction->ptx_line);
    const auto execute = [&] {
      if (marked) [[unlikely]]
        follower->before(*this, *instruction, lanes);
      const LaneMask guard = *reinterpret_cast<const LaneMask*>(registers + instruction->guard);
      const LaneMask active = lanes & (instruction->guard_negated ? ~guard : guard);
      if (active != 0) instruction->run(*this, *instruction, active);
    };
    for (; !instruction->ends_run; ++instruction) execute();

    const std::uint32_t length = instruction->run_length, width = lanes == all_lanes ? warp_size : std::popcount(lanes);
    work.warp_instructions += length;
    work.lane_instructions += length * width;
    work.flops += instruction->run_flops * width;
    running_.spin.note_work(length, width);
    divergence_.note_run(lanes, length);

    const Frame* frame = running_.frame;
    running_.next = instruction + 1;
    execute();
    if (running_.frame != frame) {
      enter(*running_.frame);
      // A recursion can be as endless as a loop.
      if (running_.frame->depth > 8 && --loops_until_yield_ <= 0) {
        turn.progressed = true;
        return;
      }
    } else if (running_.next <= instruction && !close_loop(turn)) {
      return;
    }
  } while (running_.lanes != 0 && parked_.empty());
  turn.progressed |= running_.lanes == 0;
}

// At a back edge. False if the path should give way.
bool Warp::close_loop(Turn& turn) {
  SpinDetector& spin = running_.spin;
  const auto verdict = spin.end_turn({banks_[0], running_.frame->function->register_bytes});
  turn.progressed |= !verdict.spun_before;
  if (verdict.spun_before) {
    block_->work().warp_instructions -= verdict.instructions;
    block_->work().lane_instructions -= verdict.lane_instructions;
  }
  if (!verdict.spins && --loops_until_yield_ > 0) return true;
  if (spin.polls()) {
    running_.state = Path::State::yielded;
    turn.spun = true;
    turn.awaits_other_blocks |= spin.polls_global();
    spin.note_yield();
  }
  return false;
}

void Warp::park(const Path& path) {
  for (Path& other : parked_)
    if (other.next == path.next && other.frame == path.frame && other.state == path.state &&
        other.awaited == path.awaited) {
      other.merge(path);
      return;
    }
  parked_.push_back(path);
}

void Warp::split(LaneMask lanes, const Instruction* target, Frame* frame) {
  if (lanes == running_.lanes) {
    running_.next = target;
    running_.frame = frame;
  } else if (lanes != 0) {
    running_.lanes &= ~lanes;
    park({.next = target, .frame = frame, .lanes = lanes, .spin = running_.spin});
  }
}

void Warp::branch(const Site& site, LaneMask taken, const Instruction* target, const Instruction* otherwise) {
  BranchCounts& counts = worker_->branch(site);
  ++counts.executions;
  const LaneMask rest = running_.lanes & ~taken;
  if (site.ordered) worker_->observer().on_ordered_branch({&site, taken, rest, block_->work().block, index_});
  if (taken == 0 || rest == 0) {
    running_.next = taken != 0 ? target : otherwise;
    return;
  }
  divergence_.note_split(counts, block_->work().block, taken, rest);
  // The earlier side stays the running path, since a back edge must pass through close_loop().
  const bool taken_first = target < otherwise;
  running_.next = taken_first ? target : otherwise;
  split(taken_first ? rest : taken, taken_first ? otherwise : target, running_.frame);
}

void Warp::exit(LaneMask lanes) {
  running_.lanes &= ~lanes;
  live_ &= ~lanes;
  block_->note_exit(*this, lanes);
}

void Warp::wait(LaneMask lanes, Path::State state, std::uint32_t awaited) {
  running_.lanes &= ~lanes;
  park({running_.next, running_.frame, lanes, state, awaited, running_.spin});
}

LaneMask Warp::waiting(Path::State state, std::uint32_t awaited) const {
  LaneMask lanes = 0;
  for (const Path& path : parked_)
    if (path.state == state && path.awaited == awaited) lanes |= path.lanes;
  return lanes;
}

void Warp::wake(Path::State state, std::uint32_t awaited) {
  for (Path& path : parked_)
    if (path.state == state && path.awaited == awaited) {
      path.state = Path::State::ready;
      path.awaited = 0;
    }
}

}  // namespace bankshot::machine
