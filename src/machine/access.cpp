#include "machine/access.hpp"

#include <algorithm>

#include "machine/cluster.hpp"
#include "machine/fault.hpp"
#include "machine/follower.hpp"

namespace bankshot::machine {
namespace {

struct Place {
  std::byte* pointer;
  Region region;
};

// `address` is in `space`, which is not generic.
Place check(Warp& warp, const Site& site, int lane, Space space, std::uint64_t address, std::uint64_t bytes,
            std::uint64_t alignment) {
  Place place{};
  std::uint64_t offset = address;
  if (space == Space::shared) {
    const int rank = rank_of(static_cast<std::uint32_t>(address), warp.block().rank());
    offset = address & shared_offset_mask;
    const bool in_cluster = address < window_bytes && rank < warp.cluster().shape().blocks &&
                            (offset == address || warp.cluster().shape().blocks > 1);
    if (in_cluster) place = {warp.cluster().shared_memory(rank) + offset, warp.grid().shared_array_at(offset)};
  } else if (space == Space::local) {
    place = {warp.local_memory(lane, static_cast<std::uint32_t>(address)), warp.stack()};
  } else {
    place = {reinterpret_cast<std::byte*>(address), warp.worker().patterns().region_at(warp, site, space, address)};
  }
  if (place.region.bytes == 0 || !place.region.holds(offset, bytes))
    fail_out_of_bounds(warp, site, lane, space, address, bytes);
  if (address % alignment != 0) fail_misaligned(warp, site, lane, space, address, alignment);
  return place;
}

// A GPU keeps 32 bits of a shared or local address, whatever the width of its register.
std::uint64_t significant_bits(Space space) {
  return space == Space::shared || space == Space::local ? window_bytes - 1 : ~std::uint64_t{0};
}

// The slow way, for lanes in several arrays, blocks or spaces, and for those that fault.
Located locate_each(Warp& warp, const Site& site, const PerLane<std::uint64_t>& addresses, LaneMask lanes) {
  Located located;
  std::array<WarpAccess, 3> accesses{{{.space = Space::global}, {.space = Space::shared}, {.space = Space::local}}};
  for (const int lane : each_lane(lanes)) {
    const Space space = site.space == Space::generic ? space_of(addresses[lane]) : site.space;
    const std::uint64_t address = addresses[lane] & significant_bits(space);
    const Place place = check(warp, site, lane, space, address, site.width, site.width);
    located.at[lane] = place.pointer;

    auto* access = std::ranges::find(accesses, space, &WarpAccess::space);
    if (access == accesses.end()) continue;
    if (access->lanes == 0) access->region = place.region;
    access->lanes |= lane_bit(lane);
    access->address[lane] = space == Space::shared ? address & shared_offset_mask : address;
    access->remote |= access->address[lane] != address;
  }
  located.global_lanes = accesses[0].lanes;
  located.shared_lanes = accesses[1].lanes;

  for (WarpAccess& access : accesses) {
    if (access.lanes == 0) continue;
    access.site = &site;
    access.block = warp.block().work().block;
    access.warp = warp.index();
    if (warp.traced()) warp.worker().observer().on_traced_access(access);
    warp.worker().observer().on_access(access, 1);
  }
  return located;
}

Located locate_together(Warp& warp, const Pattern& pattern, std::uint64_t base) {
  Located located;
  located.pattern = &pattern;
  located.base = base;
  if (pattern.space == Space::local) {
    for (int lane = 0; lane < warp_size; ++lane)
      located.at[lane] = warp.local_memory(lane, base + pattern.offsets[lane]);
    return located;
  }
  const bool shared = pattern.space == Space::shared;
  std::byte* origin = shared ? warp.shared_memory() + base : reinterpret_cast<std::byte*>(base);
  for (int lane = 0; lane < warp_size; ++lane) located.at[lane] = origin + pattern.offsets[lane];
  (shared ? located.shared_lanes : located.global_lanes) = pattern.lanes;
  return located;
}

// Calls `tell(access)` for those of `lanes` that are in the cluster's shared memory, or in one allocation with the
// first and near it. Returns them.
LaneMask tell_of_group(Warp& warp, const Site& site, const Located& located, Space space, LaneMask lanes, auto tell) {
  const auto address_of = [&](int lane) {
    return space == Space::shared ? warp.cluster().shared_offset(located.at[lane])
                                  : reinterpret_cast<std::uint64_t>(located.at[lane]);
  };
  constexpr std::uint64_t reach = 1 << 29;
  const std::uint64_t base = address_of(first_lane(lanes));
  LanePattern pattern{.site = &site, .space = space};
  if (space == Space::global) pattern.region = warp.worker().patterns().region_at(warp, site, space, base);
  std::int32_t high = 0;
  for (const int lane : each_lane(lanes)) {
    const std::uint64_t address = address_of(lane);
    const bool near = pattern.region.holds(address, 1) && address - base + reach < 2 * reach;
    if (space == Space::global && !near && address != base) continue;
    pattern.lanes |= lane_bit(lane);
    pattern.offsets[lane] = static_cast<std::int32_t>(address - base);
    pattern.low = std::min(pattern.low, pattern.offsets[lane]);
    high = std::max(high, pattern.offsets[lane]);
  }
  pattern.span = high - pattern.low + site.width;
  tell(MemoryAccess{pattern, base, warp.index_in_cluster()});
  return pattern.lanes;
}

template <auto Method>
void tell_of(Warp& warp, const Site& site, const Located& located, const auto&... more) {
  for (const Space space : {Space::shared, Space::global}) {
    LaneMask rest = space == Space::shared ? located.shared_lanes : located.global_lanes;
    const Event event = access_event(space, writes(site.kind));
    if (rest == 0 || site.space == Space::constant || site.space == Space::param || !warp.audience().needs(event))
      continue;
    const auto tell = [&](const MemoryAccess& access) { warp.audience().tell<Method>(event, access, more...); };
    if (located.pattern != nullptr) return tell(memory_access(warp, *located.pattern, located.base));
    while (rest != 0) rest &= ~tell_of_group(warp, site, located, space, rest, tell);
  }
}

}  // namespace

PerLane<std::uint64_t> addresses_of(const Warp& warp, const Operand& base, std::int64_t offset) {
  PerLane<std::uint64_t> addresses;
  if (base.lane_bytes == 8) {
    const auto& row = warp.row<std::uint64_t>(base);
    for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = row[lane] + offset;
  } else {
    const auto& row = warp.row<std::uint32_t>(base);
    for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = row[lane] + static_cast<std::uint32_t>(offset);
  }
  return addresses;
}

Located locate(Warp& warp, const Site& site, const PerLane<std::uint64_t>& addresses, LaneMask lanes) {
  const std::uint64_t first = addresses[first_lane(lanes)];
  const Space space = site.space == Space::generic ? space_of(first) : site.space;
  const std::uint64_t window = site.space == Space::generic ? window_of(space) : 0;
  const std::uint64_t base = pattern_base(first - window);

  PatternCache& patterns = warp.worker().patterns();
  // Stacks differ in depth, so being within the one that a pattern was made in does not put an access in bounds.
  const Pattern& predicted = patterns.predicted(site);
  const bool foreseen = !warp.traced() && (space != Space::local || predicted.region.bytes == warp.stack().bytes) &&
                        predicted.matches(addresses, 0 - window - base);
  const Pattern* pattern = foreseen ? patterns.count_predicted(site, space, base, lanes) : nullptr;
  if (pattern == nullptr) {
    PerLane<std::uint64_t> within;
    for (int lane = 0; lane < warp_size; ++lane) within[lane] = addresses[lane] - window;
    pattern = patterns.count(warp, site, space, within, lanes);
  }
  const Located located =
      pattern != nullptr ? locate_together(warp, *pattern, base) : locate_each(warp, site, addresses, lanes);
  warp.block().work().touched_global |= located.global_lanes != 0;
  const LaneMask elsewhere = lanes & ~located.global_lanes & ~located.shared_lanes;
  if (elsewhere != 0 && (site.space == Space::local || site.space == Space::generic) && warp.follower != nullptr)
    warp.follower->on_local_access(warp, site, elsewhere, addresses);
  if ((site.space == Space::constant || site.space == Space::param) && warp.follower != nullptr)
    warp.follower->on_constant_read(warp, site, lanes, addresses);
  return located;
}

void note_read(Warp& warp, const Site& site, const Located& located) {
  tell_of<&SyncObserver::on_read>(warp, site, located);
}

void note_writing(Warp& warp, const Site& site, const Located& located, const void* values) {
  tell_of<&SyncObserver::on_writing>(warp, site, located, static_cast<const std::byte*>(values));
}

void note_written(Warp& warp, const Site& site, const Located& located) {
  tell_of<&SyncObserver::on_write>(warp, site, located);
}

std::byte* locate_range(Warp& warp, const Site& site, int lane, Space space, std::uint64_t address, std::uint64_t bytes,
                        std::uint64_t alignment) {
  if (space == Space::generic) space = space_of(address);
  address &= significant_bits(space);
  return check(warp, site, lane, space, address, bytes, alignment).pointer;
}

}  // namespace bankshot::machine
