// The approximate functions. Their last bits are the hardware's own, so they are held to the manual's bounds, and to
// the H100's bits only where an operand is zero, infinite or NaN.
#include <cmath>
#include <map>

#include "forms.cuh"

#define SINGLE(SHAPE, opcode) \
  SHAPE(opcode, f32);         \
  SHAPE(opcode ".ftz", f32)

FORMS {
  SINGLE(BINARY, "div.approx");
  SINGLE(BINARY, "div.full");
  SINGLE(UNARY, "rcp.approx");
  SINGLE(UNARY, "sqrt.approx");
  SINGLE(UNARY, "rsqrt.approx");
  SINGLE(UNARY, "sin.approx");
  SINGLE(UNARY, "cos.approx");
  SINGLE(UNARY, "lg2.approx");
  SINGLE(UNARY, "ex2.approx");
  UNARY("tanh.approx", f32);
  UNARY("rcp.approx.ftz", f64);
  UNARY("rsqrt.approx", f64);
  UNARY("rsqrt.approx.ftz", f64);
  UNARY("ex2.approx", f16);
  UNARY("ex2.approx", f16x2);
  UNARY("ex2.approx.ftz", bf16);
  UNARY("ex2.approx.ftz", bf16x2);
  UNARY("tanh.approx", f16);
  UNARY("tanh.approx", f16x2);
  UNARY("tanh.approx", bf16);
  UNARY("tanh.approx", bf16x2);
}

namespace {

using conformance::Bits;
using conformance::low_bits;
using Real = long double;

struct Format {
  int exponent_bits, mantissa_bits;

  int width() const { return 1 + exponent_bits + mantissa_bits; }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  Real smallest_normal() const { return std::ldexp(1.0L, 1 - bias()); }
  Real overflow() const { return std::ldexp(1.0L, 1 + bias()); }

  Real value(Bits bits, bool flushes) const {
    const int exponent = static_cast<int>(bits >> mantissa_bits & low_bits(exponent_bits));
    const Real fraction = std::ldexp(static_cast<Real>(bits & low_bits(mantissa_bits)), -mantissa_bits);
    const Real sign = (bits >> (width() - 1) & 1) != 0 ? -1 : 1;
    if (exponent == 2 * bias() + 1) return fraction == 0 ? sign * INFINITY : NAN;
    if (exponent == 0) return sign * (flushes ? 0 : fraction * smallest_normal());
    return sign * std::ldexp(1 + fraction, exponent - bias());
  }
};

const std::map<std::string, Format> formats{{"f16", {5, 10}},   {"f16x2", {5, 10}}, {"bf16", {8, 7}},
                                            {"bf16x2", {8, 7}}, {"f32", {8, 23}},   {"f64", {11, 52}}};

struct Bound {
  Real exact;
  Real error;
};

Bound relative(Real exact, Real log_error) { return {exact, std::abs(exact) * std::exp2(log_error)}; }

// Where the manual gives none, for the .ftz forms of f64, it is what their 20 digits allow. For tanh of bf16 it
// gives 2^-8, which an H100 just exceeds.
Bound bound_of(const std::string& opcode, const Format& format, Real a, Real b) {
  const auto is = [&](const char* start) { return opcode.rfind(start, 0) == 0; };
  const int digits = format.mantissa_bits;
  const Real wave_error = std::abs(a) <= 2 * M_PI     ? std::exp2(-20.5L)
                          : std::abs(a) <= 100 * M_PI ? std::exp2(-14.7L)
                                                      : 2;
  if (is("div.approx") && std::abs(b) > 0x1p126) return {a * 0, 0};
  if (is("div")) return relative(a / b, -22);
  if (is("rcp")) return relative(1 / a, digits == 23 ? -23 : -18.5);
  if (is("sqrt")) return relative(std::sqrt(a), -23);
  if (is("rsqrt")) return relative(1 / std::sqrt(a), digits == 23 ? -22.9 : is("rsqrt.approx.ftz") ? -18.5 : -52);
  if (is("sin")) return {std::sin(a), wave_error};
  if (is("cos")) return {std::cos(a), wave_error};
  if (is("lg2")) return a > 0.5 && a < 2 ? Bound{std::log2(a), 0x1p-22} : relative(std::log2(a), -22);
  if (is("ex2")) return relative(std::exp2(a), digits == 23 ? -22 : digits == 10 ? -9.9 : -7);
  return digits == 23 ? relative(std::tanh(a), -11) : Bound{std::tanh(a), std::exp2(digits == 10 ? -10.987L : -7.9L)};
}

bool holds(const Bound& bound, const Format& format, bool flushes, Real result) {
  if (std::isnan(bound.exact) || std::isnan(result)) return std::isnan(bound.exact) && std::isnan(result);
  const auto limited = [&](Real value) { return std::clamp(value, -format.overflow(), format.overflow()); };
  const Real underflow = std::ldexp(format.smallest_normal(), flushes && result == 0 ? 0 : -format.mantissa_bits);
  return std::abs(limited(result) - limited(bound.exact)) <= std::min(bound.error, format.overflow() / 64) + underflow;
}

void describe(const conformance::Table& table, std::size_t form) {
  const std::string& text = table.forms()[form];
  const std::string opcode = text.substr(0, text.find(' '));
  const Format& format = formats.at(opcode.substr(opcode.rfind('.') + 1));
  const bool flushes = opcode.find(".ftz") != std::string::npos, is_pair = opcode.rfind("x2") == opcode.size() - 2;
  const std::vector<const Bits*> operands = table.operands(form);
  const auto is_special = [](Real value) { return value == 0 || !std::isfinite(value); };

  conformance::Digest special;
  int beyond = 0;
  for (int index = 0; index < table.cases(); ++index)
    for (int shift = 0; shift <= (is_pair ? 16 : 0); shift += 16) {
      const Real a = format.value(operands.front()[index] >> shift, flushes);
      const Real b = format.value(operands.back()[index] >> shift, flushes);
      const Bits result = table.results(form)[index] >> shift & low_bits(format.width());
      if (is_special(a) || is_special(b))
        special.add(result);
      else if (!holds(bound_of(opcode, format, a, b), format, flushes, format.value(result, false)))
        ++beyond;
    }
  std::printf("%08x, %d beyond the bound: %s\n", special.value(), beyond, text.c_str());
}

}  // namespace

int main(int argc, char** argv) { return conformance::report(argc, argv, describe); }
