#include "checks/races/global_history.hpp"

#include <algorithm>

namespace bankshot::checks {
namespace {

constexpr std::size_t most_private_runs = 1 << 14;

}  // namespace

GlobalHistory::GlobalHistory(Bench& bench)
    : bench_(bench),
      slots_(bench.launch.roles.slots),
      sites_(slots_),
      open_runs_(std::size_t{slots_} * bench.launch.warps()) {}

void GlobalHistory::start_visit(SiteState& site, Region region) {
  WatchedAllocation* allocation = &bench_.launch.allocations[region];
  const std::optional<std::vector<Region>>& written = bench_.launch.written;
  const bool is_input = written && std::ranges::count(*written, region.begin, &Region::begin) == 0;
  site.region = region;
  site.visit = &visits_.try_emplace(allocation, Visit{allocation, is_input}).first->second;
}

void GlobalHistory::start_run(Visit& visit, const Role& role, const MemoryAccess& access, Stamp stamp) {
  std::uint32_t& open = open_runs_[access.warp * slots_ + role.slot];
  const LanePattern* pattern = &access.pattern;
  if (!pattern->lasting) {
    if (bench_.launch.room_for_runs < 0) return forget(visit, access);
    const LanePattern*& kept = sites_[role.slot].kept;
    if (kept == nullptr || kept->lanes != pattern->lanes || kept->offsets != pattern->offsets)
      kept = &kept_patterns_.emplace_back(*pattern);
    else if (open < visit.runs.size() && visit.runs[open].pattern == kept &&
             visit.runs[open].extend(access.base, stamp))
      return;
    pattern = kept;
  }
  open = static_cast<std::uint32_t>(visit.runs.size());
  add_run(visit, {pattern, access.base, stamp});
}

// A copy of its pattern would take memory that is never given back.
void GlobalHistory::forget(const Visit& visit, const MemoryAccess& access) {
  WatchedAllocation& allocation = *visit.allocation;
  const std::uint64_t zones = allocation.zones.of(access.begin(), access.end());
  if ((zones & ~allocation.forgotten_zones) == 0) return;
  const std::scoped_lock lock(allocation.mutex);
  allocation.forgotten_zones |= zones;
  if ((zones & allocation.watched) != 0) bench_.launch.lost_history = true;
}

Shadow* GlobalHistory::prepare_read(const Role& role, Region allocation, const Extent& row, Stamp stamp) {
  Visit& visit = visit_of(role, allocation);
  if (is_watched(*visit.allocation, row.begin, row.begin + row.bytes)) return &*visit.allocation->shadow;
  ReadRun* last = visit.runs.empty() ? nullptr : &visit.runs.back();
  if (last == nullptr || last->stamp != stamp || last->row_bytes != row.bytes || !last->extend(row.begin, stamp))
    add_run(visit, {.base = row.begin, .stamp = stamp, .row_bytes = row.bytes});
  return nullptr;
}

void GlobalHistory::add_run(Visit& visit, const ReadRun& run) {
  if (visit.runs.empty() && std::ranges::find(holding_.rbegin(), holding_.rend(), &visit) == holding_.rend())
    holding_.push_back(&visit);
  visit.runs.push_back(run);
  if (visit.runs.size() == most_private_runs) hand_over(visit, 0);
}

void GlobalHistory::hand_over_all() {
  for (Visit* visit : holding_)
    if (!visit->runs.empty()) hand_over(*visit, 0);
  holding_.clear();
}

void GlobalHistory::finish() {
  for (Visit* visit : holding_)
    if (visit->allocation->watched != 0) hand_over(*visit, 0);
}

void GlobalHistory::hand_over(Visit& visit, std::uint64_t zones_to_watch) {
  WatchedAllocation& allocation = *visit.allocation;
  const std::scoped_lock lock(allocation.mutex);
  watch(allocation, zones_to_watch);
  visit.writable = allocation.watched;
  std::int64_t bytes = 0;
  for (const ReadRun& run : visit.runs) {
    const std::uint64_t zones = run.zones(allocation.zones);
    if (run.pattern != nullptr && !run.pattern->lasting && run.count <= 2) bytes += sizeof(LanePattern);
    if ((zones & visit.writable) != 0) {
      replay(*allocation.shadow, run, true);
    } else if (bench_.launch.room_for_runs < 0) {
      allocation.forgotten_zones |= zones;
    } else {
      allocation.listed.push_back(run);
      allocation.listed_zones |= zones;
      bytes += sizeof(ReadRun);
    }
  }
  visit.runs.clear();
  bench_.launch.room_for_runs -= bytes;
}

void GlobalHistory::watch(WatchedAllocation& allocation, std::uint64_t zones) {
  if ((zones & ~allocation.watched) == 0) return;
  if (!allocation.shadow) allocation.shadow.emplace(allocation.region, &bench_.launch.room_for_shadows);
  allocation.watched |= zones;
  if ((zones & allocation.forgotten_zones) != 0) bench_.launch.lost_history = true;
  if ((zones & allocation.listed_zones) == 0) return;
  allocation.listed_zones &= ~zones;
  std::erase_if(allocation.listed, [&](const ReadRun& run) {
    const bool concerned = (run.zones(allocation.zones) & zones) != 0;
    if (concerned) replay(*allocation.shadow, run, false);
    return concerned;
  });
}

void GlobalHistory::replay(Shadow& shadow, const ReadRun& run, bool may_be_overwritten) {
  LaunchState& launch = bench_.launch;
  const Role& role = launch.role_of(run.stamp);
  const std::uint64_t planes = may_be_overwritten ? Shadow::planes_of(role.conflicts) : 0;
  run.replay([&](const Piece& piece, Stamp stamp) {
    const auto is_own = [&](Stamp held, int /*shift*/) { return launch.format.cluster(held ^ stamp) == 0; };
    for_each_held(
        shadow, planes, piece, is_own, [&](const Held& held) { report_overwritten(piece, stamp | piece.lanes, held); },
        [](const std::vector<Stamp>&, const Piece&) {});
    remember(launch, shadow, role, piece, stamp | piece.lanes, false, [](Stamp) { return false; });
  });
}

void GlobalHistory::report_overwritten(const Piece& piece, Stamp read, const Held& write) {
  const LaunchState& launch = bench_.launch;
  const std::uint64_t address = std::max(piece.address, write.piece.address);
  const auto party_of = [&](Stamp stamp, const Piece& own) {
    const Role& role = launch.role_of(stamp);
    return Party{&role, launch.format.cluster(stamp), launch.format.warp(stamp),
                 role.agent == AgentKind::mbarrier ? 0 : first_lane(lanes_at(role, stamp, own, address))};
  };
  bench_.judge.weigh_overwritten({party_of(read, piece), party_of(write.stamp, write.piece), Space::global, address});
}

}  // namespace bankshot::checks
