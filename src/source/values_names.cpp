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

// Code under an `#if` may use what only some builds define. `#ifndef N` around the definition of N does not count.
bool Values::may_be_undefined(const Variable& constant, Place use) const {
  const Node& around = *constant.declaration->parent;
  const bool is_default =
      around.is("preproc_ifdef") && around.child("name")->text() == constant.name->text() && !is_conditional(around);
  const bool is_optional = constant.name->file->path().empty() || (is_conditional(*constant.name) && !is_default);
  for (; is_optional && use.node != nullptr;
       use = use.frame != nullptr ? Place{use.frame->call, use.frame->caller} : Place{})
    if (is_conditional(*use.node, home_)) return true;
  return false;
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
  const bool can_be_stated =
      (constant.scope() == nullptr || (is_at_home(name) && name.frame == nullptr)) && !may_be_undefined(constant, name);
  const auto is_fixed_too = [&](const Variable& other) {
    return !other.is_macro() || &other == &constant ||
           (other.value != nullptr && of({other.value, code_.frame(name, *other.declaration)}).value());
  };
  return range.value() && can_be_stated && std::ranges::all_of(code_.variables(constant.name->text()), is_fixed_too)
             ? assume(name.node->text(), range.low)
             : Range{};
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

// By induction: a flag stays 0 or 1, and a counter stays on one side of where it starts, if every change keeps it so.
Range Values::after_changes(const Variable& variable, const Range& initial, const Frame* frame) {
  constexpr std::int64_t endless = Range::endless;
  std::vector<std::pair<std::int64_t, std::int64_t>> tried;
  for (const Range& invariant : {Range::between(0, 1), Range::between(0, std::max<std::int64_t>(initial.high, 1)),
                                 Range::between(initial.low, endless), Range::between(0, endless),
                                 Range::between(-endless, initial.high), Range{}}) {
    const std::pair bounds(invariant.low, invariant.high);
    if (initial.low < invariant.low || initial.high > invariant.high || std::ranges::count(tried, bounds) != 0)
      continue;
    tried.push_back(bounds);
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

// `i - row * W`, where `row` is `i / W`, is how many people write `i % W`.
std::optional<Range> Values::remainder_in(Place difference) {
  const Node& whole = difference.node->child("left")->bare();
  const std::vector<const Node*> factors = factors_of(*difference.node->child("right"));
  const Variable* dividend = whole.is("identifier") ? code_.resolve(difference.at(whole)) : nullptr;
  for (std::size_t i = 0; i < 2 && factors.size() == 2 && dividend != nullptr && dividend->type() != nullptr; ++i) {
    const Node* quotient = &factors[i]->bare();
    if (const Variable* row = quotient->is("identifier") ? code_.resolve(difference.at(*quotient)) : nullptr) {
      if (row->value == nullptr || row->scope() == nullptr || row->is_parameter() || row->is_shared() ||
          row->has_specifier("static") || code_.has_rival(*row) || !changes(*row).empty() ||
          may_happen_during(changes(*dividend), *row) || as_type(Range::exactly(1 << 20), {row->type()}).low <= 0)
        continue;
      quotient = &row->value->bare();
    }
    if (quotient->op != "/" || is_misread(difference.at(*quotient)) ||
        quotient->child("left")->bare().text() != whole.text() ||
        code_.resolve(difference.at(quotient->child("left")->bare())) != dividend)
      continue;
    const Range width = of(difference.at(*factors[1 - i])), divisor = of(difference.at(*quotient->child("right")));
    const Range number = of(difference.at(whole));
    if (width.value() && divisor.value() == width.value() && number.low >= 0)
      return number.apply("%", Range::exactly(width.low, width.bounds_need | divisor.bounds_need));
  }
  return std::nullopt;
}

}  // namespace bankshot::source
