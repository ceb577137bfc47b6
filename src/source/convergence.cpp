#include "source/convergence.hpp"

#include <algorithm>

#include "model/lanes.hpp"
#include "source/changes.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

bool has_word(const Node& node, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return node.text().find(word) != std::string_view::npos; });
}

// Whether a branch of an `#if` ends within a statement, as after the head of an `if`.
bool has_split_statement(const Node& function) {
  bool is_open = false;
  for (std::string_view rest = function.text(); !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line = line.substr(0, line.find("//"));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (line.ends_with("*/")) line = line.substr(0, line.rfind("/*"));
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == std::string_view::npos) continue;
    if (line[first] != '#') {
      is_open = std::string_view(";{}").find(line[line.find_last_not_of(" \t")]) == std::string_view::npos;
      continue;
    }
    line.remove_prefix(std::min(line.find_first_not_of("# \t"), line.size()));
    if (is_open && (line.starts_with("el") || line.starts_with("endif"))) return true;
  }
  return false;
}

bool has_unbalanced_braces(const Node& macro) {
  int depth = 0;
  for (const char c : macro.text()) {
    depth += c == '{' ? 1 : c == '}' ? -1 : 0;
    if (depth < 0) return true;
  }
  return depth != 0;
}

// Of the code below `start`, and the functions and macros that it names.
bool any_reached(const Node& start, const Code& code, const std::function<bool(const Node&)>& test) {
  return start.any_below(test) || std::ranges::any_of(code.reachable_from(start), [&](const Node* other) {
           return !is_kernel(*other) && other->any_below(test);
         });
}

// Whether it reads memory in a way that is meant to see what another thread writes meanwhile.
bool polls(const Node& node, const Code& code) {
  if (node.is("type_qualifier")) return node.text() == "volatile";
  if (node.is("gnu_asm_expression")) return has_word(node, {"ld.", "atom."});
  if (node.is("call_expression")) {
    const std::string_view name = simple_name(node);
    const bool is_method = node.child("function")->is("field_expression");
    return !node.parent->is("expression_statement") &&
           (name.starts_with("atomic") || name == "__ldcv" || name == "__ldcg" ||
            (is_method &&
             (name == "load" || name.starts_with("fetch_") || name.find("exchange") != std::string_view::npos)));
  }
  const Variable* variable = node.is("identifier", "field_identifier") ? code.resolve({&node}) : nullptr;
  return variable != nullptr && variable->has_specifier("volatile");
}

// Whether it is a loop that may go on until another thread writes.
bool spins(const Node& loop, const Code& code) {
  if (!loop.is("for_statement", "while_statement", "do_statement")) return false;
  const auto leaves = [](const Node& node) { return node.is("break_statement", "return_statement"); };
  const bool is_counted = loop.child("update") != nullptr && !loop.any_below(leaves);
  return std::ranges::any_of(loop.children, [&](const Node* part) {
    return !(is_counted && part->field == "body") &&
           any_reached(*part, code, [&](const Node& node) { return polls(node, code); });
  });
}

bool waits_at_named_barrier(const Node& node) {
  if (node.is("gnu_asm_expression")) return has_word(node, {"try_wait", "test_wait", "bar.sync", "barrier.sync"});
  const std::string_view name = node.is("call_expression") ? simple_name(node) : "";
  return name == "wait" || name == "arrive_and_wait" || name == "wait_parity" ||
         name.find("try_wait") != std::string_view::npos;
}

bool may_follow_a_macro(const Node& statement) {
  const std::size_t position = statement.position();
  return position != 0 && may_head_a_statement(*statement.parent->children[position - 1]);
}

}  // namespace

bool has_hidden_jumps(const Node& function, const Code& code) {
  const auto is_unclear = [](const Node& node) {
    return node.is("ERROR", "goto_statement", "preproc_include") ||
           (node.is("gnu_asm_expression") && has_word(node, {"exit", "ret;"}));
  };
  return function.any_below(is_unclear) || has_split_statement(function) ||
         std::ranges::any_of(code.reachable_from(function), [&](const Node* other) {
           return other->is("function_definition")
                      ? other->any_below(is_unclear)
                      : has_unbalanced_braces(*other) || has_word(*other, {"return", "break", "continue", "goto"});
         });
}

bool may_head_a_statement(const Node& statement) {
  return statement.is("expression_statement", "declaration") && statement.field.empty() &&
         !statement.text().ends_with(';');
}

const Node* condition_of(const Node& branch) {
  const Node* condition = branch.child("condition");
  return condition != nullptr && condition->is("condition_clause") ? condition->child("value") : condition;
}

