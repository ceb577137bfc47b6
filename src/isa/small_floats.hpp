#pragma once

#include <bit>
#include <cstdint>

// The formats narrower than f32. Their values are bits at the bottom of a word, and the conversions have no branches,
// so loops over them vectorise: `F16::to_float(pair >> 16)`, `Bf16::from_float(sum)`.
namespace bankshot::isa {

constexpr std::uint32_t float_bits(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr float float_from_bits(std::uint32_t bits) { return std::bit_cast<float>(bits); }

inline constexpr std::uint32_t f32_sign = 0x8000'0000;
inline constexpr std::uint32_t f32_infinity = 0x7f80'0000;
inline constexpr std::uint32_t f32_nan = 0x7fff'ffff;

// f32 arithmetic on a GPU gives only one NaN.
constexpr float canonical(float value) { return value == value ? value : float_from_bits(f32_nan); }

template <int ExponentBits, int MantissaBits, bool HasInfinity = true>
struct SmallFloat {
  static constexpr int width = 1 + ExponentBits + MantissaBits;
  static constexpr int dropped = 23 - MantissaBits;  // of an f32's digits
  static constexpr std::uint32_t sign = 1U << (width - 1);
  static constexpr std::uint32_t nan = sign - 1;
  static constexpr std::uint32_t smallest_normal = 1U << MantissaBits;
  static constexpr std::uint32_t largest = (HasInfinity ? sign - smallest_normal : nan) - 1;
  static constexpr std::uint32_t one = (sign - 2 * smallest_normal) / 2;

  // Exact. Bits above the format's are ignored.
  static constexpr float to_float(std::uint32_t bits) {
    if constexpr (rebias == 0) return float_from_bits(bits << dropped);
    const auto magnitude = static_cast<std::int32_t>((bits & nan) << dropped);
    const std::uint32_t normal = magnitude + rebias;
    const float subnormal = float_from_bits(normal + (1 << 23)) - float_from_bits(rebias + (1 << 23));
    const std::uint32_t finite = magnitude < (1 << 23) ? float_bits(subnormal) : normal;
    const std::uint32_t special = magnitude > static_cast<std::int32_t>(largest << dropped) ? f32_infinity : 0;
    return float_from_bits(finite | special | (bits & sign) << (32 - width));
  }

  // To nearest even. Magnitudes stop at `limit`: infinity, or `largest` to saturate.
  static constexpr std::uint32_t from_float(float value, std::uint32_t limit = largest + HasInfinity) {
    const auto magnitude = static_cast<std::int32_t>(float_bits(value) & ~f32_sign);
    std::uint32_t rounded = (magnitude - rebias + (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
    if constexpr (rebias != 0) {
      // The last place of this sum is the format's smallest subnormal, so the addition does the rounding.
      constexpr std::uint32_t anchor = rebias + ((dropped + 1) << 23);
      const std::uint32_t subnormal = float_bits(float_from_bits(magnitude) + float_from_bits(anchor)) - anchor;
      rounded = magnitude < static_cast<std::int32_t>(rebias + (1 << 23)) ? subnormal : rounded;
    }
    const std::uint32_t number = (rounded < limit ? rounded : limit) | (float_bits(value) >> (32 - width) & sign);
    return magnitude > static_cast<std::int32_t>(f32_infinity) ? nan : number;
  }

  // With its sign and the top of its payload.
  static constexpr std::uint32_t truncate_nan(float value) {
    return (float_bits(value) >> (32 - width) & sign) | (float_bits(value) >> dropped & nan);
  }

 private:
  static constexpr std::uint32_t rebias = (128U - (1U << (ExponentBits - 1))) << 23;
};

using F16 = SmallFloat<5, 10>;
using Bf16 = SmallFloat<8, 7>;
using E5m2 = SmallFloat<5, 2>;
using E4m3 = SmallFloat<4, 3, false>;

// A tf32 is the top 19 bits of its word; tensor cores ignore the rest.
inline constexpr std::uint32_t tf32_mask = 0xffff'e000;
constexpr float tf32_to_float(std::uint32_t bits) { return float_from_bits(bits & tf32_mask); }

}  // namespace bankshot::isa
