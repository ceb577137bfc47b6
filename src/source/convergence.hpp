#pragma once

#include <cstdint>
#include <set>

#include "source/values.hpp"

namespace bankshot::source {

// Shows that the threads of a block or a warp go the same way, for every input. What is not understood divides them.
class Convergence {
 public:
  enum class Group : std::uint8_t {
    block,
    warp_in_a_row,  // of a block in which no warp spans two values of threadIdx.y or z
  };

  Convergence(Values& values, Group group) : values_(values), code_(values.code()), group_(group) {}

  // Whether they all come to the end of a statement, and as often as one another.
  bool all_pass(const Node& statement);

 private:
  bool is_undivided(const Node& node, const Node* within = nullptr);
  bool stays_together(const Node& loop);
  bool all_call(const Node& function);

  bool is_uniform(Place expression);
  bool is_uniform_call(Place call);
  bool is_uniform_name(Place name);
  bool starts_uniform(const Variable& variable);
  bool picks_whole_warps(Place expression);
  bool is_index_in_row(Place expression);

  Values& values_;
  const Code& code_;
  Group group_;
  std::set<const Node*> assumed_;  // the names of the variables that are being looked into
  int steps_left_ = 2000;          // which also bounds the recursion
};

// Whether threads may leave by a way that the function's syntax tree does not show.
bool has_hidden_jumps(const Node& function, const Code& code);
// `EACH(i, n) { ... }` is parsed as a statement without its semicolon, and then a block.
bool may_head_a_statement(const Node& statement);
// Of a loop, an `if` or a `?:`. Null if it has none.
const Node* condition_of(const Node& branch);
bool is_loop(const Node& node);
// The loop or `switch` that a `break` or a `continue` leaves; null for any other node.
const Node* target_of(const Node& jump);

}  // namespace bankshot::source
