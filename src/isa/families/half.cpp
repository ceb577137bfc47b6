// f16 and bf16 arithmetic, on single values and on pairs. It is done in f32, which has more than twice their digits, so
// rounding a sum or a product twice does no harm.
#include <algorithm>

#include "isa/exponential.hpp"
#include "isa/f16_rows.hpp"
#include "isa/floats.hpp"

namespace bankshot::isa {
namespace {

using std::uint32_t;

float add(float a, float b) { return a + b; }
float subtract(float a, float b) { return a - b; }
float multiply(float a, float b) { return a * b; }
float negate(float a) { return -a; }
float absolute(float a) { return std::abs(a); }
float relu(float a) { return a <= 0 ? 0 : a; }

// The hardware cuts the results of its approximate functions short.
template <typename Format, float Function(float)>
float truncated(float a) {
  return float_from_bits(float_bits(Function(a)) & ~0U << Format::dropped);
}

float flushed_exponential(float a) { return flush(exponential(a)); }

// The product is exact in `Exact`, and Knuth's two-sum recovers what the addition loses.
template <typename Exact>
float multiply_add(float a, float b, float c) {
  const Exact product = Exact{a} * b, sum = product + c, part = sum - product;
  const Exact error = (product - (sum - part)) + (c - part);
  const auto nearest = static_cast<float>(sum);
  return round_to_odd(nearest, sizeof(Exact) == sizeof(float) ? error : (sum - nearest) + error);
}

// The modifiers that are too rare for handlers of their own.
struct Modes {
  bool flushes = false;
  bool zero_if_out_of_bounds = false;
  Extreme extreme{};
};

// What a tensor copy fills in for elements that are out of bounds, when asked for NaN.
constexpr uint32_t out_of_bounds_nan = 0x7ff7;

template <typename Format>
float read_half(Modes modes, uint32_t bits) {
  return Format::to_float(modes.flushes && (bits & Format::nan) < Format::smallest_normal ? bits & Format::sign : bits);
}

template <typename Format>
uint32_t round_half(Modes modes, float value) {
  // As in flush_result().
  const bool vanishes = modes.flushes && (Format::from_float(2 * value) & Format::nan) < 2 * Format::smallest_normal;
  return Format::from_float(value) & (vanishes ? Format::sign : ~0U);
}

// The handlers for pairs serve single values too: nothing reads the upper half of their lanes.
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
  static uint32_t pair_in_modes(Modes modes, machine::Lane<Floats>... bits) {
    return one_in_modes(modes, bits >> 16 ...) << 16 | one_in_modes(modes, bits...);
  }

  static Handler handler(bool is_pair) {
    if constexpr (std::is_same_v<Format, F16>)
      return f16_handler<Function>(std::index_sequence_for<Floats...>{}, machine::run_baseline<apply_lanewise<pair>>);
    else
      return is_pair ? hot_handler<pair>() : hot_handler<one>();
  }

  // The sources are the statement's operands from `first` on.
  static void emit(Decoder& decoder, bool is_pair, std::size_t first = 1) {
    decoder.write(decoder.operand(0), Type::b32);
    for (std::size_t index = 0; index < sizeof...(Floats); ++index)
      decoder.read(decoder.operand(first + index), Type::b32);
    decoder.emit(handler(is_pair));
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
void for_format(Decoder& decoder, int flops, Decode decode) {
  const int type = decoder.require_choice({"f16", "f16x2", "bf16", "bf16x2"});
  const bool is_pair = type % 2 == 1;
  decoder.count_flops(is_pair ? 2 * flops : flops);
  if (type < 2)
    decode.template operator()<F16>(is_pair);
  else
    decode.template operator()<Bf16>(is_pair);
}

// name{.rn}{.ftz}{.sat}{.relu}{.oob}.type
template <auto OfF16, auto OfBf16, int Flops>
void decode_arithmetic(Decoder& decoder) {
  decoder.take("rn");
  const Modes modes{decoder.take("ftz"), decoder.take("oob")};
  for_format(decoder, Flops, [&]<typename Format>(bool is_pair) {
    using Operation = Half<Format, std::is_same_v<Format, F16> ? OfF16 : OfBf16>;
    if (modes.flushes || modes.zero_if_out_of_bounds)
      lanewise<Operation::pair_in_modes>(decoder, modes);
    else
      Operation::emit(decoder, is_pair);
    if (decoder.take("relu")) Half<Format, relu>::emit(decoder, is_pair, 0);
    if (std::is_same_v<Format, F16> && decoder.take("sat")) Half<F16, saturate<float>>::emit(decoder, is_pair, 0);
  });
}

// name.approx{.ftz}.type
template <auto OfF16, auto OfBf16>
void decode_approximate(Decoder& decoder) {
  decoder.take("ftz");  // ex2 of bf16 always has it, and nothing else may
  for_format(decoder, 1, [&]<typename Format>(bool is_pair) {
    Half<Format, truncated<Format, std::is_same_v<Format, F16> ? OfF16 : OfBf16>>::emit(decoder, is_pair);
  });
}

template <bool Largest>
void decode_extreme(Decoder& decoder) {
  const Modes modes{.flushes = decoder.take("ftz"), .extreme = take_extreme(decoder, Largest)};
  for_format(decoder, 0, [&]<typename Format>(bool is_pair) {
    if (modes.flushes || modes.extreme.keeps_nan || modes.extreme.xor_signs)
      lanewise<extreme_of_pair<Format>>(decoder, modes);
    else
      Half<Format, (Largest ? maximum<float> : minimum<float>)>::emit(decoder, is_pair);
  });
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
    {"ex2.approx", decode_approximate<exponential, flushed_exponential>, Domain::half},
    {"tanh.approx", decode_approximate<hyperbolic_tangent, hyperbolic_tangent>, Domain::half},
});

}  // namespace

Family half_family() { return entries; }

}  // namespace bankshot::isa
