#include "lowering/ptx_layout.hpp"

#include <algorithm>
#include <cstdint>
#include <ranges>

#include "ptx/control_flow.hpp"
#include "ptx/scopes.hpp"

namespace bankshot::lowering {
namespace {

// Between statements, by their indices.
struct Jump {
  static constexpr std::size_t elsewhere = SIZE_MAX;  // out of the function, or through a table

  std::size_t from = 0;
  std::size_t to = elsewhere;
};

// Of the statements on one line of inline assembly only the first counts, as the machine code cannot tell them apart.
bool starts_line(const ptx::Body& body, std::size_t index) {
  return index == 0 || body.statements[index].line != body.statements[index - 1].line;
}

std::vector<Jump> jumps_in(const ParsedFunction& function) {
  const ptx::Scopes scopes(*function.syntax, function.body);
  std::vector<Jump> jumps;
  for (std::size_t index = 0; index < function.body.statements.size(); ++index) {
    const ptx::Statement& statement = function.body.statements[index];
    if (!ptx::transfers_control(statement) || !starts_line(function.body, index)) continue;
    const bool direct = statement.mnemonic() == "bra" && !statement.operands.empty();
    const ptx::Label* label = direct ? scopes.find_label(statement.operands.back().name, statement.scope) : nullptr;
    jumps.push_back({index, label != nullptr ? label->statement : Jump::elsewhere});
  }
  return jumps;
}

}  // namespace

void PtxLayout::add(const ParsedFunction& function) {
  const std::vector<ptx::Statement>& statements = function.body.statements;
  const std::vector<Jump> jumps = jumps_in(function);

  std::vector<int> boundaries(statements.size() + 1);
  for (const ptx::Label& label : function.body.labels) boundaries[label.statement] += label.targets.empty() ? 1 : 0;
  for (const Jump& jump : jumps) ++boundaries[jump.from + 1];
  std::vector<Line> lines(statements.size());
  ++blocks_;
  for (std::size_t index = 0; index < statements.size(); ++index)
    lines[index] = {.block = blocks_ += boundaries[index], .is_branch = statements[index].mnemonic() == "bra"};
  ++blocks_;

  std::unordered_map<int, std::size_t> loop_ends;
  for (auto back = jumps.begin(); back != jumps.end(); ++back) {
    if (back->to > back->from) continue;
    const auto stays_inside = [&](const Jump& jump) { return jump.to > jump.from && jump.to <= back->from; };
    const auto first_inside = std::ranges::lower_bound(jumps, back->to, {}, &Jump::from);
    Loop loop{.last = statements[back->from].line,
              .single_exit = statements[back->from].guard && std::all_of(first_inside, back, stays_inside)};
    for (std::size_t index = back->to; index <= back->from; ++index) {
      if (lines[index].loop < 0) {
        lines[index].loop = static_cast<int>(loops_.size());
      } else {
        loop.innermost = false;
        index = std::max(index, loop_ends[lines[index].loop]);
      }
    }
    loop_ends[static_cast<int>(loops_.size())] = back->from;
    loops_.push_back(loop);
  }
  for (std::size_t index = 0; index < statements.size(); ++index) lines_.emplace(statements[index].line, lines[index]);
}

PtxLayout::Line PtxLayout::line(int number) const {
  const auto found = lines_.find(number);
  return found == lines_.end() ? Line{} : found->second;
}

}  // namespace bankshot::lowering
