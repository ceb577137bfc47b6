#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/lanes.hpp"

// How a line of code maps rows and columns to the bytes of a tile, as far as its lanes' addresses show.
namespace bankshot {

// Flips `bits` bits of a byte offset, from bit `base` up, with those that are `shift` places higher. With no bits it
// changes nothing. It is its own inverse.
struct ByteSwizzle {
  int bits = 0;
  int base = 0;
  int shift = 0;

  // What TMA and wgmma call a swizzle of 32, 64 or 128 bytes; 0 for none.
  static ByteSwizzle of_hardware(std::uint32_t bytes);

  constexpr std::uint32_t operator()(std::uint32_t offset) const {
    return offset ^ (offset >> shift & ((1U << bits) - 1) << base);
  }
  // "16-byte chunk ^ (128-byte row % 8)"
  std::string text() const;
  bool operator==(const ByteSwizzle&) const = default;
};

// One access of a warp, in bytes from the start of a tile.
struct LaneOffsets {
  LaneMask lanes = 0;
  std::uint32_t width = 0;
  PerLane<std::uint32_t> at{};
};

// Without its swizzle, an access has the same stride for each bit of the lane number wherever it starts. These are the
// swizzles of which that is true, the likeliest first, and no swizzle before all others. Irregular accesses have none.
std::vector<ByteSwizzle> swizzles_behind(std::span<const LaneOffsets> accesses);

// The bytes from one row to the next: the least stride that leaves a gap. 0 if no stride does.
std::uint32_t pitch_behind(std::span<const LaneOffsets> accesses, ByteSwizzle swizzle);

}  // namespace bankshot
