#pragma once

#include <cstddef>
#include <optional>

#include "checks/races/history.hpp"
#include "checks/races/judge.hpp"

namespace bankshot::checks {

// What an access is checked with.
struct Bench {
  LaunchState& launch;
  const HappensBefore& order;
  Judge& judge;
  const std::byte* shared_memory = nullptr;
  Stamp origin = 0;   // of the cluster's stamps
  Stamp settled = 0;  // stamps less than this above `origin` are ordered before all that the cluster will do

  // The latest crowd that was found to be ordered before a whole block, so that its other warps need not look.
  struct {
    const void* stamps = nullptr;
    Stamp last = 0;
    int block = 0;
  } cleared_crowd{};
};

// One access, held against the history of its pieces and then added to it.
class Inspection {
 public:
  Inspection(Bench& bench, Shadow& shadow, const Role& role, Space space, const Actor& actor, Stamp stamp)
      : bench_(bench),
        shadow_(shadow),
        role_(role),
        actor_(actor),
        space_(space),
        stamp_(stamp),
        planes_(Shadow::planes_of(role.conflicts)),
        exacting_(role.site->async_proxy || role.site->read_only || (role.restricted != 0 && !role.writes)) {}

  // A store of the bytes that are there already does not race with the store that put them there.
  void compare_values(const MemoryAccess& access, const std::byte* values) {
    access_ = &access;
    values_ = values;
  }
  void take_as_unchanged() { unchanged_ = true; }
  LaneMask repeating() const { return repeating_; }

  void check(const Piece& piece) {
    const Stamp own = stamp_ | piece.lanes;
    const bool one_lane_a_byte = piece.bytes() > role_.site->width || first_lane_of(own) == last_lane_of(own);
    const Stamp program_order = one_lane_a_byte && !role_.lingers ? bench_.launch.format.thread_bits() | agreed_bit : 0;
    const auto harmless = [&](Stamp held, int shift) {
      return (!exacting_ && held - bench_.origin < bench_.settled) || held >> lane_field_bits == cleared_ ||
             (program_order != 0 && shift == piece.shift && ((held ^ own) & program_order) == 0);
    };
    for_each_held(
        shadow_, planes_, piece, harmless, [&](const Held& held) { examine(held, piece); },
        [&](std::vector<Stamp>& stamps, const Piece& where) { examine_crowd(stamps, where, piece); });
  }

  void record(const Piece& piece, bool agreed = false) {
    const Stamp own = stamp_ | piece.lanes;
    if (role_.access != AccessClass::write)
      return remember(bench_.launch, shadow_, role_, piece, own, true, [this](Stamp held) { return is_over(held); });
    Shadow::Cell* cell = shadow_.cell(shadow_.plane(AccessClass::write, piece), 0, piece);
    if (cell == nullptr) return;
    if (agreed || (cell->load(std::memory_order_relaxed) ^ own) >> lane_field_bits == 0) [[unlikely]]
      return record_again(*cell, piece, agreed);
    cell->store(own, std::memory_order_relaxed);
  }

 private:
  enum class Trouble : std::uint8_t { none, unordered, unproxied, promised, exchanged };

  bool is_over(Stamp held) const {
    if (held - bench_.origin < bench_.settled) return true;
    const LaunchState& launch = bench_.launch;
    const Stamp difference = held ^ stamp_;
    if (launch.format.cluster(difference) != 0 ? !launch.roles.publishes
        : launch.format.warp(difference) != 0  ? launch.roles.only_block_barriers && !launch.format.lingers(held)
                                               : (difference & launch.format.moment_bits()) == 0)
      return false;
    return bench_.order.precedes(launch.deed_of(held), actor_.warp, actor_.lanes);
  }

  void record_again(Shadow::Cell& cell, const Piece& piece, bool agreed);
  void examine(const Held& held, const Piece& piece);
  void examine_crowd(std::vector<Stamp>& stamps, const Piece& where, const Piece& piece);
  Trouble trouble_with(const Role& earlier, const Deed& deed, LaneMask lanes) const;
  bool is_proxied(const Deed& deed, LaneMask lanes) const;
  bool repeats(const Role& earlier, int lane, std::uint64_t address, std::uint64_t bytes) const;
  void report(Race race, Trouble trouble, const Deed& deed, const Held& held);

  Bench& bench_;
  Shadow& shadow_;
  const Role& role_;
  Actor actor_;
  Space space_;
  Stamp stamp_;
  std::uint64_t planes_;
  bool exacting_;  // it asks more of earlier accesses than that they are over

  const MemoryAccess* access_ = nullptr;
  const std::byte* values_ = nullptr;
  bool unchanged_ = false;
  LaneMask repeating_ = 0;
  Stamp cleared_ = 0;  // an access that needs no further look, without its lanes
};

// Whether two values that a site stores count as the same.
bool are_same_value(const Site& site, const std::byte* one, const std::byte* other, std::size_t bytes);

}  // namespace bankshot::checks
