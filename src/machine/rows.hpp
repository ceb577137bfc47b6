#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "model/lanes.hpp"

namespace bankshot::machine {

// What a lane of a register holds for a value of type T.
template <typename T>
using Lane = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <typename T>
using Row = PerLane<Lane<T>>;

// Narrow integers are extended by their sign when they go into a lane, and cut when they come out.
template <typename T>
constexpr Lane<T> to_lane(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<Lane<T>>(value);
  else
    return static_cast<Lane<T>>(value);  // NOLINT(bugprone-signed-char-misuse): extending the sign is the point
}

template <typename T>
constexpr T from_lane(Lane<T> bits) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<T>(bits);
  else
    return static_cast<T>(bits);
}

// Testing a mask against this table vectorises on any CPU; shifting it by the lane does not.
alignas(64) inline constexpr PerLane<LaneMask> lane_bits = [] {
  PerLane<LaneMask> bits{};
  for (int lane = 0; lane < warp_size; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

// All ones in the lanes of the mask, and zero in the others.
template <typename Bits>
constexpr Bits select_lane(LaneMask lanes, int lane) {
  return (lanes & lane_bits[lane]) != 0 ? ~Bits{0} : Bits{0};
}

// Before a loop over the lanes: GCC cannot know that rows never overlap in part.
#ifdef __clang__
#define BANKSHOT_LANE_LOOP
#else
#define BANKSHOT_LANE_LOOP _Pragma("GCC ivdep")
#endif

}  // namespace bankshot::machine
