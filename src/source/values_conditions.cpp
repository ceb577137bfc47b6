// What the loops and branches around an expression say of it.
#include <algorithm>
#include <utility>

#include "source/convergence.hpp"
#include "source/values.hpp"

namespace bankshot::source {
namespace {

constexpr int deepest_name = 8;

struct Known {
  const Node* condition = nullptr;
  bool holds = true;
  const Node* throughout = nullptr;
};

// What its parent has tested by the time that `inner` runs.
Known known_over(const Node& inner) {
  const Node& outer = *inner.parent;
  if (outer.is("binary_expression") && (outer.op == "&&" || outer.op == "||") && inner.field == "right")
    return {outer.child("left"), outer.op == "&&", &inner};
  const bool is_guarded = outer.is("if_statement", "conditional_expression")
                              ? inner.field == "consequence" || inner.field == "alternative"
                              : inner.field == "body" && outer.is("for_statement", "while_statement");
  return is_guarded ? Known{condition_of(outer), inner.field != "alternative", &inner} : Known{};
}

bool leaves(const Node& statement) {
  return statement.is("return_statement", "break_statement", "continue_statement") ||
         (statement.is("compound_statement") && statement.children.size() == 1 && leaves(*statement.children.front()));
}

std::string_view negated(std::string_view op) {
  return op == "<"    ? ">="
         : op == ">=" ? "<"
         : op == ">"  ? "<="
         : op == "<=" ? ">"
         : op == "==" ? "!="
         : op == "!=" ? "=="
                      : "";
}

std::string_view mirrored(std::string_view op) {
  return op == "<" ? ">" : op == ">" ? "<" : op == "<=" ? ">=" : op == ">=" ? "<=" : op;
}

}  // namespace

// The statements `if (...) return;` and the like, which nothing can bypass.
const std::vector<const Node*>& Values::exits_in(const Node& block) {
  const auto [entry, is_new] = exits_.try_emplace(&block);
  if (!is_new) return entry->second;
  const Node* before = nullptr;
  for (const Node* statement : block.children) {
    const Node* previous = std::exchange(before, statement);
    if (statement->is("if_statement") && statement->child("consequence") != nullptr &&
        leaves(*statement->child("consequence")) && (previous == nullptr || !may_head_a_statement(*previous)))
      entry->second.push_back(statement);
  }
  const Node* function = block.enclosing("function_definition");
  if (!entry->second.empty() &&
      (function == nullptr || block.parent->is("switch_statement") || has_hidden_jumps(*function, code_)))
    entry->second.clear();
  return entry->second;
}

// Then a negative value compares as one.
bool Values::is_signed(Place expression, int depth) {
  if (expression.node == nullptr || depth == deepest_name) return false;
  const Node& node = expression.node->bare();
  const auto all_are = [&](const std::vector<const Node*>& parts) {
    return std::ranges::all_of(parts, [&](const Node* part) { return is_signed(expression.at(*part), depth + 1); });
  };
  if (node.is("number_literal")) return node.text().find_first_not_of("-0123456789") == std::string_view::npos;
  if (node.is("binary_expression", "unary_expression")) return all_are(node.children);
  if (const Node* type = cast_type(node)) return type->text() == "int";
  if (const Place text = expansion_of(expression.at(node)); text.node != nullptr) return is_signed(text, depth + 1);
  if (node.is("call_expression"))
    return (simple_name(node) == "min" || simple_name(node) == "max") && all_are(arguments_of(node));
  const Variable* variable = node.is("identifier") ? code_.resolve(expression.at(node)) : nullptr;
  return variable != nullptr && variable->type() != nullptr && variable->type()->text() == "int";
}

// Unless it changes after they were tested.
Range Values::narrowed(Range range, Place subject, const std::vector<Place>& changes) {
  std::vector<const Node*> names;  // of the declarations of its variables
  subject.node->any_below([&](const Node& node) {
    if (const Variable* variable = node.is("identifier") ? code_.resolve(subject.at(node)) : nullptr)
      names.push_back(variable->name);
    return false;
  });
  const auto narrow_by = [&](const Known& known, const Frame* frame) {
    const auto intervenes = [&](const Place& change) {
      return change.node->op.empty() || change.frame != nullptr || known.throughout->contains(*change.node) ||
             known.condition->contains(*change.node) ||
             change.node->enclosing("lambda_expression") != subject.node->enclosing("lambda_expression");
    };
    // In the condition, a name may be that of another variable.
    const auto is_later = [&](const Node* name) {
      return known.throughout->contains(*name) && name->begin > known.condition->begin;
    };
    if (known.condition != nullptr && std::ranges::none_of(changes, intervenes) &&
        std::ranges::none_of(names, is_later))
      range = narrowed_by(range, subject, {known.condition, frame}, known.holds);
  };
  for (Place inner = subject; inner.node->parent != nullptr; inner.node = inner.node->parent) {
    if (inner.frame != nullptr && inner.frame->is_macro() && inner.node->parent == inner.frame->callee) {
      const auto is_its_own = [&](const Node* name) { return inner.frame->callee->contains(*name); };
      if (std::ranges::any_of(names, is_its_own) || !changes.empty()) break;
      inner = {inner.frame->call, inner.frame->caller};
    }
    if (inner.node->is("lambda_expression", "function_definition")) break;
    narrow_by(known_over(*inner.node), inner.frame);
    if (!inner.node->parent->is("compound_statement")) continue;
    for (const Node* exit : exits_in(*inner.node->parent))
      if (exit->end <= inner.node->begin) narrow_by({condition_of(*exit), false, exit->parent}, inner.frame);
  }
  return range;
}

Range Values::narrowed_by(Range range, Place subject, Place condition, bool holds) {
  const Node& test = condition.node->bare();
  if (test.is("unary_expression") && test.op == "!" && !is_misread(condition.bare()))
    return narrowed_by(range, subject, condition.at(*test.child("argument")), !holds);
  if (!test.is("binary_expression") || test.children.size() != 2) return range;
  Place left = condition.at(*test.children.front()), right = condition.at(*test.children.back());
  if (test.op == (holds ? "&&" : "||"))
    return narrowed_by(narrowed_by(range, subject, left, holds), subject, right, holds);

  std::string_view op = holds ? test.op : negated(test.op);
  if (right.node->bare().text() == subject.node->text()) {
    std::swap(left, right);
    op = mirrored(op);
  }
  if (negated(op).empty() || left.node->bare().text() != subject.node->text() || is_misread(condition.bare()))
    return range;
  const Range bound = of(right);
  const bool is_from_above = op == "<" || op == "<=" || op == "==",
             is_from_below = op == ">" || op == ">=" || op == "==";
  const bool may_wrap = (bound.low < 0 || range.low < 0) && !(is_signed(left) && is_signed(right));
  if (is_from_above && bound.high < Range::endless && (bound.low >= 0 || !may_wrap)) {
    range.per_thread |= bound.per_thread;
    range = range.at_most(bound.high - (op == "<" ? 1 : 0), bound.bounds_need);
  }
  if (is_from_below && bound.low > -Range::endless && !may_wrap)
    range = range.at_least(bound.low + (op == ">" ? 1 : 0), bound.bounds_need);
  if (op == "!=" && bound.value() == range.high) return range.at_most(range.high - 1, bound.bounds_need);
  if (op == "!=" && bound.value() == range.low) return range.at_least(range.low + 1, bound.bounds_need);
  return range;
}

Range Values::expected_of(Place expression) {
  const auto proved = std::exchange(block_, expected_block_ ? expected_block_ : block_);
  std::vector<Place> all_changes;
  expression.node->any_below([&](const Node& node) {
    if (const Variable* variable = node.is("identifier") ? code_.resolve(expression.at(node)) : nullptr;
        variable != nullptr && variable->type() != nullptr)
      std::ranges::copy(changes(*variable), std::back_inserter(all_changes));
    return false;
  });
  const Range range = narrowed(of(expression), expression.bare(), all_changes);
  block_ = proved;
  return range;
}

}  // namespace bankshot::source
