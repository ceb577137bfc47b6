#include "engine/ptx_stacks.hpp"

#include <algorithm>

#include "model/names.hpp"

namespace bankshot::engine {

Stack PtxStacks::at(int ptx_line) {
  for (const auto& [syntax, body] : code_.functions) {
    const auto statement = std::ranges::lower_bound(body.statements, ptx_line, {}, &ptx::Statement::line);
    if (statement == body.statements.end() || statement->line != ptx_line) continue;
    if (!sources_) sources_.emplace(*code_.unit, library_roots_);
    if (!calls_.contains(syntax)) calls_.try_emplace(syntax, body, plain_function_name(syntax->name), *sources_);
    return calls_.at(syntax).stack_at(*statement);
  }
  return {};
}

}  // namespace bankshot::engine
