#include "values/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <utility>

namespace bankshot::values {
namespace {

using facts::Operation;
using machine::Flow;
using machine::Instruction;
using machine::NumberFormat;
using machine::Operand;
using machine::Warp;

double element_of(NumberFormat format, std::uint64_t bits, int element) {
  bits >>= element * format.bits();
  if (format.bits() == 32 && format.exponent_bits == 8) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const std::uint64_t fraction = bits & low_bits(format.fraction_bits);
  const int exponent = static_cast<int>((bits & format.exponent_mask()) >> format.fraction_bits);
  const int bias = (1 << (format.exponent_bits - 1)) - 1;
  const double sign = (bits >> (format.bits() - 1) & 1) != 0 ? -1 : 1;
  const bool is_e4m3 = format.exponent_bits == 4;  // which has no infinity, and one NaN
  if ((~bits & format.exponent_mask()) == 0 && (!is_e4m3 || fraction == low_bits(format.fraction_bits)))
    return fraction != 0 ? std::numeric_limits<double>::quiet_NaN() : sign * std::numeric_limits<double>::infinity();
  const std::uint64_t significand = fraction | std::uint64_t{exponent != 0} << format.fraction_bits;
  return sign * std::ldexp(static_cast<double>(significand), std::max(exponent, 1) - bias - format.fraction_bits);
}

// A sigmoid may rightly divide by the infinity that an exponential gives. Those end by scaling with a power of two.
Cause cause_of_infinity(const Flow& flow, std::span<const double> operands) {
  const auto is_power_of_two = [](double value) {
    int exponent = 0;
    return std::frexp(value, &exponent) == 0.5;
  };
  if (flow.operation == Operation::multiply || flow.operation == Operation::multiply_add) {
    if (flow.result.exponent_bits < 8) return Cause::overflow;
    return std::ranges::any_of(operands.first(2), is_power_of_two) ? Cause::infinity : Cause::overflow_of_term;
  }
  const bool is_sum = flow.operation == Operation::add || flow.operation == Operation::subtract ||
                      flow.operation == Operation::matrix_product || flow.role == Flow::Role::updates;
  return is_sum ? Cause::overflow : Cause::infinity;
}

std::optional<Cause> cause_of(const Flow& flow, double result, std::span<const double> operands) {
  if (std::isfinite(result)) return std::nullopt;
  // If the operand has a mark, that has been passed on already, and stays.
  if (std::ranges::any_of(operands, [](double value) { return std::isnan(value); })) return Cause::given_nan;
  if (std::isnan(result)) return Cause::not_a_number;
  if (std::ranges::any_of(operands, [](double value) { return std::isinf(value); })) return std::nullopt;
  const bool is_mask = flow.operation == Operation::convert && operands.front() == std::numeric_limits<float>::lowest();
  return is_mask ? std::nullopt : std::optional(cause_of_infinity(flow, operands));
}

// What an element of the result was made from. A pair that is converted from two registers has the first on top.
std::size_t find_operands(const Warp& warp, const Instruction& instruction, const Flow& flow, int lane, int element,
                          const void* overwritten, std::array<double, 3>& operands) {
  const Operand& result = instruction.operands[0];
  auto inputs = instruction.all_operands().subspan(1);
  if (flow.inputs.elements < flow.result.elements) inputs = inputs.subspan(1 - std::exchange(element, 0), 1);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Operand& input = inputs[index];
    const std::uint64_t bits = &warp.predicate(input) != &warp.predicate(result) ? read_lane(warp, input, lane)
                               : input.lane_bytes == 8 ? static_cast<const std::uint64_t*>(overwritten)[lane]
                                                       : static_cast<const std::uint32_t*>(overwritten)[lane];
    operands[index] = element_of(flow.inputs, bits, element);
  }
  return inputs.size();
}

void take_worst(double& worst, NumberFormat format, std::uint64_t bits) {
  for (int element = 0; element < format.elements; ++element)
    if (const double value = element_of(format, bits, element); !std::isnan(worst) && !std::isfinite(value))
      worst = value;
}

// The factors of an mma stand for themselves by their least finite element. Its sums were finite before.
double worst_factor(const Warp& warp, const Instruction& instruction, const Flow& flow) {
  double worst = 0;
  for (const Operand& operand : instruction.all_operands().subspan(flow.first_data, flow.data_count))
    for (int lane = 0; lane < warp_size; ++lane) take_worst(worst, flow.inputs, read_lane(warp, operand, lane));
  return worst;
}

// Leaves the mark with the argument of the library's function, if that is known.
std::optional<Cause> cause_in_library(const Flow& flow, std::uint64_t bits, Mark& mark) {
  const machine::Idiom& idiom = flow.idiom;
  const double result = element_of(flow.result, bits, 0);
  double& argument = mark.operands[0];
  if (idiom.result != 0) {
    if (bits != idiom.result) return std::nullopt;
    argument = 0;
    mark.address = idiom.operation == Operation::logarithm ? 1 : 0;
  } else {
    argument = idiom.multiplies_powers ? std::log(argument) + std::log(mark.operands[1])
                                       : idiom.scale * argument + idiom.offset;
    mark.address = 1;
    if (std::isnan(argument)) return Cause::given_nan;
    if (std::isinf(argument) && (argument > 0 || idiom.operation == Operation::exponential)) return std::nullopt;
  }
  return std::isnan(result) ? Cause::not_a_number : Cause::infinity;
}

double worst_among(std::span<const PerLane<std::uint32_t>* const> fragments, const Flow& flow) {
  double worst = 0;
  for (const PerLane<std::uint32_t>* fragment : fragments)
    for (const std::uint32_t bits : *fragment) take_worst(worst, flow.inputs, bits);
  return worst;
}

}  // namespace

