// The approximate functions of f32 and f64. A GPU interpolates these in tables; here they are rounded well, which is
// within the manual's bounds.
#include "isa/exponential.hpp"
#include "isa/floats.hpp"

namespace bankshot::isa {
namespace {

float reciprocal(float a) { return 1 / a; }
float square_root(float a) { return std::sqrt(a); }
float reciprocal_root(float a) { return static_cast<float>(1 / std::sqrt(double{a})); }
float sine(float a) { return std::sin(flush(a)); }
float cosine(float a) { return std::cos(a); }
float logarithm(float a) { return std::log2(a); }
float divide(float a, float b) { return a / b; }

// It multiplies by the reciprocal, and one that is subnormal counts as zero.
float divide_quickly(float a, float b) { return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b; }

double reciprocal_of_double(double a) { return 1 / a; }
double reciprocal_root_of_double(double a) { return static_cast<double>(1 / std::sqrt(static_cast<long double>(a))); }

// The .ftz forms of f64 read and write only the upper word.
template <double Function(double)>
std::uint64_t on_upper_word(std::uint64_t bits) {
  constexpr std::uint64_t upper = 0xffff'ffff'0000'0000, sign = std::uint64_t{1} << 63;
  const auto cut = [](std::uint64_t value) { return value & ((value & ~sign) >> 52 != 0 ? upper : sign); };
  const double result = Function(std::bit_cast<double>(cut(bits)));
  return std::isnan(result) ? upper & ~sign : cut(std::bit_cast<std::uint64_t>(result));
}

template <auto Function, bool Hot = false>
void decode_single(Decoder& decoder) {
  decoder.require_choice({"f32"});
  decoder.count_flops(1);
  if constexpr (Hot)
    Single<Function>::emit_hot(decoder);
  else
    Single<Function>::emit(decoder);
}

template <auto OfSingles, auto OfDoubles>
void decode_either(Decoder& decoder) {
  if (!decoder.take("f64")) return decode_single<OfSingles, true>(decoder);
  decoder.count_flops(1);
  decoder.take("ftz") ? lanewise<on_upper_word<OfDoubles>>(decoder) : lanewise<OfDoubles>(decoder);
}

constexpr auto entries = std::to_array<Entry>({
    {"div.approx", decode_single<divide_quickly, true>},
    {"div.full", decode_single<divide, true>},
    {"rcp.approx", decode_either<reciprocal, reciprocal_of_double>},
    {"sqrt.approx", decode_single<square_root, true>},
    {"rsqrt.approx", decode_either<reciprocal_root, reciprocal_root_of_double>},
    {"sin.approx", decode_single<sine>},
    {"cos.approx", decode_single<cosine>},
    {"lg2.approx", decode_single<logarithm>},
    {"ex2.approx", decode_single<exponential, true>, Domain::floating},
    {"tanh.approx", decode_single<hyperbolic_tangent, true>, Domain::floating},
});

}  // namespace

Family approximate_family() { return entries; }

}  // namespace bankshot::isa
