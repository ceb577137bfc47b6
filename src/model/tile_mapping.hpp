#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/lanes.hpp"

// How a line of code maps rows and columns to the bytes of a tile, as far as its lanes' addresses show.
namespace bankshot {

// Flips `bits` bits of a byte offset, from bit `base` up, with those that are `shift` places higher; or, as a skew,
// adds those to them. With no bits it changes nothing.
struct ByteSwizzle {
  int bits = 0;
  int base = 0;
  int shift = 0;
  bool is_skew = false;
  std::uint32_t origin = 0;  // where its rows count from; less than its period

  // What TMA and wgmma call a swizzle of 32, 64 or 128 bytes; 0 for none.
  static ByteSwizzle of_hardware(std::uint32_t bytes);

  // The bytes after which it repeats.
  std::uint32_t period() const { return 1U << (base + shift + bits); }
  // Where the byte lies that would be at `offset` without it, and the other way round.
  std::uint32_t applied(std::uint32_t offset) const { return moved(offset, 1); }
  std::uint32_t undone(std::uint32_t offset) const { return moved(offset, -1); }
  std::uint32_t moved(std::uint32_t offset, int direction) const {
    const std::uint32_t mask = ((1U << bits) - 1) << base, within = offset - origin, row = within >> shift & mask;
    return origin + (is_skew ? (within & ~mask) | ((within + direction * row) & mask) : within ^ row);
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

// Without its swizzle, an access has the same stride for each bit of the lane number wherever it starts.
bool fits(std::span<const LaneOffsets> accesses, ByteSwizzle swizzle);

// The swizzles that fit, the likeliest first; or, if that will do, only no swizzle. Irregular accesses have none. The
// tile starts at 0 or at one of `starts`.
std::vector<ByteSwizzle> swizzles_behind(std::span<const LaneOffsets> accesses,
                                         std::span<const std::uint64_t> starts = {});

// The bytes from one row to the next: the least stride that leaves a gap. 0 if no stride does.
std::uint32_t pitch_behind(std::span<const LaneOffsets> accesses, ByteSwizzle swizzle);

}  // namespace bankshot
