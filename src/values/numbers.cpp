#include "values/numbers.hpp"

#include <algorithm>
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

// expf() and exp() end by scaling with a power of two, and a sigmoid may rightly divide by the infinity that this
// gives.
bool is_overflow_of_sum(const Flow& flow, std::span<const double> operands) {
  const auto is_power_of_two = [](double value) {
    int exponent = 0;
    return std::frexp(value, &exponent) == 0.5;
  };
  if (flow.operation == Operation::multiply || flow.operation == Operation::multiply_add)
    return flow.result.bits() <= 16 || std::ranges::none_of(operands.first(2), is_power_of_two);
  return flow.operation == Operation::add || flow.operation == Operation::subtract ||
         flow.operation == Operation::matrix_product;
}

std::optional<Cause> cause_of(const Flow& flow, double result, std::span<const double> operands) {
  if (std::isfinite(result)) return std::nullopt;
  // If the operand has a mark, that has been passed on already, and stays.
  if (std::ranges::any_of(operands, [](double value) { return std::isnan(value); })) return Cause::given_nan;
  if (std::isnan(result)) return Cause::not_a_number;
  if (std::ranges::any_of(operands, [](double value) { return std::isinf(value); })) return std::nullopt;
  return is_overflow_of_sum(flow, operands) ? Cause::overflow : Cause::infinity;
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

void mark_non_finite(RegisterMarks& registers, Warp& warp, const Instruction& instruction, const Flow& flow,
                     LaneMask lanes, const void* overwritten) {
  const bool of_matrices = flow.operation == Operation::matrix_product;
  Mark mark{.site = flow.place, .detail = instruction.flow};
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
        mark.address =
            of_matrices ? 1 : find_operands(warp, instruction, flow, lane, element, overwritten, mark.operands);
        const auto cause =
            cause_of(flow, element_of(flow.result, bits, element), std::span(mark.operands).first(mark.address));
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
