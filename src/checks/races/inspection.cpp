#include "checks/races/inspection.hpp"

#include <cmath>
#include <cstring>

namespace bankshot::checks {
namespace {

template <typename T>
T read_as(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

// Sums of the same terms in another order. Where the terms cancel, only the absolute difference is small.
template <typename Float>
bool differ_by_rounding(Float one, Float other) {
  const Float difference = std::abs(one - other);
  const bool are_numbers = std::fpclassify(one) != FP_SUBNORMAL && std::fpclassify(other) != FP_SUBNORMAL;
  return are_numbers && (difference <= std::abs(one) / 128 || difference <= Float{1} / 65536);
}

}  // namespace

bool are_same_value(const Site& site, const std::byte* one, const std::byte* other, std::size_t bytes) {
  if (std::memcmp(one, other, bytes) == 0) return true;
  if (!site.use.reduced) return false;
  if (bytes == 2) return std::abs(read_as<std::int16_t>(one) - read_as<std::int16_t>(other)) <= 4;
  if (bytes == 8 && differ_by_rounding(read_as<double>(one), read_as<double>(other))) return true;
  for (std::size_t byte = 0; byte + 4 <= bytes; byte += 4)
    if (!differ_by_rounding(read_as<float>(one + byte), read_as<float>(other + byte))) return false;
  return bytes >= 4;
}

// The piece's lanes agree with another store, or the same warp has just stored there from this site.
void Inspection::record_again(Shadow::Cell& cell, const Piece& piece, bool agreed) {
  const Stamp own = stamp_ | piece.lanes, held = cell.load(std::memory_order_relaxed);
  agreed |= held != own;
  if (std::atomic<bool>& noted = bench_.launch.agreed_lines[role_.site->route]; agreed && !noted) noted = true;
  cell.store(own | (agreed ? agreed_bit : 0), std::memory_order_relaxed);
}

// The clocks do not say which memory a proxy fence was for, nor what fences another cluster has made.
bool Inspection::is_proxied(const Deed& deed, LaneMask lanes) const {
  const Roles& roles = bench_.launch.roles;
  if (!(space_ == Space::shared ? roles.fences_shared_proxy : roles.fences_global_proxy)) return false;
  return deed.cluster != bench_.order.cluster() ||
         bench_.order.precedes_fenced(deed, Fenced::proxy, actor_.warp, lanes);
}

Inspection::Trouble Inspection::trouble_with(const Role& earlier, const Deed& deed, LaneMask lanes) const {
  if (!bench_.order.precedes(deed, actor_.warp, lanes)) return Trouble::unordered;
  if (earlier.site->read_only || role_.site->read_only) return Trouble::promised;
  if (earlier.writes && !role_.writes && (earlier.restricted & role_.restricted) != 0) {
    const bool own = deed.cluster == bench_.order.cluster() && deed.doer == actor_.warp && deed.lanes == lanes;
    if (!own || !std::has_single_bit(lanes)) return Trouble::exchanged;
  }
  const bool crosses_proxies = role_.site->async_proxy && !earlier.site->async_proxy;
  // A load from global memory has long returned by the time that a copy of anything computed gets there.
  const bool matters = earlier.writes || space_ == Space::shared;
  return crosses_proxies && matters && !is_proxied(deed, lanes) ? Trouble::unproxied : Trouble::none;
}

bool Inspection::repeats(const Role& earlier, int lane, std::uint64_t address, std::uint64_t bytes) const {
  if (!earlier.writes || earlier.site->kind == AccessKind::atomic) return false;
  if (values_ == nullptr) return unchanged_;
  const std::byte* memory =
      space_ == Space::shared ? bench_.shared_memory + address : reinterpret_cast<const std::byte*>(address);
  const std::uint64_t start = access_->address(lane);
  const auto stores_it = [&](int one) {
    return std::memcmp(memory, values_ + one * role_.site->width + (address - start), bytes) == 0;
  };
  if (stores_it(lane)) return true;
  // Each lane's sum is rounded in its own way, and the one that stayed is that of some lane.
  for (const int other : each_lane(role_.site->use.reduced ? actor_.lanes : 0))
    if (access_->address(other) == start && stores_it(other)) return true;
  return false;
}

void Inspection::examine(const Held& held, const Piece& piece) {
  const LaunchState& launch = bench_.launch;
  const Role& earlier = launch.role_of(held.stamp);
  const bool agreed = (held.stamp & agreed_bit) != 0 && earlier.writes;
  Deed deed = launch.deed_of(held.stamp);
  Race race{.earlier = {&earlier, deed.cluster, launch.format.warp(held.stamp), 0, deed.time},
            .later = {&role_, bench_.order.cluster(), actor_.warp, 0, bench_.order.now()},
            .space = space_};
  if ((bench_.judge.are_morally_strong(race) && !Judge::collects_atomic(race)) ||
      (!(agreed && role_.writes) && trouble_with(earlier, deed, actor_.lanes) == Trouble::none)) {
    cleared_ = held.stamp >> lane_field_bits;
    return;
  }

  const std::uint64_t begin = std::max(piece.address, held.piece.address);
  const std::uint64_t end = begin + std::min(piece.bytes(), held.piece.bytes());
  std::uint64_t step = end - begin;
  if (is_spread(earlier, held.piece)) step = std::min<std::uint64_t>(step, earlier.site->width);
  if (is_spread(role_, piece)) step = std::min<std::uint64_t>(step, role_.site->width);
  const bool by_mbarrier = deed.kind == AgentKind::mbarrier;
  for (race.address = begin; race.address < end; race.address += step) {
    const LaneMask later_lanes =
        role_.agent == AgentKind::mbarrier ? actor_.lanes : lanes_at(role_, piece.lanes, piece, race.address);
    for (const int lane : each_lane(later_lanes)) {
      // Those who read an agreed value have been checked against its first store.
      if (!earlier.writes && has_lane(repeating_, lane)) continue;
      for (const int other : each_lane(by_mbarrier ? 1 : lanes_at(earlier, held.stamp, held.piece, race.address))) {
        deed.lanes = by_mbarrier ? all_lanes : lane_bit(other);
        const Trouble trouble = trouble_with(earlier, deed, lane_bit(lane));
        if ((trouble == Trouble::unordered || agreed) && repeats(earlier, lane, race.address, step)) {
          repeating_ |= lane_bit(lane);
          if (std::atomic<bool>& noted = bench_.launch.agreed_lines[earlier.site->route]; !noted) noted = true;
          if (!agreed && held.cell != nullptr) held.cell->fetch_or(agreed_bit, std::memory_order_relaxed);
        } else if (trouble != Trouble::none) {
          race.earlier.lane = other;
          race.later.lane = lane;
          report(race, trouble, deed, held);
          if (!agreed || trouble != Trouble::unordered) return;
        }
      }
    }
  }
}

void Inspection::report(Race race, Trouble trouble, const Deed& deed, const Held& held) {
  if (trouble == Trouble::unordered) return bench_.judge.weigh_unordered(race, deed, (held.stamp & agreed_bit) != 0);
  const Role& earlier = *race.earlier.role;
  if (trouble == Trouble::exchanged)
    race.cause = Cause::restricted;
  else if (trouble == Trouble::promised)
    race.cause = earlier.writes ? Cause::read_only_path : Cause::read_only_then_written;
  else
    race.cause = earlier.agent == AgentKind::write ? Cause::no_proxy_fence : Cause::no_proxy_fence_tolerated;
  bench_.judge.add(race);
  if (bench_.order.precedes(bench_.launch.deed_of(held.stamp), actor_.warp, actor_.lanes))
    cleared_ = held.stamp >> lane_field_bits;
}

void Inspection::examine_crowd(std::vector<Stamp>& stamps, const Piece& where, const Piece& piece) {
  const int block = bench_.order.block_of(actor_.warp);
  auto& cleared = bench_.cleared_crowd;
  if (cleared.stamps != &stamps || cleared.last != stamps.back() || cleared.block != block || exacting_) {
    bool known_to_block = true;
    for (const Stamp stamp : stamps) {
      examine({stamp, where}, piece);
      known_to_block = known_to_block && bench_.order.is_known_to_block(bench_.launch.deed_of(stamp), block);
    }
    if (known_to_block) cleared = {&stamps, stamps.back(), block};
  }
  // Whatever races with them from now on races with this write too.
  if (role_.access == AccessClass::write && piece.shift >= where.shift) stamps.clear();
}

}  // namespace bankshot::checks
