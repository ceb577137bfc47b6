#include "checks/races/race_checker.hpp"

#include <cstring>

namespace bankshot::checks {

RaceChecker::RaceChecker(LaunchState& launch, Dim3 grid, Dim3 cluster)
    : launch_(launch),
      grid_(grid),
      cluster_(cluster),
      order_(launch.shape),
      notes_(launch, order_),
      judge_(launch, order_, notes_),
      bench_{launch, order_, judge_},
      flags_(order_, launch.flags, launch.shape, launch.clusters),
      barriers_(launch, order_, judge_),
      groups_(order_),
      lifetimes_(launch, order_, judge_),
      shared_(bench_),
      global_(bench_) {}

Events RaceChecker::on_start(const std::byte* shared_memory, std::span<const std::uint64_t> blocks) {
  std::uint64_t position = blocks.front();
  if (blocks.size() > 1) {
    const Dim3 first = grid_.index_of(position);
    const Dim3 clusters{grid_.x / cluster_.x, grid_.y / cluster_.y, grid_.z / cluster_.z};
    position = clusters.position_of({first.x / cluster_.x, first.y / cluster_.y, first.z / cluster_.z});
  }
  order_.start(position);
  bench_.shared_memory = shared_memory;
  bench_.origin = launch_.format.start_of(position);
  bench_.settled = 0;
  bench_.cleared_crowd = {};
  notes_.start();
  judge_.start();
  flags_.start();
  barriers_.start();
  groups_.start();
  lifetimes_.start();
  shared_.start();
  return {Event::shared_access, Event::global_read, Event::global_write, Event::transfer, Event::synchronisation};
}

void RaceChecker::on_end() {
  judge_.end();
  if (is_worn_out()) launch_.lost_history = true;
}

const Judge& RaceChecker::finish(bool completed) {
  if (!completed) barriers_.blame_waits_that_ran_ahead();
  global_.finish();
  return judge_;
}

Inspection RaceChecker::inspect(Shadow& shadow, const Role& role, const MemoryAccess& access) {
  return {bench_,
          shadow,
          role,
          access.pattern.space,
          {role.site, access.warp, access.pattern.lanes},
          stamp_of(role, access.warp)};
}

void RaceChecker::on_read(const MemoryAccess& access) {
  const Role& role = launch_.roles[access.site()];
  if (is_worn_out()) [[unlikely]]
    return;
  if (role.needs_notes) [[unlikely]]
    note_read(role, access);
  const Stamp stamp = stamp_of(role, access.warp);
  if (access.pattern.space == Space::shared) {
    if (judge_.has_unread_stores()) [[unlikely]]
      note_shared_read(access);
    if (role.restricted == 0 && shared_.log_read(access, stamp)) return;
    shared_.note_inspected(access);
    inspect_read(shared_.shadow(), role, access);
  } else if (Shadow* shadow = global_.prepare_read(role, access, stamp)) {
    inspect_read(*shadow, role, access);
  }
}

[[gnu::noinline]] void RaceChecker::note_read(const Role& role, const MemoryAccess& access) {
  if (role.site->strong && launch_.roles.releases) flags_.acquire(access, role.is_shuffled);
  notes_.add(role, access);
}

[[gnu::noinline]] void RaceChecker::note_shared_read(const MemoryAccess& access) {
  for (const int lane : each_lane(access.pattern.lanes)) judge_.note_read({access.address(lane), access.site().width});
}

[[gnu::noinline]] void RaceChecker::inspect_read(Shadow& shadow, const Role& role, const MemoryAccess& access) {
  note_remote(access);
  Inspection inspection = inspect(shadow, role, access);
  for_each_piece(access.pattern, access.base, [&](const Piece& piece) {
    inspection.check(piece);
    inspection.record(piece);
  });
}

// Patterns with a region are those of an array of the warp's own block. Only the order of execution matters to a
// block's lifetime, and the agent of reads has that.
void RaceChecker::note_remote(const MemoryAccess& access) {
  if (launch_.shape.blocks == 1 || access.pattern.space != Space::shared || access.pattern.region.bytes != 0) return;
  for (const int lane : each_lane(access.pattern.lanes))
    lifetimes_.note_use({access.pattern.site, access.warp, lane_bit(lane)}, access.address(lane), AgentKind::read,
                        access.warp);
}

// A store is checked before its bytes change and recorded after. So whichever CPU thread finds its stamp also finds its
// value, and can tell whether it is about to store the same.
void RaceChecker::on_writing(const MemoryAccess& access, const std::byte* values) {
  const Role& role = launch_.roles[access.site()];
  if (is_worn_out()) return;
  const bool shared = access.pattern.space == Space::shared;
  if (shared) shared_.prepare_write(role, access);
  Shadow& shadow =
      shared ? shared_.shadow() : global_.prepare_write(role, access.pattern.region, access.begin(), access.end());
  values_ = values;
  if (!shared) shadow.prefetch(role.access, access);
  if (shared && shared_.claim(access)) {
    repeating_ = 0;
  } else if (values != nullptr) {
    Inspection inspection = inspect(shadow, role, access);
    inspection.compare_values(access, values);
    for_each_piece(access.pattern, access.base, [&](const Piece& piece) { inspection.check(piece); });
    repeating_ = (repeating_ & ~access.pattern.lanes) | inspection.repeating();
  }
  if (!role.site->strong || !launch_.roles.releases) return;
  if (flags_.publishes(access)) global_.hand_over_all();
  flags_.release(access);
}

void RaceChecker::on_write(const MemoryAccess& access) {
  const Role& role = launch_.roles[access.site()];
  const Site& site = *role.site;
  if (is_worn_out()) return;
  note_remote(access);
  if (site.use.polled && launch_.roles.releases) flags_.acquire(access, role.is_shuffled);
  Inspection inspection =
      inspect(access.pattern.space == Space::shared
                  ? shared_.shadow()
                  : global_.prepare_write(role, access.pattern.region, access.begin(), access.end()),
              role, access);
  if (site.kind == AccessKind::atomic) {
    if (judge_.has_unread_stores() && access.pattern.space == Space::shared) note_shared_read(access);
    for_each_piece(access.pattern, access.base, [&](const Piece& piece) {
      inspection.check(piece);
      inspection.record(piece);
    });
  } else {
    for_each_piece(access.pattern, access.base, [&](const Piece& piece) {
      const int first = first_lane_of(piece.lanes), last = last_lane_of(piece.lanes);
      const bool repeats = repeating_ != 0 && (repeating_ & lanes_below(last + 1) & ~lanes_below(first)) != 0;
      inspection.record(piece, repeats || (first != last && piece.bytes() == site.width));
    });
    if (access.pattern.may_overlap && !site.strong) check_lanes_agree(role, access);
  }
  notes_.add(role, access);
  if (site.releases) order_.tick();
}

void RaceChecker::check_lanes_agree(const Role& role, const MemoryAccess& access) {
  const std::uint32_t width = role.site->width;
  const std::byte* memory = access.pattern.space == Space::shared ? bench_.shared_memory : nullptr;
  const auto party_of = [&](int lane) { return Party{&role, order_.cluster(), access.warp, lane}; };
  for (const int lane : each_lane(access.pattern.lanes)) {
    const std::byte* own = values_ + lane * width;
    const auto* stored =
        reinterpret_cast<const std::byte*>(reinterpret_cast<std::uint64_t>(memory) + access.address(lane));
    if ((width == 4 ? std::memcmp(stored, own, 4) : std::memcmp(stored, own, width)) == 0) continue;
    for (const int other : each_lane(access.pattern.lanes))
      if (access.address(other) == access.address(lane) &&
          !are_same_value(*role.site, own, values_ + other * width, width))
        return judge_.add(
            {party_of(other), party_of(lane), access.pattern.space, access.address(lane), Cause::one_store});
  }
}

void RaceChecker::on_transfer(const BulkTransfer& transfer) {
  const Actor& issuer = transfer.issuer;
  const Role& role = launch_.roles[*issuer.site];
  if (is_worn_out() || transfer.ranges.empty()) return;
  const bool shared = transfer.space == Space::shared;
  Stamp lanes = lanes_field(issuer.lanes);
  if (transfer.mbarrier) {
    const int agent = barriers_.expect_copy(issuer, *transfer.mbarrier);
    lanes = mbarrier_field(agent);
    if (shared && launch_.shape.blocks > 1)
      lifetimes_.note_use(
          issuer, transfer.ranges.front().begin, AgentKind::mbarrier, agent,
          static_cast<int>(transfer.mbarrier->id / launch_.shape.block_bytes) != order_.block_of(issuer.warp));
  }

  if (shared && role.agent == AgentKind::bulk_read) lifetimes_.note_source(issuer, transfer.ranges.front().begin);

  const Stamp stamp = stamp_of(role, issuer.warp);
  std::optional<Inspection> inspection;
  for (const Extent& range : transfer.ranges) {
    Shadow* shadow = shared ? &shared_.shadow()
                     : role.writes
                         ? &global_.prepare_write(role, transfer.allocation, range.begin, range.begin + range.bytes)
                         : global_.prepare_read(role, transfer.allocation, range, stamp | lanes);
    if (shadow == nullptr) continue;
    if (shared && !role.writes) judge_.note_read(range);
    if (!inspection) inspection.emplace(bench_, *shadow, role, transfer.space, issuer, stamp);
    if (transfer.unchanged) inspection->take_as_unchanged();
    for_each_piece(range, lanes, [&](const Piece& piece) {
      inspection->check(piece);
      inspection->record(piece);
    });
  }
}

void RaceChecker::on_fence(const Actor& actor) {
  const Site& site = *actor.site;
  if (site.fence == Fence::async_proxy) return order_.fence(actor.warp, actor.lanes, Fenced::proxy);
  flags_.note_fence(actor.warp);
  if (site.acquires && site.scope >= Scope::device) order_.acquire_glimpsed(actor.warp, actor.lanes);
  if (site.releases) order_.fence(actor.warp, actor.lanes, static_cast<Fenced>(std::min(site.scope, Scope::device)));
}

void RaceChecker::on_block_sync(int block) {
  order_.sync_block(block);
  barriers_.end_phases(block);
  if (launch_.shape.blocks > 1 || is_worn_out()) return;
  bench_.settled = launch_.format.start_of(0, order_.now());
  shared_.settle();
}

void RaceChecker::on_arrive(const Actor& actor, SyncObject object) {
  if (launch_.shape.blocks > 1 && object.kind == SyncObject::Kind::mbarrier && actor.site->kind == AccessKind::mbarrier)
    lifetimes_.note_use(actor, object.id, AgentKind::read, actor.warp);
  barriers_.arrive(actor, object);
}

}  // namespace bankshot::checks
