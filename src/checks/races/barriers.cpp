#include "checks/races/barriers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "machine/block.hpp"

namespace bankshot::checks {

using Kind = SyncObject::Kind;

void Barriers::start() {
  barriers_.clear();
  named_.clear();
  agents_ = 0;
  last_arrival_ = {};
  arrivals_.assign(launch_.warps(), 0);
}

Party Barriers::party_of(const Actor& actor) const {
  return {&launch_.roles[*actor.site], order_.cluster(), actor.warp, first_lane(actor.lanes), order_.now()};
}

SyncObject Barriers::within_block(int block) { return {Kind::cluster_barrier, static_cast<std::uint32_t>(1 + block)}; }

std::uint32_t Barriers::named_id(int block, std::uint32_t number) {
  return block * machine::Block::all_barriers + number;
}

// It opens for whichever warps come first. So one that had no part in the last phase must know that to be over.
void Barriers::come(const Actor& actor, std::uint32_t number) {
  Phases& phases = named_[named_id(order_.block_of(actor.warp), number)];
  const Party own = party_of(actor);
  phases.present.push_back(own);
  if (std::ranges::count(phases.previous, own.warp, &Party::warp) != 0) return;
  for (const Party& other : phases.previous)
    if (!order_.precedes({other.cluster, AgentKind::read, other.warp, lane_bit(other.lane), other.time}, own.warp,
                         lane_bit(own.lane)))
      return judge_.add({other, own, Space::local, number, Cause::barrier_shared});
}

void Barriers::arrive(const Actor& actor, SyncObject object) {
  Barrier& barrier = barriers_[object];
  if (object.kind == Kind::mbarrier) check_initialised(actor, object, barrier);
  const Site* site = actor.site;
  const bool by_thread = site != nullptr && site->completion == Completion::at_once;
  const bool too_narrow = by_thread && object.kind == Kind::mbarrier && site->scope == Scope::block &&
                          static_cast<int>(object.id / launch_.shape.block_bytes) != order_.block_of(actor.warp);
  if (by_thread && (!site->releases || too_narrow))
    arrive_relaxed(actor, object, too_narrow);
  else if (const Arrival arrival{&barrier, actor.warp, order_.version()};
           std::exchange(last_arrival_, arrival) == arrival)
    order_.collect_own(actor.warp, actor.lanes, barrier.arrived);
  else
    order_.collect(actor.warp, actor.lanes, barrier.arrived);
  order_.tick();
  if (object.kind == Kind::mbarrier) arrivals_[actor.warp] = order_.now();
}

// It says that the thread has got this far, so what it read has been read. Its writes need a fence.
void Barriers::arrive_relaxed(const Actor& actor, SyncObject object, bool remote) {
  scratch_.clear();
  order_.collect(actor.warp, actor.lanes, scratch_);
  const bool of_cluster = object.kind == Kind::cluster_barrier;
  judge_.note_narrow_arrival(actor, !of_cluster && !remote);
  if (of_cluster) barriers_[within_block(order_.block_of(actor.warp))].arrived.join(scratch_);
  scratch_.seen.forget(order_.agent(AgentKind::write, 0), launch_.warps());
  add_released(scratch_, true, of_cluster || remote ? Scope::cluster : Scope::block, barriers_[object].arrived);
}

void Barriers::complete(SyncObject object) {
  Barrier& barrier = barriers_[object];
  if (barrier.agent)
    barrier.arrived.seen.add(order_.agent(AgentKind::mbarrier, *barrier.agent), all_lanes, order_.tick());
  barrier.completed = barrier.arrived;
  ++barrier.phases;
  // The next phase of a named barrier may be for other warps.
  if (object.kind == Kind::barrier) {
    barrier.arrived.clear();
    Phases& phases = named_[object.id];
    phases.previous.swap(phases.present);
    phases.present.clear();
  }
  last_arrival_ = {};
  if (object == SyncObject{Kind::cluster_barrier})
    for (int block = 0; block < launch_.shape.blocks; ++block) complete(within_block(block));
}

void Barriers::pass(const Actor& actor, SyncObject object) {
  Barrier& barrier = barriers_[object];
  Knowledge& known = order_.learn(actor.warp, actor.lanes);
  known.join(barrier.completed);
  if (object.kind == Kind::cluster_barrier) known.join(barriers_[within_block(order_.block_of(actor.warp))].completed);
  if (object.kind != Kind::mbarrier) return;
  const Pass last = std::exchange(barrier.passed[actor.warp], {barrier.phases, order_.now()});
  const bool is_new_phase = last.phases != barrier.phases;
  if (is_new_phase && barrier.stale && barrier.stale->warp == actor.warp) barrier.stale.reset();
  if (!is_new_phase && last.phases != 0 && last.time < arrivals_[actor.warp]) barrier.stale = party_of(actor);
}

void Barriers::blame_waits_that_ran_ahead() {
  for (const auto& [object, barrier] : barriers_)
    if (barrier.stale && barrier.copy && barrier.copy_phase >= barrier.passed[barrier.stale->warp].phases)
      judge_.add(
          {*barrier.copy, *barrier.stale, Space::shared, object.id, Cause::old_phase, barrier.stale->role->site});
}

void Barriers::initialise(const Actor& actor, SyncObject mbarrier) {
  Barrier& barrier = barriers_[mbarrier];
  barrier = {.initialiser = party_of(actor), .agent = barrier.agent};
  last_arrival_ = {};
}

Deed Barriers::initialisation_of(const Barrier& barrier) const {
  const Party& initialiser = *barrier.initialiser;
  return {initialiser.cluster, AgentKind::write, initialiser.warp, lane_bit(initialiser.lane), initialiser.time};
}

void Barriers::check_initialised(const Actor& actor, SyncObject mbarrier, const Barrier& barrier) {
  if (!barrier.initialiser || order_.precedes(initialisation_of(barrier), actor.warp, actor.lanes)) return;
  for (const int lane : each_lane(actor.lanes))
    if (!order_.precedes(initialisation_of(barrier), actor.warp, lane_bit(lane)))
      return judge_.add({*barrier.initialiser, party_of({actor.site, actor.warp, lane_bit(lane)}), Space::shared,
                         mbarrier.id, Cause::not_initialised});
}

void Barriers::test(const Actor& actor, SyncObject mbarrier, std::uint32_t parity) {
  Barrier& barrier = barriers_[mbarrier];
  check_initialised(actor, mbarrier, barrier);
  barrier.passed.resize(launch_.warps());
  const std::uint32_t passed = barrier.passed[actor.warp].phases;
  const bool is_stale = parity != passed % 2;
  judge_.note_wait(actor.warp, is_stale ? actor.site : nullptr, passed == 0);

  // Here the copy is over at once, so the wait does not pass. On a GPU it would, while the copy is under way.
  if (!is_stale || !barrier.copy || barrier.copy_phase + 1 != barrier.phases || parity != barrier.phases % 2) return;
  const Deed copy{order_.cluster(), AgentKind::mbarrier, *barrier.agent, all_lanes, barrier.copy->time};
  if (!order_.precedes(copy, actor.warp, lane_bit(first_lane(actor.lanes))))
    judge_.add({*barrier.copy, party_of(actor), Space::shared, mbarrier.id, Cause::old_phase, actor.site});
}

void Barriers::add_copies(const Actor& actor, SyncObject mbarrier) {
  barriers_[mbarrier].arrived.seen.add(order_.agent(AgentKind::copy, actor.warp), actor.lanes, order_.now());
}

int Barriers::expect_copy(const Actor& issuer, SyncObject mbarrier) {
  Barrier& barrier = barriers_[mbarrier];
  // When the agents run out, mbarriers share them, and a wait for one counts for the other.
  if (!barrier.agent) {
    if (agents_ == most_mbarriers) launch_.lost_history = true;
    barrier.agent = agents_++ % most_mbarriers;
  }
  barrier.copy = party_of(issuer);
  barrier.copy_phase = barrier.phases;

  if (barrier.initialiser && barrier.initialiser->warp == issuer.warp && issuer.site->async_proxy &&
      barrier.phases == 0) {
    const Deed deed = initialisation_of(barrier);
    const auto is_fenced = [&](Fenced kind) { return order_.precedes_fenced(deed, kind, issuer.warp, issuer.lanes); };
    if (!order_.is_known_to_block(deed, order_.block_of(issuer.warp)) &&
        std::ranges::none_of(std::array{Fenced::proxy, Fenced::cluster, Fenced::device}, is_fenced))
      judge_.add(
          {*barrier.initialiser, party_of(issuer), Space::shared, mbarrier.id, Cause::initialised_without_fence});
  }
  return *barrier.agent;
}

}  // namespace bankshot::checks