std::uint64_t non_finite_bits(NumberFormat format, std::uint64_t bits) {
  std::uint64_t found = 0;
  for (int element = 0; element < format.elements; ++element)
    if ((~bits >> element * format.bits() & format.exponent_mask()) == 0)
      found |= low_bits(format.bits()) << element * format.bits();
  return found;
}

std::string name_of(NumberFormat format) {
  return format.bits() == 16 && format.exponent_bits == 8 ? "bf16" : "fp" + std::to_string(format.bits());
}

std::optional<Mark> mark_of_sum(const Flow& flow, std::uint64_t old, std::uint64_t value) {
  const NumberFormat format = flow.result;
  const double least_overflow =
      std::ldexp(2 - std::ldexp(1, -format.fraction_bits - 1), (1 << (format.exponent_bits - 1)) - 1);
  for (int element = 0; element < format.elements; ++element) {
    Mark mark{.site = flow.place,
              .address = 2,
              .operands = {element_of(format, old, element), element_of(format, value, element)}};
    const double sum = mark.operands[0] + mark.operands[1];
    // A NaN that was there already has been accounted for.
    if (std::abs(sum) < least_overflow || std::isnan(mark.operands[0])) continue;
    const double stored = std::isnan(sum) ? sum : std::numeric_limits<double>::infinity();
    if (const auto cause = cause_of(flow, stored, std::span(mark.operands).first(2))) {
      mark.cause = *cause;
      return mark;
    }
  }
  return std::nullopt;
}

void mark_non_finite(RegisterMarks& registers, Warp& warp, const Instruction& instruction, const Flow& flow,
                     LaneMask lanes, const void* overwritten, const Stack* callers) {
  const bool of_matrices = flow.operation == Operation::matrix_product;
  Mark mark{.site = flow.place, .detail = instruction.flow, .callers = callers};
  if (flow.role == Flow::Role::multiplies_shared)
    mark.operands[0] =
        worst_among(*static_cast<const std::span<const PerLane<std::uint32_t>* const>*>(overwritten), flow);
  else if (of_matrices)
    mark.operands[0] = worst_factor(warp, instruction, flow);
  for (const Operand& result : instruction.all_operands()) {
    if (!result.written) continue;
    MarkedLanes marked;
    for (const int lane : each_lane(lanes)) {
      const std::uint64_t bits = read_lane(warp, result, lane);
      for (int element = 0; element < flow.result.elements && non_finite_bits(flow.result, bits) != 0; ++element) {
        mark.address = of_matrices || flow.idiom.result != 0
                           ? 1
                           : find_operands(warp, instruction, flow, lane, element, overwritten, mark.operands);
        const auto cause =
            flow.idiom.operation != Operation::none
                ? cause_in_library(flow, bits, mark)
                : cause_of(flow, element_of(flow.result, bits, element), std::span(mark.operands).first(mark.address));
        if (!cause) continue;
        mark.cause = *cause;
        mark.thread = thread_number(warp, lane);
        marked.add(lane, low_bits(flow.result.bits()) << element * flow.result.bits(), mark);
      }
    }
    registers.add(warp, result, marked);
  }
}

}  // namespace bankshot::values
