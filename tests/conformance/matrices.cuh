#pragma once

#include <algorithm>
#include <array>

#include "words.cuh"

// Operands for tensor cores: a batch of registers, or a piece of shared memory, for each flavour of numbers.
namespace conformance {

struct Format {
  int width;
  int exponent_bits;  // 0 for integers
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

// A tf32 has stray bits in its low end, which must be ignored.
constexpr Format f16{16, 5}, bf16{16, 8}, f32{32, 8}, tf32{32, 8}, f64{64, 11}, e4m3{8, 4}, e5m2{8, 5}, integers{32, 0};

enum class Flavour : std::uint8_t {
  exact,      // no product or sum is rounded
  similar,    // exponents near 0
  spread,     // small products fall off the end of large ones
  large_sum,  // and off the end of C
  subnormal,  // A is at the bottom of its range
  underflow,  // so are the sums
  vanishing,  // the products are below that
  overflow,   // the sums are at the top of theirs
  carrying,   // all bits set, and all positive
  zeros,      // of either sign
  few,        // most are zero
  special,    // some are infinities and NaNs
  any_bits,
};
constexpr int flavours = static_cast<int>(Flavour::any_bits) + 1;

enum class Role : std::uint8_t { a, b, c };

inline std::uint64_t draw_float(std::mt19937_64& random, Flavour flavour, Role role, Format format, Format sum) {
  const int digits = format.width - 1 - format.exponent_bits, top = (1 << format.exponent_bits) - 1;
  const std::uint64_t all_digits = (std::uint64_t{1} << digits) - 1, bits = random(), dice = random();
  const auto number = [&](int centre, int spread, std::uint64_t mantissa) {
    const int exponent =
        std::clamp(format.bias() + centre + static_cast<int>(dice % (2 * spread + 1)) - spread, 0, top - 1);
    return std::uint64_t{1} * exponent << digits | (mantissa & all_digits);
  };
  const std::uint64_t sign = bits >> 63 << (format.width - 1), chance = dice >> 32;
  const bool is_c = role == Role::c;
  const int share = is_c ? 1 : 2;
  switch (flavour) {
    case Flavour::exact: return sign | number(0, 1, bits << (digits - 1));
    case Flavour::similar: return sign | number(0, 2, bits);
    case Flavour::spread: return sign | number(-2, 7, bits);
    case Flavour::large_sum: return sign | number(is_c ? 9 : -1, is_c ? 5 : 3, bits);
    case Flavour::subnormal:
      return role == Role::b
                 ? sign | number(0, 3, bits)
                 : sign | number(-format.bias(), 1, (bits & all_digits) >> chance % digits) * (is_c ? chance % 2 : 1);
    case Flavour::underflow: return sign | number(-(sum.bias() + 3) / share, 3, bits) * (is_c ? chance % 2 : 1);
    case Flavour::vanishing: return is_c ? sign : sign | number(-(sum.bias() + sum.width / 2) / 2, 4, bits);
    case Flavour::overflow: return sign | number((sum.bias() - 2) / share, 1, bits);
    case Flavour::carrying: return number(0, 0, all_digits);
    case Flavour::zeros:
      return role == Role::b ? number(0, 2, bits) : chance % 16 == 0 ? 0 : std::uint64_t{1} << (format.width - 1);
    case Flavour::few: return chance % 4 == 0 ? sign | number(0, 6, bits) : sign;
    case Flavour::special:
      if (chance % 64 < 2)
        return sign | std::uint64_t{1} * top << digits | (chance % 256 < 192 ? 0 : all_digits - bits % 2);
      return chance % 8 == 2 ? sign : sign | number(0, 2, bits);
    default: return bits >> (64 - format.width);
  }
}

// Appends `count` words.
inline void draw(Words& words, int count, Flavour flavour, Role role, Format format, Format sum) {
  std::mt19937_64 random(words.size());
  for (int index = 0; index < count; index += 2) {
    std::uint64_t pair = 0;
    for (int shift = 0; shift < 64; shift += format.width) {
      if (format.exponent_bits != 0)
        pair |= draw_float(random, flavour, role, format, sum) << shift;
      else if (flavour == Flavour::overflow && role == Role::c)
        pair |= (0x7fff'fe00 + random() % 0x400) << shift;
      else
        pair |= random() >> 32 << shift;
    }
    words.insert(words.end(), {static_cast<Word>(pair), static_cast<Word>(pair >> 32)});
  }
}

// For each group of four, the positions of two. Wide elements take both halves of a word.
inline void draw_metadata(Words& words, int count, Format format) {
  constexpr std::array<Word, 6> pairs{0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101};
  std::mt19937 random(words.size());
  for (int index = 0; index < count; ++index) {
    words.push_back(0);
    for (int shift = 0; shift < 32; shift += 4)
      words.back() |= pairs[random() % (format.width == 32 && format.exponent_bits != 0 ? 2 : 6)] << shift;
  }
}

}  // namespace conformance
