#pragma once

#include <vector>

#include "machine/flows.hpp"
#include "values/register_marks.hpp"

namespace bankshot::values {

// Finds the marks of an instruction's results by running it with other values in the marked bits of its operands: a bit
// that comes out differently is marked. So `x & 0xff`, a select, half of a pair and a row of an mma all need no rule.
class Trials {
 public:
  explicit Trials(RegisterMarks& registers) : registers_(registers) {}

  // Before an instruction that only writes registers. The registers are as they were afterwards.
  void pass_marks(machine::Warp& warp, const machine::Instruction& instruction, const machine::Flow& flow,
                  LaneMask lanes);
  // Whether the instruction that is running is only being tried.
  bool under_way() const { return under_way_; }

 private:
  using Values = PerLane<std::uint64_t>;

  struct Register {
    const machine::Operand* operand;
    Values before;
    const MarkedLanes* marks = nullptr;  // of an input
    Values real{};                       // the rest are of a result
    Values differences{};
  };

  void collect(const machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes);
  void run(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes);
  void restore(const machine::Warp& warp) const;
  void try_other_values(machine::Warp& warp, const machine::Instruction& instruction, LaneMask lanes);
  const Mark& mark_for(int lane) const;
  bool follows_integer(const machine::Flow& flow, LaneMask lanes) const;
  bool is_entangled(const machine::Flow& flow, int lane) const;
  MarkedLanes undefined_marks(const machine::Flow& flow, const Register& result, LaneMask lanes) const;
  MarkedLanes numeric_marks(const machine::Flow& flow, const Register& result, LaneMask lanes) const;

  RegisterMarks& registers_;
  std::vector<Register> inputs_;  // the marked ones
  std::vector<Register> results_;
  std::vector<MarkedLanes> passed_;
  const machine::Operand* divisor_ = nullptr;
  const machine::Operand* chosen_lane_ = nullptr;  // of a shuffle, which chooses its value and is not moved
  bool has_undefined_ = false;
  bool under_way_ = false;
};

}  // namespace bankshot::values
