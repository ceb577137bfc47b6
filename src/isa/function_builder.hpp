#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "isa/program_builder.hpp"
#include "isa/register_allocation.hpp"
#include "ptx/control_flow.hpp"

namespace bankshot::isa {

struct Guard {
  machine::Operand predicate{};
  bool negated = false;
};

// Collects the instructions of one function. Until finish(), the offset of a frame operand is a virtual register.
class FunctionBuilder {
 public:
  FunctionBuilder(ProgramBuilder& program, const FunctionSource& source);

  ProgramBuilder& program() const { return program_; }
  const FunctionSource& source() const { return source_; }
  std::span<const ptx::BasicBlock> blocks() const { return blocks_; }
  const ptx::BasicBlock& current_block() const { return blocks_[block_starts_.size() - 1]; }
  // Where each block starts; filled in by finish().
  const machine::Instruction* const* entry_points() const { return entry_points_.data(); }

  // A .b128 register has two halves.
  machine::Operand register_named(ptx::RegisterName name, int half = 0);
  machine::Operand temporary(std::uint8_t lane_bytes);
  std::optional<std::uint32_t> stack_offset(const ptx::Variable& variable) const;

  void start_block() { block_starts_.push_back(function_.code.size()); }
  // Adds a statement of the PTX to the totals of the run.
  void count_statement(int flops);
  machine::Instruction& append(machine::Handler run, std::span<const machine::Operand> operands,
                               const std::optional<Guard>& guard = {});
  void end_run();
  void finish();

 private:
  void lay_out_stack();
  void mention(const machine::Operand& operand, bool guarded);
  std::vector<CodeRange> outermost_loops() const;

  ProgramBuilder& program_;
  const FunctionSource& source_;
  machine::Function& function_;
  std::vector<ptx::BasicBlock> blocks_;
  std::vector<std::size_t> block_starts_;
  std::vector<const machine::Instruction*>& entry_points_;
  std::map<const ptx::Variable*, std::uint32_t> stack_offsets_;
  std::map<std::pair<ptx::RegisterName, int>, machine::Operand> named_;
  std::vector<VirtualRegister> registers_;
  std::vector<bool> is_temporary_;
  std::vector<std::size_t> guarded_;
  int run_length_ = 0;
  int run_flops_ = 0;
};

}  // namespace bankshot::isa
