#include "source/range.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

namespace bankshot::source {
namespace {

using Number = std::int64_t;
constexpr Number endless = Range::endless;

Number power_of_two_in(Number factor) { return factor == 0 ? endless : factor & -factor; }

std::optional<Number> fold(std::string_view op, Number left, Number right) {
  if (op == "+") return left + right;
  if (op == "-") return left - right;
  if (op == "*") return left * right;
  if (op == "&") return left & right;
  if (op == "|") return left | right;
  if (op == "^") return left ^ right;
  if (op == "&&") return left != 0 && right != 0;
  if (op == "||") return left != 0 || right != 0;
  if (op == "==" || op == "!=") return (left == right) == (op == "==");
  if (left < 0 || right < 0) return std::nullopt;  // the rest depends on whether they are unsigned
  if (op == "/" && right != 0) return left / right;
  if (op == "%" && right != 0) return left % right;
  if (op == "<<" && right < 31) return left << right;
  if (op == ">>" && right < 31) return left >> right;
  if (op == "<" || op == ">=") return (left < right) == (op == "<");
  if (op == ">" || op == "<=") return (left > right) == (op == ">");
  return std::nullopt;
}

Range sum(const Range& a, const Range& b) {
  return {a.low == -endless || b.low == -endless ? -endless : a.low + b.low,
          a.high == endless || b.high == endless ? endless : a.high + b.high, std::gcd(a.factor, b.factor)};
}

Range product(const Range& a, const Range& b) {
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  constexpr Number hashing = 1 << 20;  // a factor so large is meant to overflow
  if (a.factor > hashing || b.factor > hashing) return {};
  return {low, high, a.factor * b.factor};
}

Range quotient(const Range& a, const Range& b) {
  if (a.low < 0 || b.low < 0 || b.high == 0) return {};
  const Number least = std::max<Number>(b.low, 1);
  const bool divides = b.value() && a.is_multiple_of(least);
  return {a.low / std::max<Number>(b.high, 1), a.high == endless ? endless : a.high / least,
          divides ? a.factor / least : 1};
}

Range remainder(const Range& a, const Range& b) {
  if (b.value() == 0) return {};
  if (b.low < 0 || b.high == endless) return a.low < 0 ? Range{} : Range{0, a.high};
  if (a.low < 0) return {1 - b.high, b.high - 1};
  return {0, std::min(a.high, b.high - 1), std::gcd(a.factor, b.factor)};
}

Range masked(const Range& a, const Range& b) {
  const Number factor = std::max(power_of_two_in(a.factor), power_of_two_in(b.factor));
  if (a.low < 0 && b.low < 0) return {.factor = factor};
  return {0, std::min(a.low < 0 ? endless : a.high, b.low < 0 ? endless : b.high), factor};
}

Range mixed(const Range& a, const Range& b) {
  const Number factor = std::min(power_of_two_in(a.factor), power_of_two_in(b.factor));
  if (a.low < 0 || b.low < 0) return {.factor = factor};
  return {0, static_cast<Number>(std::bit_ceil<std::uint64_t>(std::max(a.high, b.high) + 1)) - 1, factor};
}

Range unfolded(std::string_view op, const Range& a, const Range& b) {
  if (op == "+") return sum(a, b);
  if (op == "-") return sum(a, {-b.high, -b.low, b.factor});
  if (op == "*") return product(a, b);
  if (op == "/") return quotient(a, b);
  if (op == "%") return remainder(a, b);
  if (op == "&") return masked(a, b);
  if (op == "|" || op == "^") return mixed(a, b);
  if (op != "<<" && op != ">>") return op == "," ? b : Range{0, 1};
  const Range power =
      b.is_within(0, 31) ? Range{Number{1} << b.low, Number{1} << b.high, Number{1} << b.low} : Range{1, endless};
  return op == "<<" ? product(a, power) : quotient(a, power);
}

Range tidied(Range range) {
  if (range.low >= endless || range.high <= -endless) range.low = -endless, range.high = endless;
  range.low = std::max(range.low, -endless);
  range.high = std::min(range.high, endless);
  if (range.factor >= endless) range.factor = 1;
  if (range.factor > 1 && range.high > 0 && range.high < endless) {
    range.high -= range.high % range.factor;
    range.bounds_need |= range.factor_needs;
  }
  return range;
}

}  // namespace

Range Range::exactly(std::int64_t value, Premises needs) {
  if (std::abs(value) >= endless) return {};
  return {value, value, std::abs(value), needs, needs};
}

Range Range::apply(std::string_view op, const Range& right) const {
  const Premises all = bounds_need | right.bounds_need | factor_needs | right.factor_needs;
  if (const auto folded = value() && right.value() ? fold(op, low, right.low) : std::nullopt)
    return exactly(*folded, all);
  Range result = unfolded(op, *this, right);
  const bool is_ring = op == "+" || op == "-" || op == "*";
  result.bounds_need = bounds_need | right.bounds_need;
  result.factor_needs = result.factor == 1 ? 0 : is_ring ? factor_needs | right.factor_needs : all;
  result.per_thread = per_thread || right.per_thread;
  result.subtracts =
      subtracts || right.subtracts || op == "-" || (value() && low < 0) || (right.value() && right.low < 0);
  return tidied(result);
}

Range Range::or_else(const Range& other) const {
  return {std::min(low, other.low),        std::max(high, other.high),        std::gcd(factor, other.factor),
          bounds_need | other.bounds_need, factor_needs | other.factor_needs, per_thread || other.per_thread,
          subtracts || other.subtracts};
}

Range Range::at_most(std::int64_t bound, Premises needs) const {
  if (bound >= high || bound < low) return *this;
  Range narrowed = *this;
  narrowed.high = bound;
  narrowed.bounds_need |= needs;
  return tidied(narrowed);
}

Range Range::at_least(std::int64_t bound, Premises needs) const {
  if (bound <= low || bound > high) return *this;
  Range narrowed = *this;
  narrowed.low = bound;
  narrowed.bounds_need |= needs;
  return narrowed;
}

}  // namespace bankshot::source
