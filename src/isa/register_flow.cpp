#include "isa/register_flow.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace bankshot::isa {
namespace {

// Its first operand, that is. A store's is an address.
bool has_result(const ptx::Statement& statement) {
  constexpr auto without = std::to_array<std::string_view>({"bar", "barrier", "bra", "brx", "call", "nanosleep"});
  if (statement.operands.empty() || statement.operands.front().kind == ptx::Operand::Kind::address) return false;
  return std::ranges::find(without, statement.mnemonic()) == without.end() ||
         statement.opcode.find(".red") != std::string::npos;
}

}  // namespace

RegisterFlow::RegisterFlow(const FunctionBuilder& function) : scopes_(function.source().scopes) {
  const std::span statements = function.source().body.statements;
  for (const ptx::BasicBlock& block : function.blocks()) {
    block_starts_.push_back(steps_.size());
    for (const ptx::Statement& statement : statements.subspan(block.begin, block.end - block.begin)) {
      Step& step = steps_.emplace_back(Step{&statement, static_cast<int>(block_starts_.size()) - 1});
      if (statement.guard) add(*statement.guard, statement.scope, step.inputs);
      for (const ptx::Operand& operand : statement.operands)
        add(operand, statement.scope,
            &operand == statement.operands.data() && has_result(statement) ? step.results : step.inputs);
      if (statement.mnemonic() == "wgmma")
        step.inputs.insert(step.inputs.end(), step.results.begin(), step.results.end());
    }
  }
  block_starts_.push_back(steps_.size());

  readers_.resize(numbers_.size());
  writers_.resize(numbers_.size());
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    for (const Register reg : steps_[index].inputs) readers_[reg].push_back(index);
    for (const Register reg : steps_[index].results) writers_[reg].push_back(index);
  }
}

void RegisterFlow::add(const ptx::Operand& operand, int scope, std::vector<Register>& into) {
  for (const ptx::Operand& element : operand.elements) add(element, scope, into);
  if (operand.kind != ptx::Operand::Kind::name) return;
  if (const auto name = scopes_.find_register(operand.name, scope))
    into.push_back(numbers_.try_emplace(*name, numbers_.size()).first->second);
}

std::vector<RegisterFlow::Register> RegisterFlow::registers_in(const ptx::Operand& operand, const Step& step) const {
  std::vector<Register> found;
  for (const ptx::Operand& element : operand.elements)
    for (const Register reg : registers_in(element, step)) found.push_back(reg);
  if (operand.kind == ptx::Operand::Kind::name)
    if (const auto name = scopes_.find_register(operand.name, step.statement->scope))
      found.push_back(numbers_.at(*name));
  return found;
}

}  // namespace bankshot::isa
