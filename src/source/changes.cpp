#include "source/changes.hpp"

#include <algorithm>

#include "source/types.hpp"

namespace bankshot::source {
namespace {

constexpr int deepest_call = 8;

std::vector<Place> changes_below(const Code& code, const Variable& variable, int depth);

// `list` holds the arguments of a constructor, or an initialiser in braces. Any type but a built-in one may keep a
// reference.
bool may_keep_reference(const Node& list) {
  const Node* owner = list.parent;
  while (owner->is("initializer_list")) owner = owner->parent;
  if (owner->is("assignment_expression", "kernel_call_syntax")) return false;
  const Node* type = owner->child("type");
  if (owner->is("init_declarator")) {
    const auto declared = variable_in(*owner);
    if (!declared || declared->is_reference) return !declared || !declared->has_specifier("const");
    type = declared->type();
  } else if (owner->is("function_declarator")) {
    type = owner->parent->child("type");
  }
  return type == nullptr || (type->text() != "dim3" && !size_of_type(type->text()));
}

bool is_changed_by_call(const Code& code, Place argument, int depth) {
  const Node& call = *argument.node->parent->parent;
  if (!call.is("call_expression")) return may_keep_reference(*argument.node->parent);
  const std::string_view name = simple_name(call);
  const std::vector<const Node*> callees = code.callees_of(argument.at(call));
  // A function whose code is unknown may take a reference, as `divmod(quotient, rest, n)` does.
  if (callees.empty())
    return cast_type(call) == nullptr && !is_plain_function(name) && !name.starts_with("__") &&
           !name.starts_with("cuda") && !name.ends_with("_matrix_sync") && !size_of_type(name);
  return std::ranges::any_of(callees, [&](const Node* callee) {
    const std::vector<const Node*> parameters = parameters_of(*callee);
    const std::size_t position = argument.node->position();
    const auto parameter = position < parameters.size() ? variable_in(*parameters[position]) : std::nullopt;
    if (!parameter) return callee->is("preproc_function_def");
    if (!parameter->is_reference && !callee->is("preproc_function_def")) return false;
    return depth == deepest_call || !changes_below(code, *parameter, depth + 1).empty();
  });
}

bool is_taken_hold_of(const Code& code, Place mention, int depth) {
  const Node& outer = *mention.node->parent;
  if (outer.is("argument_list")) {
    const Node* type = cast_type(*outer.parent);
    return (type != nullptr && type->text().ends_with('&')) || is_changed_by_call(code, mention, depth);
  }
  if (outer.is("initializer_list")) return may_keep_reference(outer);
  // `Cursor cursor(at);` looks like the declaration of a function.
  if (outer.is("parameter_declaration") && mention.node->field == "type") return may_keep_reference(*outer.parent);
  if (mention.node->is("field_expression") && mention.node->field == "function") return true;
  if (outer.is("init_declarator")) {
    const auto bound = variable_in(outer);
    return !bound || (bound->is_reference && !bound->has_specifier("const"));
  }
  const Node* type = cast_type(outer);
  return outer.is("ERROR", "gnu_asm_output_operand") || (outer.is("pointer_expression") && outer.op == "&") ||
         (outer.op == ">>" && outer.text().starts_with("std::cin")) || (type != nullptr && type->text().ends_with('&'));
}

std::vector<Place> changes_below(const Code& code, const Variable& variable, int depth) {
  std::vector<Place> changes;
  if (code.unparsed_mention(variable)) return {{variable.name}};
  for (const Place& mention : code.mentions_of(variable)) {
    const Node* node = &mention.node->wrapped();
    // `(c ? a : b) = 0` changes either.
    while ((node->parent->is("field_expression") && node->parent->op == ".") ||
           (node->parent->is("conditional_expression") && node->field != "condition"))
      node = &node->parent->wrapped();
    const Node& outer = *node->parent;
    if (outer.is("update_expression") || (outer.is("assignment_expression") && node->field == "left"))
      changes.push_back(node != &mention.node->wrapped() ? mention : mention.at(outer));
    else if (is_taken_hold_of(code, mention.at(*node), depth))
      changes.push_back(mention);
  }
  return changes;
}

}  // namespace

std::vector<Place> changes_of(const Code& code, const Variable& variable) { return changes_below(code, variable, 0); }

}  // namespace bankshot::source
