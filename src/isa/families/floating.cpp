// f32 and f64 arithmetic that IEEE 754 defines to the last bit.
#include "isa/floats.hpp"
#include "isa/plain_arithmetic.hpp"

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
float twice_multiply(float a, float b) { return 2 * a * b; }
float twice_multiply_add(float a, float b, float c) { return std::fma(2 * a, b, 2 * c); }
float twice_divide(float a, float b) { return 2 * a / b; }
float twice_reciprocal(float a) { return 2 / a; }
// clang-format on

// f64 arithmetic passes on a NaN that it is given, made quiet but otherwise as it is.
double or_nan(double result, double operand) {
  constexpr std::uint64_t quiet = std::uint64_t{1} << 51;
  return operand == operand ? result : std::bit_cast<double>(std::bit_cast<std::uint64_t>(operand) | quiet);
}

// clang-format off
template <double Function(double)> double of_one(double a) { return or_nan(Function(a), a); }
template <double Function(double, double)> double of_two(double a, double b) { return or_nan(Function(a, b), b); }
double multiply_add_doubles(double a, double b, double c) { return or_nan(or_nan(std::fma(a, b, c), c), b); }
// clang-format on

template <bool Largest>
double extreme_of_doubles(double a, double b) {
  const double result = Largest ? maximum(a, b) : minimum(a, b);
  return or_nan(result, result);
}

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
template <auto OfSingles, auto OfDoubles, int Flops, auto Twice = nullptr>
void decode_arithmetic(Decoder& decoder) {
  decoder.count_flops(Flops);
  const bool single = take_single(decoder);
  set_rounding(single ? Single<OfSingles, Twice>::emit_hot(decoder) : hot_lanewise<OfDoubles>(decoder),
               take_rounding(decoder));
  if (single && decoder.take("sat")) emit_saturation(decoder);
}

template <bool Largest>
void decode_extreme(Decoder& decoder) {
  if (!decoder.has("NaN") && !decoder.has("xorsign"))
    return decode_arithmetic<Largest ? maximum<float> : minimum<float>, extreme_of_doubles<Largest>, 0>(decoder);
  decoder.require_choice({"f32"});
  const Extreme modes = take_extreme(decoder, Largest);
  decoder.take("ftz") ? lanewise<extreme_of_singles<true>>(decoder, modes)
                      : lanewise<extreme_of_singles<false>>(decoder, modes);
}

void decode_copysign(Decoder& decoder) {
  take_single(decoder) ? lanewise<copy_sign<float>>(decoder) : lanewise<copy_sign<double>>(decoder);
}

constexpr auto decode_fma = decode_arithmetic<multiply_add<float>, multiply_add_doubles, 2, twice_multiply_add>;

constexpr auto entries = std::to_array<Entry>({
    {"add", decode_arithmetic<add<float>, of_two<add>, 1>, Domain::floating},
    {"sub", decode_arithmetic<subtract<float>, of_two<subtract>, 1>, Domain::floating},
    {"mul", decode_arithmetic<multiply<float>, of_two<multiply>, 1, twice_multiply>, Domain::floating},
    {"fma", decode_fma, Domain::floating},
    {"mad", decode_fma, Domain::floating},
    {"div", decode_arithmetic<divide<float>, divide<double>, 1, twice_divide>, Domain::floating},
    {"rcp", decode_arithmetic<reciprocal<float>, reciprocal<double>, 1, twice_reciprocal>, Domain::floating},
    {"sqrt", decode_arithmetic<square_root<float>, square_root<double>, 1>, Domain::floating},
    {"abs", decode_arithmetic<absolute<float>, of_one<absolute>, 0>, Domain::floating},
    {"neg", decode_arithmetic<negate<float>, of_one<negate>, 0>, Domain::floating},
    {"min", decode_extreme<false>, Domain::floating},
    {"max", decode_extreme<true>, Domain::floating},
    {"copysign", decode_copysign},
});

}  // namespace

Handler plain_handler(facts::Operation operation) {
  switch (operation) {
    case facts::Operation::add: return hot_handler<Single<add<float>>::plain>();
    case facts::Operation::subtract: return hot_handler<Single<subtract<float>>::plain>();
    case facts::Operation::multiply: return hot_handler<Single<multiply<float>, twice_multiply>::plain>();
    case facts::Operation::multiply_add: return hot_handler<Single<multiply_add<float>, twice_multiply_add>::plain>();
    case facts::Operation::divide: return hot_handler<Single<divide<float>, twice_divide>::plain>();
    default: return nullptr;
  }
}

Family floating_family() { return entries; }

}  // namespace bankshot::isa
