#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace bankshot {

inline constexpr int warp_size = 32;

// Bit l stands for lane l.
using LaneMask = std::uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

template <typename T>
using PerLane = std::array<T, warp_size>;

constexpr LaneMask lane_bit(int lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, int lane) { return (lanes >> lane & 1) != 0; }
constexpr int first_lane(LaneMask lanes) { return std::countr_zero(lanes); }
constexpr LaneMask lanes_below(int count) { return count >= warp_size ? all_lanes : lane_bit(count) - 1; }

// The lanes of a mask in rising order: `for (int lane : each_lane(mask))`.
class LaneRange {
 public:
  constexpr explicit LaneRange(LaneMask lanes) : rest_(lanes) {}
  constexpr LaneRange begin() const { return *this; }
  static constexpr LaneRange end() { return LaneRange(0); }
  constexpr int operator*() const { return first_lane(rest_); }
  constexpr void operator++() { rest_ &= rest_ - 1; }
  constexpr bool operator==(const LaneRange&) const = default;

 private:
  LaneMask rest_;
};

constexpr LaneRange each_lane(LaneMask lanes) { return LaneRange(lanes); }

}  // namespace bankshot
