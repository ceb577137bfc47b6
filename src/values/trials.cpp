#include "values/trials.hpp"

#include <algorithm>

#include "machine/block.hpp"
#include "values/numbers.hpp"

namespace bankshot::values {
namespace {

using facts::Operation;
using machine::Flow;
using machine::Instruction;
using machine::Operand;
using machine::Warp;

// In every format these are zero, a NaN or -1, something huge, something hugely negative, and something small.
constexpr std::array<std::uint64_t, 5> fills{0, 0xffff'ffff'ffff'ffff, 0x7b7b'7b7b'7b7b'7b7b, 0xf4f4'f4f4'f4f4'f4f4,
                                             0x0505'0505'0505'0505};

PerLane<std::uint64_t> read_row(const Warp& warp, const Operand& operand) {
  PerLane<std::uint64_t> values;
  for (int lane = 0; lane < warp_size; ++lane) values[lane] = read_lane(warp, operand, lane);
  return values;
}

bool divides(Operation operation) {
  return operation == Operation::divide || operation == Operation::reciprocal ||
         operation == Operation::reciprocal_root;
}

bool makes_integer_of_nan(const Flow& flow, std::uint64_t operand) {
  return flow.inputs.elements != 0 && flow.result.elements == 0 && non_finite_bits(flow.inputs, operand) != 0 &&
         (operand & low_bits(flow.inputs.fraction_bits)) != 0;
}

// A collective may have to wait for lanes. Then nothing can be tried, and its results lose their marks.
bool can_run(const RegisterMarks& registers, const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (!instruction.ends_run || instruction.site == nullptr) return true;
  if (registers.find(warp, instruction.all_operands().back(), lanes) != nullptr) return false;
  LaneMask members = 0;
  for (const int lane : each_lane(lanes)) members |= warp.row<LaneMask>(instruction.all_operands().back())[lane];
  return (members & warp.live() & ~lanes) == 0;
}

}  // namespace

void Trials::collect(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  inputs_.clear();
  results_.clear();
  has_undefined_ = false;
  for (const Operand& operand : instruction.all_operands())
    if (const MarkedLanes* marks = operand.read ? registers_.find(warp, operand, lanes) : nullptr) {
      inputs_.push_back({&operand, read_row(warp, operand), marks});
      for (const int lane : each_lane(marks->lanes & lanes)) has_undefined_ |= marks->marks[lane].is_undefined();
    }
  if (inputs_.empty()) return;
  for (const Operand& operand : instruction.all_operands())
    if (operand.written) results_.push_back({&operand, read_row(warp, operand)});
  divisor_ = &instruction.all_operands().back();
  constexpr int shuffle_operands = 6;
  const bool shuffles =
      instruction.ends_run && instruction.site != nullptr && instruction.operand_count == shuffle_operands;
  chosen_lane_ = shuffles ? &instruction.operands[3] : nullptr;
}

void Trials::run(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const BlockWork work = warp.block().work();
  const LaneMask carry = warp.carry;
  under_way_ = true;
  instruction.run(warp, instruction, lanes);
  under_way_ = false;
  warp.carry = carry;
  warp.block().work() = work;
}

void Trials::restore(const Warp& warp) const {
  for (const auto* registers : {&inputs_, &results_})
    for (const Register& reg : *registers)
      for (int lane = 0; lane < warp_size; ++lane) write_lane(warp, *reg.operand, lane, reg.before[lane]);
}

void Trials::try_other_values(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (std::size_t trial = 0; trial < fills.size(); ++trial) {
    // Each operand goes through the fills in an order of its own, or a - b would always be zero.
    std::size_t stride = 0;
    for (const Register& input : inputs_) {
      const std::uint64_t fill = fills[trial * (1 + stride++ % (fills.size() - 1)) % fills.size()];
      for (const int lane : each_lane(input.marks->lanes & lanes)) {
        const bool varies = input.marks->marks[lane].is_undefined() == has_undefined_;
        const std::uint64_t changes = varies ? (input.before[lane] ^ fill) & input.marks->bits[lane] : 0;
        write_lane(warp, *input.operand, lane, input.before[lane] ^ changes);
      }
    }
    run(warp, instruction, lanes);
    for (Register& result : results_)
      for (const int lane : each_lane(lanes))
        result.differences[lane] |= read_lane(warp, *result.operand, lane) ^ result.real[lane];
    restore(warp);
  }
}

// The lane's own if it has one. Otherwise the value came from another lane.
const Mark& Trials::mark_for(int lane) const {
  for (const LaneMask candidates : {lane_bit(lane), all_lanes})
    for (const Register& input : inputs_)
      for (const int source : each_lane(input.marks->lanes & candidates))
        if (input.marks->marks[source].is_undefined() == has_undefined_) return input.marks->marks[source];
  return inputs_.front().marks->marks[first_lane(inputs_.front().marks->lanes)];
}

bool Trials::is_entangled(const Flow& flow, int lane) const {
  const std::uint64_t whole = low_bits(8 * flow.element_bytes);
  return flow.role == Flow::Role::entangles && std::ranges::any_of(inputs_, [&](const Register& input) {
           return (input.marks->bits_of(lane) & whole) == whole && input.marks->marks[lane].is_undefined();
         });
}

MarkedLanes Trials::undefined_marks(const Flow& flow, const Register& result, LaneMask lanes) const {
  const std::uint64_t whole = low_bits(std::max(1, 8 * result.operand->lane_bytes));
  MarkedLanes marked;
  for (const int lane : each_lane(lanes)) {
    const std::uint64_t bits = is_entangled(flow, lane) ? whole : result.differences[lane];
    if (bits == 0) continue;
    Mark mark = mark_for(lane);
    mark.computed |= flow.role != Flow::Role::moves || std::ranges::any_of(inputs_, [&](const Register& input) {
                       return input.marks->bits_of(lane) != 0 &&
                              (input.marks->marks[lane].computed || input.operand == chosen_lane_);
                     });
    mark.made_integer |= makes_integer_of_nan(flow, inputs_.front().before[lane]);
    if (mark.is_undefined() || mark.made_integer || flow.role == Flow::Role::moves) marked.add(lane, bits, mark);
  }
  return marked;
}

// A mark lasts while the number is not finite, so a maximum, exp(-inf) and a saturating sigmoid end it. What is divided
// by a sum that overflowed is wrong although it is finite, and so is all that is computed from it.
MarkedLanes Trials::numeric_marks(const Flow& flow, const Register& result, LaneMask lanes) const {
  MarkedLanes marked;
  for (const int lane : each_lane(lanes)) {
    const std::uint64_t non_finite = non_finite_bits(flow.result, result.real[lane]);
    if (flow.operation == Operation::matrix_product && non_finite != 0) marked.add(lane, non_finite, mark_for(lane));
    for (const Register& input : inputs_) {
      const std::uint64_t bits = input.marks->bits_of(lane);
      if (bits == 0 || flow.operation == Operation::matrix_product) continue;
      Mark mark = input.marks->marks[lane];
      const bool takes_root = flow.operation == Operation::root || flow.operation == Operation::reciprocal_root;
      if (mark.cause == Cause::overflow_of_term && takes_root) mark.cause = Cause::overflow;
      const bool overflowed_divisor =
          mark.cause == Cause::overflow && divides(flow.operation) && input.operand == divisor_;
      if (overflowed_divisor && non_finite == 0) mark.cause = Cause::divided_away;
      const std::uint64_t own_elements =
          flow.inputs == flow.result ? bits : low_bits(flow.result.bits() * flow.result.elements);
      marked.add(lane, mark.cause == Cause::divided_away ? own_elements : own_elements & non_finite, mark);
    }
  }
  return marked;
}

// An integer cannot show that it was a NaN, so from there on trials say what it affects.
bool Trials::follows_integer(const Flow& flow, LaneMask lanes) const {
  if (flow.operation != Operation::none) return false;
  return std::ranges::any_of(inputs_, [&](const Register& input) {
    for (const int lane : each_lane(input.marks->lanes & lanes))
      if (input.marks->marks[lane].made_integer || makes_integer_of_nan(flow, input.before[lane])) return true;
    return false;
  });
}

void Trials::pass_marks(Warp& warp, const Instruction& instruction, const Flow& flow, LaneMask lanes) {
  collect(warp, instruction, lanes);
  passed_.clear();
  const bool by_trial = has_undefined_ || flow.role == Flow::Role::moves || follows_integer(flow, lanes);
  if (!inputs_.empty() && (by_trial || flow.operation != Operation::none) &&
      can_run(registers_, warp, instruction, lanes)) {
    run(warp, instruction, lanes);
    for (Register& result : results_) result.real = read_row(warp, *result.operand);
    restore(warp);
    if (by_trial) try_other_values(warp, instruction, lanes);
    for (const Register& result : results_)
      passed_.push_back(by_trial ? undefined_marks(flow, result, lanes) : numeric_marks(flow, result, lanes));
  }

  for (const Operand& operand : instruction.all_operands())
    if (operand.written) registers_.clear(warp, operand, lanes);
  for (std::size_t index = 0; index < passed_.size(); ++index)
    registers_.add(warp, *results_[index].operand, passed_[index]);
}

}  // namespace bankshot::values
