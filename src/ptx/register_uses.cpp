#include "ptx/register_uses.hpp"

#include <algorithm>
#include <set>

namespace bankshot::ptx {
namespace {

bool writes_first_operand(const Statement& statement) {
  if (statement.operands.empty() || statement.operands[0].kind == Operand::Kind::address) return false;
  const std::string_view name = statement.mnemonic();
  if (name == "bar" || name == "barrier") return statement.opcode.find(".red") != std::string::npos;
  return name != "brx" && name != "call" && name != "nanosleep" && name != "stackrestore";
}

}  // namespace

RegisterUses::RegisterUses(const Body& body, const Scopes& scopes, std::span<const BasicBlock> blocks)
    : body_(body), scopes_(scopes), blocks_(blocks), block_of_(body.statements.size(), BasicBlock::none) {
  for (int index = 0; index < std::ssize(blocks); ++index)
    for (std::size_t statement = blocks[index].begin; statement < blocks[index].end; ++statement)
      block_of_[statement] = index;
  for (const Statement& statement : body.statements) {
    if (block_of(statement) == BasicBlock::none) continue;
    for (const RegisterName name : written_by(statement)) uses_[name].writers.push_back(&statement);
    for (const RegisterName name : read_by(statement)) uses_[name].readers.push_back(&statement);
  }
}

std::optional<RegisterName> RegisterUses::register_of(const Operand& operand, const Statement& statement) const {
  return operand.kind == Operand::Kind::name ? scopes_.find_register(operand.name, statement.scope) : std::nullopt;
}

void RegisterUses::collect(const Operand& operand, const Statement& statement, std::vector<RegisterName>& names) const {
  for (const Operand& element : operand.elements) collect(element, statement, names);
  if (const auto name = register_of(operand, statement)) names.push_back(*name);
}

std::vector<RegisterName> RegisterUses::written_by(const Statement& statement) const {
  std::vector<RegisterName> names;
  if (writes_first_operand(statement)) collect(statement.operands[0], statement, names);
  return names;
}

std::vector<RegisterName> RegisterUses::read_by(const Statement& statement) const {
  std::vector<RegisterName> names;
  const bool only_writes_first = writes_first_operand(statement) && statement.mnemonic() != "wgmma";
  for (const Operand& operand : std::span(statement.operands).subspan(only_writes_first ? 1 : 0))
    collect(operand, statement, names);
  if (statement.guard) collect(*statement.guard, statement, names);
  return names;
}

std::span<const Statement> RegisterUses::statements_of(const BasicBlock& block) const {
  return std::span(body_.statements).subspan(block.begin, block.end - block.begin);
}

RegisterUses::Statements RegisterUses::reached_readers(RegisterName name, const Statement& writer) const {
  const auto& [writers, readers] = uses_.at(name);
  if (writers.size() == 1) return readers;

  Statements reached;
  std::set<int> seen;
  std::vector<std::pair<int, const Statement*>> starts{{block_of(writer), &writer + 1}};
  while (!starts.empty()) {
    const auto [index, from] = starts.back();
    starts.pop_back();
    const BasicBlock& block = blocks_[index];
    const Statement* end = body_.statements.data() + block.end;
    const auto overwriter = std::find_if(std::ranges::lower_bound(writers, from), writers.end(),
                                         [end](const Statement* other) { return other >= end || !other->guard; });
    const bool overwritten = overwriter != writers.end() && *overwriter < end;
    reached.insert(reached.end(), std::ranges::lower_bound(readers, from),
                   std::ranges::lower_bound(readers, overwritten ? *overwriter + 1 : end));
    if (overwritten) continue;
    std::vector<int> successors = block.targets;
    if (block.next != BasicBlock::none) successors.push_back(block.next);
    for (const int successor : successors)
      if (seen.insert(successor).second) starts.emplace_back(successor, statements_of(blocks_[successor]).data());
  }
  std::ranges::sort(reached);
  return reached;
}

}  // namespace bankshot::ptx
