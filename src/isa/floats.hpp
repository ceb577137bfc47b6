#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "isa/lanewise.hpp"
#include "isa/small_floats.hpp"

// What the floating-point families share.
namespace bankshot::isa {

enum class Rounding : std::uint8_t { nearest, zero, down, up };

// .rn, .rz, .rm or .rp; nearest if there is none.
Rounding take_rounding(Decoder& decoder);

// Makes the host's arithmetic round that way while `instruction` runs.
void set_rounding(Instruction& instruction, Rounding rounding);

// .ftz: a subnormal becomes a zero of its sign.
constexpr float flush(float value) {
  const std::uint32_t bits = float_bits(value);
  return float_from_bits((bits & f32_infinity) == 0 ? bits & f32_sign : bits);
}

// .sat: NaN and -0 become +0.
template <typename T>
constexpr T saturate(T value) {
  return value > 0 ? (value < 1 ? value : 1) : 0;
}

// The f32 next to `nearest` whose last bit is set, if that lost the `error`. Rounding it to a narrower format gives
// what rounding the exact value would.
template <typename Error>
float round_to_odd(float nearest, Error error) {
  const std::uint32_t bits = float_bits(nearest);
  const std::uint32_t toward_zero = (error < 0 ? f32_sign : 0) == (bits & f32_sign) ? bits : bits - 1;
  return float_from_bits(std::abs(error) > 0 ? toward_zero | 1 : bits);
}

// The modifiers of min and max.
struct Extreme {
  bool largest = false;
  bool keeps_nan = false;
  bool xor_signs = false;  // .xorsign.abs
};

Extreme take_extreme(Decoder& decoder, bool largest);

// A number wins over NaN, and -0 is less than +0.
template <typename T>
T minimum(T a, T b) {
  using Bits = machine::Lane<T>;
  const T either = std::bit_cast<T>(std::bit_cast<Bits>(a) | std::bit_cast<Bits>(b));
  const T number = std::isnan(a) ? b : a;
  return a == b ? either : b < a ? b : number;
}

template <typename T>
T maximum(T a, T b) {
  return -minimum(-a, -b);
}

inline float extreme(Extreme modes, float a, float b) {
  if (modes.keeps_nan && std::isunordered(a, b)) return float_from_bits(f32_nan);
  const auto choose = modes.largest ? maximum<float> : minimum<float>;
  if (!modes.xor_signs) return choose(a, b);
  return std::copysign(choose(std::abs(a), std::abs(b)), float_from_bits(float_bits(a) ^ float_bits(b)));
}

// .ftz judges a result as if exponents had no lower limit, so one that reaches the smallest normal only by the coarser
// rounding of subnormals is flushed too. Twice the result, which is computed at full precision, tells.
inline float flush_result(float result, float twice) {
  return flush(std::abs(twice) < 0x1p-125F ? float_from_bits(float_bits(result) & f32_sign) : result);
}

// A function of f32 values as the GPU has it, without .ftz and with. `Twice` is for one that can underflow inexactly.
template <auto Function, auto Twice = nullptr>
struct Single;

template <typename... Floats, float (*Function)(Floats...), auto Twice>
struct Single<Function, Twice> {
  static float plain(Floats... values) { return canonical(Function(values...)); }
  static float flushed(Floats... values) {
    const float result = plain(flush(values)...);
    if constexpr (std::is_null_pointer_v<decltype(Twice)>)
      return flush(result);
    else
      return flush_result(result, Twice(flush(values)...));
  }

  static Instruction& emit(Decoder& decoder) {
    return decoder.take("ftz") ? lanewise<flushed>(decoder) : lanewise<plain>(decoder);
  }
  static Instruction& emit_hot(Decoder& decoder) {
    return decoder.take("ftz") ? hot_lanewise<flushed>(decoder) : hot_lanewise<plain>(decoder);
  }
};

}  // namespace bankshot::isa