bool is_loop(const Node& node) { return node.is("for_statement", "while_statement", "do_statement", "for_range_loop"); }

const Node* target_of(const Node& jump) {
  if (!jump.is("break_statement", "continue_statement")) return nullptr;
  const Node* outer = jump.parent;
  while (outer != nullptr && !is_loop(*outer) && !(outer->is("switch_statement") && jump.is("break_statement")))
    outer = outer->parent;
  return outer;
}

bool Convergence::all_pass(const Node& statement) {
  const Node* function = statement.enclosing("function_definition");
  if (function == nullptr || --steps_left_ < 0 || has_hidden_jumps(*function, code_) ||
      may_head_a_statement(statement) || !is_undivided(statement))
    return false;
  std::uint32_t end = statement.end;  // of the code that can run before it
  for (const Node* outer = statement.parent; outer != function; outer = outer->parent)
    if (is_loop(*outer)) end = outer->end;
  const bool some_return = function->any_below([&](const Node& node) {
    return node.is("return_statement") && node.begin < end &&
           node.enclosing("function_definition", "lambda_expression") == function && !is_undivided(node);
  });
  // The thread that another waits for may give its signal only after this place.
  const bool some_wait = function->any_below([&](const Node& node) {
    if (node.begin >= end) return false;
    if (!node.is("expression_statement", "declaration", "condition_clause")) return spins(node, code_);
    return any_reached(node, code_, [&](const Node& any) { return spins(any, code_); }) ||
           (any_reached(node, code_, waits_at_named_barrier) &&
            !is_undivided(node.is("condition_clause") ? *node.parent : node));
  });
  return !some_return && !some_wait && (is_kernel(*function) || all_call(*function));
}

bool Convergence::all_call(const Node& function) {
  const auto calls = code_.calls_of(function);
  return !function.file->is_header() && calls && !calls->empty() &&
         std::ranges::all_of(*calls, [&](const Node* call) { return all_pass(*call); });
}

// By the branches and loops around it, in its own function or short of `within`.
bool Convergence::is_undivided(const Node& node, const Node* within) {
  for (const Node* inner = &node; inner->parent != within; inner = inner->parent) {
    const Node& outer = *inner->parent;
    if (outer.is("function_definition")) return true;
    if (outer.is("lambda_expression", "for_range_loop", "switch_statement", "preproc_def", "preproc_function_def") ||
        may_follow_a_macro(*inner))
      return false;
    if (is_loop(outer) && inner->field != "initializer" && !stays_together(outer)) return false;
    if (outer.is("if_statement", "conditional_expression") && inner->field != "condition" &&
        !outer.text().starts_with("if constexpr") && !is_uniform({condition_of(outer)}))
      return false;
    if ((outer.op == "&&" || outer.op == "||") && inner->field == "right" && !is_uniform({outer.child("left")}))
      return false;
  }
  return true;
}

bool Convergence::stays_together(const Node& loop) {
  return (loop.child("condition") == nullptr || is_uniform({condition_of(loop)})) &&
         !loop.any_below([&](const Node& node) { return target_of(node) == &loop && !is_undivided(node, &loop); });
}

bool Convergence::is_uniform(Place expression) {
  if (expression.node == nullptr || --steps_left_ < 0) return false;
  expression = expression.bare();
  const Node& node = *expression.node;
  if (node.is("number_literal", "char_literal", "true", "false", "null", "sizeof_expression")) return true;
  if (node.is("identifier", "qualified_identifier")) return is_uniform_name(expression);
  if (node.is("field_expression")) {
    const Node& object = *node.child("argument");
    if (object.text() == "threadIdx") return group_ == Group::warp_in_a_row && simple_name(node) != "x";
    return object.text() == "blockIdx" || object.text() == "blockDim" || object.text() == "gridDim" ||
           (node.op == "." && is_uniform(expression.at(object)));
  }
  if (const Node* operand = cast_operand(node))
    return !is_false_cast(code_, expression) && is_uniform(expression.at(*operand));
  if (node.is("call_expression")) return is_uniform_call(expression);
  return node.is("binary_expression", "unary_expression", "conditional_expression") &&
         (picks_whole_warps(expression) ||
          std::ranges::all_of(node.children, [&](const Node* operand) { return is_uniform(expression.at(*operand)); }));
}

