#include "isa/function_builder.hpp"

#include <algorithm>
#include <utility>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::isa {
namespace {

using machine::Operand;

constexpr std::uint64_t max_frame_bytes = 512 << 10;  // a GPU's limit on local memory per thread
constexpr int longest_run = 1000;

}  // namespace

FunctionBuilder::FunctionBuilder(ProgramBuilder& program, const FunctionSource& source)
    : program_(program),
      source_(source),
      function_(source.decoded),
      blocks_(ptx::order_for_reconvergence(source.body, source.scopes)),
      entry_points_(program.keep(std::vector<const machine::Instruction*>(blocks_.size()))) {
  lay_out_stack();
}

// Local arrays go last, so that running off their end is out of bounds.
void FunctionBuilder::lay_out_stack() {
  const auto place = [this](const ptx::Variable& variable, std::uint64_t& end) {
    const std::uint64_t offset = machine::round_up(end, variable.alignment);
    end = offset + variable.bytes;
    if (end > max_frame_bytes)
      throw Error(format("`{}` needs more than {} bytes of local memory", source_.function.syntax->name,
                         with_commas(max_frame_bytes)));
    function_.stack_alignment = std::max(function_.stack_alignment, variable.alignment);
    stack_offsets_[&variable] = offset;
    return Parameter{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(variable.bytes)};
  };
  std::uint64_t end = 0;
  if (const ptx::Function& syntax = *source_.function.syntax; !syntax.kernel) {
    for (const ptx::Variable& parameter : syntax.parameters) function_.parameters.push_back(place(parameter, end));
    for (const ptx::Variable& result : syntax.results) function_.results.push_back(place(result, end));
  }

  // Each call has its arguments in a scope of its own, and scopes side by side can use the same bytes.
  const ptx::Body& body = source_.body;
  std::vector<std::vector<const ptx::Variable*>> arguments(body.enclosing_scope.size());
  for (const ptx::Variable& variable : body.variables)
    if (variable.space == Space::param) arguments[variable.scope].push_back(&variable);
  std::vector<std::uint64_t> scope_ends(arguments.size(), end);
  for (std::size_t scope = 0; scope < arguments.size(); ++scope) {
    if (scope > 0) scope_ends[scope] = scope_ends[body.enclosing_scope[scope]];
    for (const ptx::Variable* argument : arguments[scope]) place(*argument, scope_ends[scope]);
  }
  end = std::ranges::max(scope_ends);

  for (const ptx::Variable& variable : body.variables)
    if (variable.space == Space::local) place(variable, end);
  function_.stack_bytes = end;
}

std::optional<std::uint32_t> FunctionBuilder::stack_offset(const ptx::Variable& variable) const {
  const auto found = stack_offsets_.find(&variable);
  return found == stack_offsets_.end() ? std::nullopt : std::optional(found->second);
}

Operand FunctionBuilder::temporary(std::uint8_t lane_bytes) {
  registers_.push_back({.lane_bytes = lane_bytes});
  is_temporary_.push_back(true);
  return {.offset = static_cast<std::uint32_t>(registers_.size() - 1), .lane_bytes = lane_bytes};
}

Operand FunctionBuilder::register_named(ptx::RegisterName name, int half) {
  const auto [entry, is_new] = named_.try_emplace({name, half});
  if (is_new) {
    const ptx::Type type = name.declaration->type;
    entry->second = temporary(type == ptx::Type::pred ? Operand::predicate_bytes : ptx::bits_of(type) > 32 ? 8 : 4);
    is_temporary_.back() = false;
  }
  return entry->second;
}

void FunctionBuilder::mention(const Operand& operand, bool guarded) {
  if (operand.bank != Operand::Bank::frame) return;
  VirtualRegister& reg = registers_[operand.offset];
  const int block = static_cast<int>(block_starts_.size()) - 1;
  if (reg.block < 0) {
    reg.block = block;
    reg.mentions.first = function_.code.size();
  }
  reg.mentions.last = function_.code.size();
  const bool may_hold_older_value = reg.mentions.first == reg.mentions.last && (operand.read || guarded);
  if (!is_temporary_[operand.offset] && (reg.block != block || may_hold_older_value)) reg.fleeting = false;
}

void FunctionBuilder::count_statement(int flops) {
  if (run_length_ >= longest_run) end_run();
  ++run_length_;
  run_flops_ += flops;
}

machine::Instruction& FunctionBuilder::append(machine::Handler run, std::span<const Operand> operands,
                                              const std::optional<Guard>& guard) {
  machine::Instruction instruction{.run = run, .operand_count = static_cast<std::uint16_t>(operands.size())};
  if (guard) {
    mention(guard->predicate, true);
    guarded_.push_back(function_.code.size());
    instruction.guard = guard->predicate.offset;
    instruction.guard_negated = guard->negated;
  }
  for (const Operand& operand : operands) mention(operand, guard.has_value());
  function_.operands.insert(function_.operands.end(), operands.begin(), operands.end());
  return function_.code.emplace_back(instruction);
}

void FunctionBuilder::end_run() {
  if (function_.code.empty() || function_.code.back().ends_run) return;
  machine::Instruction& last = function_.code.back();
  last.ends_run = true;
  last.run_length = std::exchange(run_length_, 0);
  last.run_flops = std::exchange(run_flops_, 0);
}

std::vector<CodeRange> FunctionBuilder::outermost_loops() const {
  std::vector<CodeRange> loops;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].loop_depth == 0) continue;
    if (block == 0 || blocks_[block - 1].loop_depth == 0) loops.push_back({.first = block_starts_[block]});
    loops.back().last = (block + 1 < blocks_.size() ? block_starts_[block + 1] : function_.code.size()) - 1;
  }
  return loops;
}

void FunctionBuilder::finish() {
  const RegisterFile file = allocate_registers(registers_, outermost_loops());
  function_.register_bytes = file.bytes;
  for (Operand& operand : function_.operands)
    if (operand.bank == Operand::Bank::frame) operand.offset = file.offsets[operand.offset];
  for (const std::size_t index : guarded_) function_.code[index].guard = file.offsets[function_.code[index].guard];

  const Operand* operands = function_.operands.data();
  for (machine::Instruction& instruction : function_.code)
    instruction.operands = std::exchange(operands, operands + instruction.operand_count);
  for (std::size_t block = 0; block < blocks_.size(); ++block)
    entry_points_[block] = &function_.code[block_starts_[block]];
}

}  // namespace bankshot::isa
