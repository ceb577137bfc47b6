#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

// The functions that softmax and activations are made of, without a branch or a call, so that they vectorise.
namespace bankshot::isa {

// 2 to the power of x, to 36 bits, wherever that is neither 0 nor infinite as an f32.
inline double power_of_two(double x) {
  // Adding this leaves the nearest whole number in the low bits, with the bias of a double's exponent.
  constexpr double shifter = 0x1.8p52 + 1023;
  x = x < -160 ? -160 : x;
  x = x > 130 ? 130 : x;
  const double shifted = x + shifter, rest = (x - (shifted - shifter)) * std::numbers::ln2;
  double series = 0, coefficient = 1.0 / 362'880;  // Taylor's, from the ninth power down
#pragma GCC unroll 10
  for (int power = 9; power >= 0; coefficient *= power--)
    series = power == 9 ? coefficient : series * rest + coefficient;
  return series * std::bit_cast<double>(std::bit_cast<std::uint64_t>(shifted) << 52);
}

inline float exponential(float a) { return static_cast<float>(power_of_two(a)); }

inline float hyperbolic_tangent(float a) {
  const double power = power_of_two(2 * std::numbers::log2e * a);
  return std::abs(a) < 0x1p-12F ? a : static_cast<float>((power - 1) / (power + 1));
}

}  // namespace bankshot::isa
