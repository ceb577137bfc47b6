#pragma once

#include <array>
#include <cstdint>

#include "model/lanes.hpp"
#include "model/site.hpp"

namespace bankshot::values {

enum class Cause : std::uint8_t {
  // The value is undefined.
  unwritten_global,
  unwritten_shared,
  unset_register,
  unwritten_local,
  exited_lane,
  missing_lane,  // the block has no such thread
  unmasked_lane,
  // The value is not a finite number, or was divided by one that overflowed.
  not_a_number,
  given_nan,  // an operand was one already
  infinity,
  overflow,          // of a sum, or of a narrow type
  overflow_of_term,  // of a wide product. Its reciprocal is as good as 0, but that of its root is not
  divided_away,
};

// Where a suspect value arose. It travels with the value.
struct Mark {
  const Site* site = nullptr;
  Cause cause = Cause::unwritten_global;
  bool computed = false;      // more than copied since
  std::uint16_t thread = 0;   // within the cluster
  std::uint32_t detail = 0;   // the mask of a shuffle; the flow of arithmetic
  std::uint64_t address = 0;  // or the lane that a shuffle read, or how many operands arithmetic had
  std::array<double, 3> operands{};
  bool made_integer = false;       // it was a NaN when it was converted
  const Stack* callers = nullptr;  // of arithmetic in a function that is not inlined

  bool is_undefined() const { return cause < Cause::not_a_number; }
  int gravity() const { return is_undefined() ? (computed ? 2 : 1) : 0; }
};

// The marked bits of a register, or the marked bytes of an access.
struct MarkedLanes {
  LaneMask lanes = 0;
  PerLane<std::uint64_t> bits{};
  PerLane<Mark> marks{};

  std::uint64_t bits_of(int lane) const { return has_lane(lanes, lane) ? bits[lane] : 0; }

  // Of two marks in one lane the graver stays, or else the first.
  void add(int lane, std::uint64_t more, const Mark& mark) {
    if (more == 0) return;
    if (!has_lane(lanes, lane) || mark.gravity() > marks[lane].gravity()) marks[lane] = mark;
    bits[lane] = bits_of(lane) | more;
    lanes |= lane_bit(lane);
  }
};

constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// Sets of bytes have a bit for each, in words that stand for 32 aligned bytes. An aligned access lies within one.
inline constexpr std::uint32_t bytes_per_word = 32;

// Calls `visit(index, mask)` for the words that some bytes fall in.
template <typename Visit>
void for_each_word(std::uint64_t begin, std::uint64_t bytes, Visit visit) {
  const std::uint64_t end = begin + bytes;
  for (std::uint64_t start = begin - begin % bytes_per_word; start < end; start += bytes_per_word)
    visit(start / bytes_per_word,
          static_cast<std::uint32_t>(low_bits(end - start) & ~low_bits(begin > start ? begin - start : 0)));
}

}  // namespace bankshot::values
