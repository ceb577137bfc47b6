// What constants, parameters and variables can be.
#include <algorithm>
#include <numeric>

#include "source/changes.hpp"
#include "source/values.hpp"

namespace bankshot::source {
namespace {

// The frame in which a variable lives.
const Frame* frame_of(const Variable& variable, const Frame* frame) {
  while (frame != nullptr && !frame->callee->contains(*variable.name)) frame = frame->caller;
  return frame;
}

// What is known to hold while `inner`, a child of `outer`, runs. Null if nothing is.
const Node* condition_over(const Node& inner) {
  const Node& outer = *inner.parent;
  if (outer.is("binary_expression") && outer.op == "&&" && inner.field == "right") return outer.child("left");
  const bool is_guarded =
      inner.field == "consequence" || (inner.field == "body" && outer.is("for_statement", "while_statement"));
  const Node* condition = is_guarded ? outer.child("condition") : nullptr;
  return condition != nullptr && condition->is("condition_clause") ? condition->child("value") : condition;
}

}  // namespace

const std::vector<Place>& Values::changes(const Variable& variable) {
  const auto [entry, is_new] = changes_.try_emplace(variable.name);
  const bool is_fixed =
      variable.has_specifier("constexpr") || (variable.has_specifier("const") && !variable.is_reference);
  if (is_new && !is_fixed) entry->second = changes_of(code_, variable);
  return entry->second;
}

bool Values::is_open(const Variable& constant, Place use) const {
  const SourceFile& file = *constant.name->file;
  const Node& user = *use.outside_macros().node;
  const bool is_includers = constant.scope() == nullptr && user.file->is_header() && user.file != &file;
  return file.path().empty() || is_includers || code_.has_rival(constant) ||
         is_conditional(*constant.name, constant.scope());
}

bool Values::is_constant(Place expression) {
  return of(expression).value() && !expression.node->any_below([&](const Node& node) {
    if (node.is("field_expression") || (node.is("call_expression") && cast_type(node) == nullptr)) return true;
    if (!node.is("identifier")) return false;
    const Variable* variable = code_.resolve(expression.at(node));
    if (variable == nullptr) return true;
    if (const Place text = expansion_of(expression.at(node)); text.node != nullptr) return !is_constant(text);
    if (variable->is_template_parameter() || variable->has_specifier("constexpr") ||
        variable->declaration->is("enumerator"))
      return false;
    return !variable->has_specifier("const") || variable->is_parameter() ||
           !is_constant({variable->value, expression.frame});
  });
}

Range Values::evaluate_name(Place name) {
  const Node* last = name.node;
  while (last->is("qualified_identifier")) last = last->child("name");
  const Variable* variable = code_.resolve(name.at(*last));
  if (variable == nullptr) return last->text() == "warpSize" ? Range::exactly(32) : Range{};
  if (variable->pointers != 0 || !variable->dimensions.empty()) return {};
  const bool is_parameter = variable->is_template_parameter() || variable->declaration->parent->is("preproc_params");
  if (const Place argument = is_parameter ? argument_for(*variable, name.frame) : Place{}; argument.node != nullptr)
    return of(argument);
  if (const auto bound = bound_.find(variable->name); bound != bound_.end()) return bound->second;
  if (is_parameter) return {};
  const Node* scope = variable->scope();
  const bool is_local =
      scope != nullptr && !scope->is("field_declaration_list") && !variable->declaration->is("enumerator");
  return is_local ? evaluate_variable(*variable, name) : evaluate_constant(*variable, name);
}

Range Values::evaluate_constant(const Variable& constant, Place name) {
  const bool is_member = constant.declaration->is("field_declaration");
  const bool is_fixed = constant.is_macro() || constant.declaration->is("enumerator") ||
                        constant.has_specifier("constexpr") ||
                        (constant.has_specifier("const") && (!is_member || constant.has_specifier("static")));
  if (!is_fixed || constant.value == nullptr) return {};
  Range range = of({constant.value, constant.is_macro() ? code_.frame(name, *constant.declaration) : nullptr});
  if (constant.type() != nullptr) range = as_type(range, {constant.type()});
  // The structure that a member is taken from may be a template's argument.
  const bool is_qualified = name.node->is("qualified_identifier") && constant.scope() != nullptr;
  if (!is_qualified && !is_open(constant, name)) return range;
  const bool can_be_stated = constant.scope() == nullptr || (is_at_home(name) && name.frame == nullptr);
  return range.value() && can_be_stated ? assume(name.node->text(), range.low) : Range{};
}

Range Values::evaluate_variable(const Variable& variable, Place name) {
  if (variable.type() == nullptr || code_.has_rival(variable) || variable.has_specifier("static") ||
      variable.is_shared())
    return {};
  const Frame* frame = frame_of(variable, name.frame);
  const Place first = variable.is_parameter() ? argument_for(variable, name.frame) : Place{variable.value, frame};
  const std::vector<Place>& later = changes(variable);
  Range range = first.node != nullptr && !variable.is_reference ? of(first) : Range{};
  if (!later.empty()) {
    const bool starts_unset = first.node == nullptr && variable.declaration->is("declaration");
    range = after_changes(variable, starts_unset ? Range::exactly(0) : range, frame);
  }
  return narrowed(as_type(range, {variable.type(), frame}), name, later);
}

// By induction: a flag stays 0 or 1, and a counter stays above 0, if every change keeps it so.
Range Values::after_changes(const Variable& variable, const Range& initial, const Frame* frame) {
  for (const Range& invariant : {Range::between(0, 1), Range::between(0, Range::endless), Range{}}) {
    bound_[variable.name] = invariant;
    Range all = initial;
    for (const Place& change : changes(variable)) {
      const Node& node = *change.node;
      const Range amount = node.is("update_expression") ? Range::exactly(1)
                           : change.frame == nullptr    ? of({node.child("right"), frame})
                                                        : Range{};
      const std::string_view op = node.op.substr(0, node.op.size() - 1);
      Range next = node.op.empty() ? Range{.subtracts = true} : op.empty() ? amount : invariant.apply(op, amount);
      if (op == "+" || op == "-") next.factor = amount.factor, next.factor_needs = amount.factor_needs;
      all = all.or_else(next);
    }
    bound_.erase(variable.name);
    if (all.low >= invariant.low && all.high <= invariant.high) return all;
  }
  return {};
}

// By the conditions of the loops and branches around it, unless it changes after they were tested.
Range Values::narrowed(Range range, Place name, const std::vector<Place>& changes) {
  for (Place inner = name; inner.node->parent != nullptr; inner.node = inner.node->parent) {
    if (inner.frame != nullptr && inner.frame->is_macro() && inner.node->parent == inner.frame->callee) {
      if (Variable::declared_by(*name.node) || !changes.empty()) break;
      inner = {inner.frame->call, inner.frame->caller};
    }
    if (inner.node->is("lambda_expression", "function_definition")) break;
    const Node* condition = condition_over(*inner.node);
    if (condition == nullptr) continue;
    const auto intervenes = [&](const Place& change) {
      return change.node->op.empty() || change.frame != nullptr || inner.node->contains(*change.node) ||
             condition->contains(*change.node) ||
             change.node->enclosing("lambda_expression") != name.node->enclosing("lambda_expression");
    };
    if (std::ranges::any_of(changes, intervenes)) break;
    // Further out, the name may be that of another variable.
    const Variable* variable = name.node->is("identifier") ? code_.resolve(name) : nullptr;
    if (variable != nullptr && inner.node->contains(*variable->name)) break;
    range = narrowed_by(range, name.node->text(), inner.at(*condition));
  }
  return range;
}

Range Values::narrowed_by(Range range, std::string_view name, Place condition) {
  const Node& test = condition.node->bare();
  if (!test.is("binary_expression") || test.children.size() != 2) return range;
  const Place left = condition.at(*test.children.front()), right = condition.at(*test.children.back());
  if (test.op == "&&") return narrowed_by(narrowed_by(range, name, left), name, right);
  if ((test.op != "<" && test.op != "<=") || left.node->bare().text() != name || is_misread(condition.bare()))
    return range;
  const Range bound = of(right);
  if (!bound.is_within(0, Range::endless)) return range;
  range.per_thread |= bound.per_thread;
  return range.at_most(bound.high - (test.op == "<" ? 1 : 0), bound.bounds_need);
}

}  // namespace bankshot::source
