#pragma once

#include <array>
#include <cstdint>
#include <random>

// The values that instruction forms are tried on. Each kind has 32 edge values and a way to draw random ones. Only
// integer arithmetic and the raw output of mt19937_64 are used, so every host makes the same tables.
namespace conformance {

using Bits = std::uint64_t;
using Random = std::mt19937_64;

constexpr int edge_count = 32;
constexpr int drawn = -1;  // in place of the index of an edge value

constexpr Bits low_bits(int count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

// Half of them end in a long run of zeros or ones, which is where rounding has ties and additions carry.
inline Bits draw_digits(Random& random, int width) {
  const Bits digits = random();
  if (random() % 2 == 0) return digits & low_bits(width);
  const Bits cut = digits & ~low_bits(static_cast<int>(random() % (width + 1)));
  return (cut + random() % 3 - 1) & low_bits(width);
}

template <int Width>
Bits integer(Random& random, int edge) {
  if (edge == drawn) {
    const Bits digits = draw_digits(random, Width);
    const Bits value = random() % 2 == 0 ? digits : digits >> random() % Width;
    return (random() % 4 == 0 ? 0 - value : value) & low_bits(Width);
  }
  constexpr Bits top = Bits{1} << (Width - 1), half = Bits{1} << Width / 2;
  constexpr std::array<Bits, edge_count / 2> magnitudes{0,
                                                        1,
                                                        2,
                                                        7,
                                                        0x7f,
                                                        0x80,
                                                        0xff,
                                                        0x7fff,
                                                        0x80'0000,
                                                        half / 2,
                                                        half,
                                                        top / 2 + 1,
                                                        top - 2,
                                                        top - 1,
                                                        0x5555'5555'5555'5555,
                                                        0x807f'01ff'8000'7f80};
  return (edge % 2 == 0 ? magnitudes[edge / 2] : ~magnitudes[edge / 2]) & low_bits(Width);
}

// Shift amounts, positions and lengths.
inline Bits count(Random& random, int edge) {
  constexpr std::array<Bits, edge_count> edges{0,  1,  2,   3,   4,   7,   8,   9,   15,       16, 17,
                                               23, 24, 30,  31,  32,  33,  40,  47,  48,       62, 63,
                                               64, 65, 127, 128, 255, 256, 257, 264, 1U << 31, ~0U};
  return edge == drawn ? random() % 70 : edges[edge];
}

inline Bits truth(Random& random, int /*edge*/) { return random() % 2; }

template <int ExponentBits, int MantissaBits>
Bits floating(Random& random, int edge) {
  constexpr Bits unit = Bits{1} << MantissaBits, exponents = Bits{1} << ExponentBits, bias = exponents / 2 - 1;
  constexpr Bits one = bias * unit, infinity = (exponents - 1) * unit, sign = exponents * unit;
  if (edge != drawn) {
    constexpr std::array<Bits, edge_count / 2> magnitudes{0,
                                                          1,
                                                          unit - 1,
                                                          unit,
                                                          unit + 1,
                                                          one - unit,
                                                          one - 2,
                                                          one - 1,
                                                          one,
                                                          one + 1,
                                                          one + unit / 2,
                                                          one + unit * 5 / 4,
                                                          infinity - 1,
                                                          infinity,
                                                          infinity + 1,
                                                          infinity + unit * 3 / 4 + 2};
    return magnitudes[edge / 2] | (edge % 2 == 0 ? 0 : sign);
  }
  // The powers of two at which some integer or float type ends.
  constexpr std::array<int, 20> limits{7,   8,  15,  16,  23,  31,  32,  52,   63,   64,
                                       127, -7, -10, -15, -17, -25, -63, -127, -134, -150};
  const Bits way = random() % 8, jitter = random();
  const Bits exponent = way < 3   ? bias + jitter % 9 - 4
                        : way < 6 ? bias + limits[random() % limits.size()] + jitter % 3 - 1
                        : way < 7 ? jitter % 8 - 4
                                  : jitter;
  const Bits mantissa = draw_digits(random, MantissaBits);
  return random() % 2 * sign | exponent % exponents * unit | mantissa;
}

template <int ExponentBits, int MantissaBits>
Bits pair(Random& random, int edge) {
  const Bits upper = floating<ExponentBits, MantissaBits>(random, drawn);
  return upper << 16 | floating<ExponentBits, MantissaBits>(random, edge);
}

}  // namespace conformance
