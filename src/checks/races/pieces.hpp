#pragma once

#include <algorithm>
#include <bit>

#include "checks/races/shadow.hpp"

// Cuts accesses into as few pieces as their shape allows.
namespace bankshot::checks {

inline bool is_spread(const Role& role, const Piece& piece) {
  return role.site->width != 0 && piece.bytes() > role.site->width;
}

// The lanes of a stamp that touched a byte of its piece.
inline LaneMask lanes_at(const Role& role, Stamp stamp, const Piece& piece, std::uint64_t address) {
  const int first = first_lane_of(stamp), last = last_lane_of(stamp);
  if (is_spread(role, piece)) return lane_bit(first + static_cast<int>((address - piece.address) / role.site->width));
  const bool all_between = role.tells_lanes_apart && (stamp & agreed_bit) != 0;
  return all_between ? lanes_below(last + 1) & ~lanes_below(first) : lane_bit(first) | lane_bit(last);
}

// The field for lanes that are all at one address.
inline Stamp broadcast_field(const Site& site, LaneMask lanes) {
  const bool unbroken = (((lanes | (lanes - 1)) + 1) & lanes) == 0;
  return lanes_field(lanes) | (unbroken && site.kind == AccessKind::load ? agreed_bit : 0);
}

// The largest aligned piece that starts a range.
inline int first_shift(std::uint64_t begin, std::uint64_t bytes) {
  return std::min<int>(std::countr_zero(begin | 1U << Shadow::largest_shift), std::bit_width(bytes) - 1);
}

void for_each_piece(const Extent& range, Stamp lanes, auto visit) {
  for (std::uint64_t begin = range.begin, end = begin + range.bytes; begin < end;) {
    const int shift = first_shift(begin, end - begin);
    visit(Piece{begin, shift, lanes});
    begin += std::uint64_t{1} << shift;
  }
}

void for_each_piece(const LanePattern& pattern, std::uint64_t base, auto visit) {
  constexpr int half = warp_size / 2;
  const int width_shift = std::countr_zero(pattern.site->width);

  // Planes for pieces of 2 or 4 lanes would cost more memory than they save.
  const auto run = [&](int lane, int end) {
    while (lane < end) {
      const std::uint64_t begin = base + pattern.offsets[lane];
      int shift = first_shift(begin, static_cast<std::uint64_t>(end - lane) << width_shift);
      if (shift < width_shift + 3) shift = width_shift;
      const int lanes = 1 << (shift - width_shift);
      visit(Piece{begin, shift, lane_field(lane, lane + lanes - 1)});
      lane += lanes;
    }
  };

  using enum LanePattern::Shape;
  if (pattern.shape == consecutive) {
    run(0, warp_size);
  } else if (pattern.shape == half_runs) {
    run(0, half);
    run(half, warp_size);
  } else if (pattern.shape == uniform) {
    visit(Piece{base + pattern.low, width_shift, broadcast_field(*pattern.site, pattern.lanes)});
  } else if (pattern.shape == half_points) {
    for (const int lane : {0, half})
      visit(
          Piece{base + pattern.offsets[lane], width_shift, broadcast_field(*pattern.site, lanes_below(half) << lane)});
  } else {
    for (const int lane : each_lane(pattern.lanes))
      visit(Piece{base + pattern.offsets[lane], width_shift, lane_field(lane, lane)});
  }
}

}  // namespace bankshot::checks