bool Convergence::is_uniform_call(Place call) {
  const std::vector<const Node*> callees = code_.callees_of(call);
  const std::string_view name = simple_name(*call.node);
  if (!std::ranges::all_of(arguments_of(*call.node), [&](const Node* given) { return is_uniform(call.at(*given)); }) ||
      call.node->child("function")->is("field_expression"))
    return false;
  if (callees.empty()) return name == "min" || name == "max" || name == "ceil" || name == "ceilf";
  return std::ranges::all_of(callees, [&](const Node* callee) {
    const Node* body = callee->child("body");
    if (body != nullptr && body->children.size() != 1) return false;
    const std::set<const Node*> earlier = assumed_;
    for (const Node* parameter : parameters_of(*callee))
      if (const auto variable = variable_in(*parameter); variable && variable->value == nullptr)
        assumed_.insert(variable->name);
    const bool is_same = is_uniform({result_of(*callee), code_.frame(call, *callee)});
    assumed_ = earlier;
    return is_same;
  });
}

// By induction: a variable is the same in all threads if it starts so, and they all change it alike.
bool Convergence::is_uniform_name(Place name) {
  const Node* last = name.node;
  while (last->is("qualified_identifier")) last = last->child("name");
  const Variable* variable = code_.resolve(name.at(*last));
  if (variable == nullptr) return last->text() == "warpSize";
  if (assumed_.contains(variable->name) || variable->is_template_parameter() || variable->has_specifier("constexpr") ||
      variable->has_specifier("__constant__") || variable->declaration->is("enumerator"))
    return true;
  if (variable->is_macro()) {
    return std::ranges::all_of(code_.variables(last->text()), [&](const Variable& any) {
      return any.is_macro() && is_uniform({any.value, code_.frame(name, *any.declaration)});
    });
  }
  const Node* scope = variable->scope();
  if (scope == nullptr || variable->has_specifier("static"))
    return variable->has_specifier("const") && variable->pointers == 0;
  if (scope->is("field_declaration_list") || variable->is_shared() || variable->is_reference ||
      code_.has_rival(*variable))
    return false;

  const auto is_alike = [&](const Place& change) {
    const Node& node = *change.node;
    return change.frame == nullptr && is_undivided(node) &&
           (node.is("update_expression") || (node.is("assignment_expression") && is_uniform({node.child("right")})));
  };
  assumed_.insert(variable->name);
  const bool is_same = starts_uniform(*variable) && std::ranges::all_of(changes_of(code_, *variable), is_alike);
  assumed_.erase(variable->name);
  return is_same;
}

bool Convergence::starts_uniform(const Variable& variable) {
  if (!variable.is_parameter()) {
    const bool starts_unset = variable.declaration->is("declaration") && variable.value == nullptr &&
                              values_.size_of({variable.type()}).value();
    // A constructor may read the thread's index.
    const bool is_plain = variable.type() == nullptr || variable.type()->text() == "auto" || variable.pointers != 0 ||
                          code_.resolve({variable.type()}) != nullptr || size_of_type(variable.type()->text());
    return starts_unset || (is_plain && is_uniform({variable.value}));
  }
  const Node& function = *variable.scope();
  if (!function.is("function_definition")) return false;
  if (is_kernel(function)) return true;
  const auto calls = code_.calls_of(function);
  return !function.file->is_header() && calls && std::ranges::all_of(*calls, [&](const Node* call) {
    const std::vector<const Node*> arguments = arguments_of(*call);
    const std::size_t position = variable.declaration->position();
    return is_uniform({position < arguments.size() ? arguments[position] : variable.value});
  });
}

// `threadIdx.x < 32`, `threadIdx.x / 32`, `threadIdx.x >> 5`
bool Convergence::picks_whole_warps(Place expression) {
  const Node& node = *expression.node;
  if (group_ != Group::warp_in_a_row || !node.is("binary_expression") || values_.is_misread(expression) ||
      (node.op != "<" && node.op != ">=" && node.op != "/" && node.op != ">>"))
    return false;
  const Range right = values_.of(expression.at(*node.child("right")));
  const Range step = node.op == ">>" ? Range::exactly(1).apply("<<", right) : right;
  return step.value() && step.bounds_need == 0 && step.is_multiple_of(warp_size) &&
         is_index_in_row(expression.at(*node.child("left")));
}

bool Convergence::is_index_in_row(Place expression) {
  const Node& node = expression.node->bare();
  const Variable* variable = node.is("identifier") && --steps_left_ > 0 ? code_.resolve(expression.at(node)) : nullptr;
  if (variable == nullptr) return node.text() == "threadIdx.x";
  return variable->value != nullptr && !variable->is_parameter() && !variable->is_shared() &&
         !code_.has_rival(*variable) && changes_of(code_, *variable).empty() && is_index_in_row({variable->value});
}

}  // namespace bankshot::source
