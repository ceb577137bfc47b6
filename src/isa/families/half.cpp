// f16 and bf16 arithmetic, on single values and on pairs. It is done in f32, which has more than twice their digits, so
// rounding a sum or a product twice does no harm.
#include <algorithm>

#include "isa/exponential.hpp"
#include "isa/floats.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;

float add(float a, float b) { return a + b; }
float subtract(float a, float b) { return a - b; }
float multiply(float a, float b) { return a * b; }
float negate(float a) { return -a; }
float absolute(float a) { return std::abs(a); }
// The hardware cuts the results of its approximate functions short.
template <typename Format, float Function(float)>
float truncated(float a) {
  return float_from_bits(float_bits(Function(a)) & ~0U << Format::dropped);
}

// The product is exact in `Exact`, and Knuth's two-sum recovers what the addition loses.
template <typename Exact>
float multiply_add(float a, float b, float c) {
  const Exact product = Exact{a} * b, sum = product + c, part = sum - product;
  const Exact error = (product - (sum - part)) + (c - part);
  const auto nearest = static_cast<float>(sum);
  return round_to_odd(nearest, sizeof(Exact) == sizeof(float) ? error : (sum - nearest) + error);
}

struct Modes {
  bool flushes = false;
  bool saturates = false;
  bool relu = false;
  bool zero_if_out_of_bounds = false;
  Extreme extreme{};

  bool any() const { return flushes || saturates || relu || zero_if_out_of_bounds; }
};

// What a tensor copy fills in for elements that are out of bounds, when asked for NaN.
constexpr uint32_t out_of_bounds_nan = 0x7ff7;

template <typename Format>
float read_half(Modes modes, uint32_t bits) {
  return Format::to_float(modes.flushes && (bits & Format::nan) < Format::smallest_normal ? bits & Format::sign : bits);
}

template <typename Format>
uint32_t round_half(Modes modes, float value) {
  if (modes.saturates) value = saturate(value);
  // As in flush_result().
  const bool vanishes = modes.flushes && (Format::from_float(2 * value) & Format::nan) < 2 * Format::smallest_normal;
  const uint32_t bits = Format::from_float(value) & (vanishes ? Format::sign : ~0U);
  return modes.relu && (bits & Format::sign) != 0 ? 0 : bits;
}

template <typename Format, auto Function>
struct Half;

template <typename Format, typename... Floats, float (*Function)(Floats...)>
struct Half<Format, Function> {
  static uint32_t one(machine::Lane<Floats>... bits) { return Format::from_float(Function(Format::to_float(bits)...)); }
  static uint32_t pair(machine::Lane<Floats>... bits) { return one(bits >> 16 ...) << 16 | one(bits...); }

  static uint32_t one_in_modes(Modes modes, machine::Lane<Floats>... bits) {
    const std::array operands{(bits & Format::nan)...};
    if (modes.zero_if_out_of_bounds && std::count(operands.begin(), operands.end() - 1, out_of_bounds_nan) > 0)
      return 0;
    return round_half<Format>(modes, Function(read_half<Format>(modes, bits)...));
  }
  // This serves single values too: nothing reads the upper half of their lanes.
  static uint32_t pair_in_modes(Modes modes, machine::Lane<Floats>... bits) {
    return one_in_modes(modes, bits >> 16 ...) << 16 | one_in_modes(modes, bits...);
  }
};

template <typename Format>
uint32_t extreme_of_pair(Modes modes, uint32_t a, uint32_t b) {
  const auto one = [&](int shift) {
    return Format::from_float(
        extreme(modes.extreme, read_half<Format>(modes, a >> shift), read_half<Format>(modes, b >> shift)));
  };
  return one(16) << 16 | one(0);
}

// Calls `decode.operator()<Format>(is_pair)`.
template <typename Decode>
void for_format(Decoder& decoder, Decode decode) {
  const int type = decoder.require_choice({"f16", "f16x2", "bf16", "bf16x2"});
  if (type < 2)
    decode.template operator()<F16>(type == 1);
  else
    decode.template operator()<Bf16>(type == 3);
}

// name{.rn}{.ftz}{.sat}{.relu}{.oob}.type
template <auto OfF16, auto OfBf16, int Flops>
void decode_arithmetic(Decoder& decoder) {
  decoder.take("rn");
  const Modes modes{decoder.take("ftz"), decoder.take("sat"), decoder.take("relu"), decoder.take("oob")};
  for_format(decoder, [&]<typename Format>(bool is_pair) {
    using Operation = Half<Format, std::is_same_v<Format, F16> ? OfF16 : OfBf16>;
    decoder.count_flops(is_pair ? 2 * Flops : Flops);
    if (modes.any())
      lanewise<Operation::pair_in_modes>(decoder, modes);
    else
      is_pair ? hot_lanewise<Operation::pair>(decoder) : hot_lanewise<Operation::one>(decoder);
  });
}

// name.approx{.ftz}.type
template <auto Function>
void decode_approximate(Decoder& decoder) {
  for_format(decoder, [&]<typename Format>(bool is_pair) {
    decoder.count_flops(is_pair ? 2 : 1);
    lanewise<Half<Format, truncated<Format, Function>>::pair_in_modes>(decoder, Modes{.flushes = decoder.take("ftz")});
  });
}

template <bool Largest>
void decode_extreme(Decoder& decoder) {
  const Modes modes{.flushes = decoder.take("ftz"), .extreme = take_extreme(decoder, Largest)};
  for_format(decoder, [&]<typename Format>(bool) { lanewise<extreme_of_pair<Format>>(decoder, modes); });
}

constexpr auto entries = std::to_array<Entry>({
    {"add", decode_arithmetic<add, add, 1>, Domain::half},
    {"sub", decode_arithmetic<subtract, subtract, 1>, Domain::half},
    {"mul", decode_arithmetic<multiply, multiply, 1>, Domain::half},
    {"fma", decode_arithmetic<multiply_add<float>, multiply_add<double>, 2>, Domain::half},
    {"neg", decode_arithmetic<negate, negate, 0>, Domain::half},
    {"abs", decode_arithmetic<absolute, absolute, 0>, Domain::half},
    {"min", decode_extreme<false>, Domain::half},
    {"max", decode_extreme<true>, Domain::half},
    {"ex2.approx", decode_approximate<exponential>, Domain::half},
    {"tanh.approx", decode_approximate<hyperbolic_tangent>, Domain::half},
});

}  // namespace

Family half_family() { return entries; }

}  // namespace bankshot::isa
