#include "timing/recorder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace bankshot::timing {

using Kind = Action::Kind;

constexpr double most_lines = 1 << 19;  // of a block, however much room it has for instructions

Recorder::Recorder(const lowering::Anchors& anchors, std::size_t sites, int warps, std::uint64_t position,
                   std::size_t room)
    : anchors_(anchors),
      block_{.position = position, .warps = std::vector<WarpTrace>(warps)},
      requests_(sites, block_),
      polls_(warps),
      rooms_(warps, static_cast<std::int64_t>(room / warps)),
      room_of_a_line_(std::max(0.25, static_cast<double>(room) / most_lines)) {}

void Recorder::use_room(int warp, std::int64_t amount) { cut_short_ |= (rooms_[warp] -= amount) <= 0; }

// Once one warp is cut short, the others end where they would next depend on it.
bool Recorder::keeps_ordered(int warp) {
  if (cut_short_ && keeps(warp)) rooms_[warp] = 0;
  return keeps(warp);
}

void Recorder::on_run(int warp, LaneMask lanes, int ptx_line) {
  const int part = anchors_.part_starting_at(ptx_line);
  if (part == lowering::Anchors::none || warp >= std::ssize(block_.warps)) return;
  const int statements = anchors_.parts()[part].statements;
  (keeps(warp) ? statements_kept_ : statements_lost_) += statements;
  if (!keeps(warp)) return;
  // The accesses of the last part that is kept are still to come.
  if (!block_.warps[warp].path.empty())
    use_room(warp, anchors_.parts()[block_.warps[warp].path.back().part].statements);
  if (keeps(warp)) block_.warps[warp].path.push_back({part, lanes});
}

void Recorder::add(int warp, Action action) {
  WarpTrace& trace = block_.warps[warp];
  use_room(warp, static_cast<std::int64_t>(action.lines * room_of_a_line_));
  action.step = std::max<std::size_t>(trace.path.size(), 1) - 1;
  trace.actions.push_back(action);
}

// If the warp has done nothing since it last looked at the same place, forgets the turn between.
bool Recorder::polls_again(int warp, const Site* site, std::uint64_t address, std::size_t actions_of_poll) {
  WarpTrace& trace = block_.warps[warp];
  Poll& poll = polls_[warp];
  if (poll.site != nullptr && poll.address == address && poll.actions == trace.actions.size() &&
      poll.site->ptx_line == site->ptx_line) {
    for (const lowering::PathStep& step : std::span(trace.path).subspan(poll.steps)) {
      rooms_[warp] += anchors_.parts()[step.part].statements;
      statements_kept_ -= anchors_.parts()[step.part].statements;
    }
    trace.path.resize(poll.steps);
    return true;
  }
  poll = {site, address, trace.path.size(), trace.actions.size() + actions_of_poll};
  return false;
}

void Recorder::on_access(const WarpAccess& access) {
  if (!keeps(access.warp) || access.lanes == 0) return;
  const Site& site = *access.site;
  const bool may_poll = site.strong && access.space == Space::global &&
                        (site.kind == AccessKind::load || site.lowering.atomic == AtomicForm::compare_and_swap);
  if (may_poll && polls_again(access.warp, &site, access.address[first_lane(access.lanes)], 1)) return;
  if (const std::optional<Action> action = requests_.of(access))
    add(access.warp, *action);
  else if (may_poll)
    polls_[access.warp] = {};
}

// A copy is told as two transfers. The one into shared memory names the mbarrier.
void Recorder::on_transfer(const BulkTransfer& transfer) {
  const int warp = transfer.issuer.warp;
  if (!keeps_ordered(warp)) return;
  if (transfer.space == Space::global) add(warp, requests_.of(transfer));
  std::vector<Action>& actions = block_.warps[warp].actions;
  if (transfer.mbarrier && !actions.empty() && actions.back().kind == Kind::bulk_load &&
      actions.back().phase == Action::no_phase)
    actions.back().phase = open_phase(*transfer.mbarrier);
}

std::uint32_t Recorder::open_phase(SyncObject object) {
  std::uint32_t& open = phases_[object].open;
  if (open == Action::no_phase) {
    open = block_.arrivals.size();
    block_.arrivals.push_back(0);
  }
  return open;
}

void Recorder::on_barrier(const Actor& actor, std::uint32_t number, bool waits) {
  if (!keeps_ordered(actor.warp)) return;
  latest_barrier_ = {SyncObject::Kind::barrier, number};
  const std::uint32_t phase = open_phase(latest_barrier_);
  // Lanes that came earlier wait for these, not the warp for itself.
  for (Action& earlier : block_.warps[actor.warp].actions | std::views::reverse) {
    if (earlier.kind != Kind::barrier) continue;
    if (earlier.phase == phase) earlier = {.kind = Kind::wait, .step = earlier.step};
    break;
  }
  add(actor.warp, {.kind = waits ? Kind::barrier : Kind::arrive, .ptx_line = actor.site->ptx_line, .phase = phase});
}

void Recorder::on_arrive(const Actor& actor, SyncObject object, Kind kind) {
  if (object.kind == SyncObject::Kind::barrier || !keeps_ordered(actor.warp)) return;
  const std::uint32_t phase = open_phase(object);
  const WarpTrace& trace = block_.warps[actor.warp];
  const bool another_lane =
      !trace.actions.empty() && trace.actions.back().phase == phase &&
      (trace.actions.back().kind == kind || trace.actions.back().kind == Kind::arrive_after_copies);
  if (!another_lane) add(actor.warp, {.kind = kind, .phase = phase});
}

void Recorder::on_complete(SyncObject object) {
  Phases& phases = phases_[object];
  phases.ended = std::exchange(phases.open, Action::no_phase);
}

void Recorder::on_test(const Actor& actor, SyncObject mbarrier) {
  if (keeps(actor.warp)) polls_again(actor.warp, actor.site, mbarrier.id, 0);
}

void Recorder::on_pass(const Actor& actor, SyncObject object) {
  if (object.kind == SyncObject::Kind::barrier || !keeps_ordered(actor.warp)) return;
  const std::uint32_t phase = phases_[object].ended;
  const WarpTrace& trace = block_.warps[actor.warp];
  const bool another_lane = !trace.actions.empty() && trace.actions.back().kind == Kind::wait &&
                            trace.actions.back().phase == phase && trace.actions.back().step + 1 == trace.path.size();
  if (!another_lane) add(actor.warp, {.kind = Kind::wait, .phase = phase});
  polls_[actor.warp] = {};
}

BlockTrace Recorder::finish(std::uint64_t work) {
  for (const WarpTrace& warp : block_.warps) {
    for (const Action& action : warp.actions)
      if (action.arrives()) ++block_.arrivals[action.phase];
  }
  block_.work = work;
  block_.stretch = cut_short_ ? 1 + 1.0 * statements_lost_ / std::max<std::uint64_t>(statements_kept_, 1) : 1;
  return std::move(block_);
}

}  // namespace bankshot::timing
