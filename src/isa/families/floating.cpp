// f32 and f64 arithmetic that IEEE 754 defines to the last bit.
#include "isa/floats.hpp"

namespace bankshot::isa {
namespace {

// clang-format off
template <typename T> T add(T a, T b) { return a + b; }
template <typename T> T subtract(T a, T b) { return a - b; }
template <typename T> T multiply(T a, T b) { return a * b; }
template <typename T> T multiply_add(T a, T b, T c) { return std::fma(a, b, c); }
template <typename T> T divide(T a, T b) { return a / b; }
template <typename T> T reciprocal(T a) { return 1 / a; }
template <typename T> T square_root(T a) { return std::sqrt(a); }
template <typename T> T absolute(T a) { return std::abs(a); }
template <typename T> T negate(T a) { return -a; }
template <typename T> T copy_sign(T sign, T magnitude) { return std::copysign(magnitude, sign); }
// clang-format on

template <bool Flushes>
float extreme_of_singles(Extreme modes, float a, float b) {
  return canonical(Flushes ? extreme(modes, flush(a), flush(b)) : extreme(modes, a, b));
}

void emit_saturation(Decoder& decoder) {
  decoder.write(decoder.operand(0), Type::f32);
  decoder.read(decoder.operand(0), Type::f32);
  decoder.emit(hot_handler<saturate<float>>());
}

bool take_single(Decoder& decoder) { return decoder.require_choice({"f32", "f64"}) == 0; }

// name{.rnd}{.ftz}{.sat}.f32   name{.rnd}.f64
template <auto OfSingles, auto OfDoubles, int Flops>
void decode_arithmetic(Decoder& decoder) {
  decoder.count_flops(Flops);
  const bool single = take_single(decoder);
  set_rounding(single ? Single<OfSingles>::emit_hot(decoder) : hot_lanewise<OfDoubles>(decoder),
               take_rounding(decoder));
  if (single && decoder.take("sat")) emit_saturation(decoder);
}

template <bool Largest>
void decode_extreme(Decoder& decoder) {
  if (!decoder.has("NaN") && !decoder.has("xorsign"))
    return decode_arithmetic<Largest ? maximum<float> : minimum<float>, Largest ? maximum<double> : minimum<double>, 0>(
        decoder);
  decoder.require_choice({"f32"});
  const Extreme modes = take_extreme(decoder, Largest);
  decoder.take("ftz") ? lanewise<extreme_of_singles<true>>(decoder, modes)
                      : lanewise<extreme_of_singles<false>>(decoder, modes);
}

void decode_copysign(Decoder& decoder) {
  take_single(decoder) ? lanewise<copy_sign<float>>(decoder) : lanewise<copy_sign<double>>(decoder);
}

constexpr auto entries = std::to_array<Entry>({
    {"add", decode_arithmetic<add<float>, add<double>, 1>, Domain::floating},
    {"sub", decode_arithmetic<subtract<float>, subtract<double>, 1>, Domain::floating},
    {"mul", decode_arithmetic<multiply<float>, multiply<double>, 1>, Domain::floating},
    {"fma", decode_arithmetic<multiply_add<float>, multiply_add<double>, 2>, Domain::floating},
    {"mad", decode_arithmetic<multiply_add<float>, multiply_add<double>, 2>, Domain::floating},
    {"div", decode_arithmetic<divide<float>, divide<double>, 1>, Domain::floating},
    {"rcp", decode_arithmetic<reciprocal<float>, reciprocal<double>, 1>, Domain::floating},
    {"sqrt", decode_arithmetic<square_root<float>, square_root<double>, 1>, Domain::floating},
    {"abs", decode_arithmetic<absolute<float>, absolute<double>, 0>, Domain::floating},
    {"neg", decode_arithmetic<negate<float>, negate<double>, 0>, Domain::floating},
    {"min", decode_extreme<false>, Domain::floating},
    {"max", decode_extreme<true>, Domain::floating},
    {"copysign", decode_copysign},
});

}  // namespace

Family floating_family() { return entries; }

}  // namespace bankshot::isa
