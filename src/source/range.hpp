#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace bankshot::source {

// A set of the numbered premises of a `Values`, one bit each.
using Premises = std::uint64_t;

// What is known of an integer expression for every input.
struct Range {
  static constexpr std::int64_t endless = std::int64_t{1} << 31;  // a bound this far out is none

  std::int64_t low = -endless;
  std::int64_t high = endless;
  std::int64_t factor = 1;  // it is a multiple of this; 0 for the number 0
  Premises bounds_need = 0;
  Premises factor_needs = 0;
  bool per_thread = false;  // its bounds come from those of a thread's index, which it may never reach
  bool subtracts = false;
  bool is_premise = false;  // it is the very name that its one premise is about

  static Range exactly(std::int64_t value, Premises needs = 0);
  static Range between(std::int64_t low, std::int64_t high) { return {low, high}; }

  std::optional<std::int64_t> value() const { return low == high ? std::optional(low) : std::nullopt; }
  bool is_within(std::int64_t first, std::int64_t end) const { return low >= first && high < end; }
  bool is_multiple_of(std::int64_t number) const { return factor % number == 0; }
  // A bounded one that is the same in all threads, such as the counter of a loop that may be unrolled.
  bool is_counter() const { return !per_thread && is_within(0, endless); }

  // Of the operator's result, whether the operands' types are signed or not.
  Range apply(std::string_view op, const Range& right) const;
  Range or_else(const Range& other) const;
  Range at_most(std::int64_t bound, Premises needs) const;
  Range at_least(std::int64_t bound, Premises needs) const;

  Range operator+(const Range& right) const { return apply("+", right); }
  Range operator*(std::int64_t scale) const { return apply("*", exactly(scale)); }
};

}  // namespace bankshot::source
