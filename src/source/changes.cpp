#include "source/changes.hpp"

#include <algorithm>

#include "source/hidden.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

constexpr int deepest_call = 8;

std::vector<Place> changes_below(const Code& code, const Variable& variable, int depth);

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
    if (hides_reference(code, {parameter->type()})) return true;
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
    return !bound || (bound->is_reference && !bound->has_specifier("const")) || hides_reference(code, {bound->type()});
  }
  if (const Node* type = cast_type(outer)) return type->text().ends_with('&');
  if (outer.is("return_statement")) return returns_reference(outer);
  if (outer.is("lambda_capture_initializer")) return outer.text().starts_with('&');
  if (outer.is("pointer_expression")) return outer.op == "&";
  if (outer.op == ">>" && outer.text().starts_with("std::cin")) return true;
  // Whatever is not known to read it may change it.
  return !outer.kind.starts_with("preproc_") && !outer.kind.ends_with("_statement") &&
         !outer.is("binary_expression", "unary_expression", "conditional_expression", "assignment_expression",
                   "comma_expression", "subscript_expression", "subscript_argument_list", "field_expression",
                   "call_expression", "sizeof_expression", "condition_clause", "array_declarator",
                   "abstract_array_declarator", "new_declarator", "template_argument_list", "type_descriptor",
                   "decltype", "kernel_call_syntax", "gnu_asm_input_operand", "lambda_capture_specifier",
                   "initializer_pair", "optional_parameter_declaration", "static_assert_declaration",
                   "qualified_identifier");
}

// The expression that a mention is, or is a part of that can be assigned to: `(c ? a : b) = 0` changes either.
Place widened(const Code& code, Place mention) {
  const Node& node = mention.node->wrapped();
  const Node& outer = *node.parent;
  if ((outer.is("field_expression") && outer.op == ".") || (outer.is("comma_expression") && node.field == "right") ||
      (outer.is("conditional_expression") && node.field != "condition"))
    return widened(code, mention.at(outer));
  if (outer.is("return_statement") && mention.frame != nullptr && result_of(*mention.frame->callee) == &node)
    return widened(code, {mention.frame->call, mention.frame->caller});
  const auto is_result = [&](const Node* callee) {
    const Node* result = callee->is("preproc_function_def") ? result_of(*callee) : nullptr;
    return result != nullptr && result->bare().is("identifier");
  };
  if (outer.is("argument_list") && outer.parent->is("call_expression") && outer.children.size() == 1 &&
      std::ranges::any_of(code.callees_of(mention.at(*outer.parent)), is_result))
    return widened(code, mention.at(*outer.parent));
  return mention.at(node);
}

std::vector<Place> changes_below(const Code& code, const Variable& variable, int depth) {
  std::vector<Place> changes;
  if (code.unparsed_mention(variable)) return {{variable.name}};
  for (const Place& mention : code.mentions_of(variable)) {
    const Place whole = widened(code, mention);
    const Node* node = whole.node;
    const Node& outer = *node->parent;
    if (outer.is("update_expression") || (outer.is("assignment_expression") && node->field == "left"))
      changes.push_back(node != &mention.node->wrapped() ? mention : mention.at(outer));
    else if (is_taken_hold_of(code, whole, depth))
      changes.push_back(mention);
  }
  return changes;
}

}  // namespace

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

std::vector<Place> changes_of(const Code& code, const Variable& variable) { return changes_below(code, variable, 0); }

bool may_happen_during(const std::vector<Place>& changes, const Variable& local) {
  return std::ranges::any_of(changes, [&](const Place& change) {
    return change.node->op.empty() || change.frame != nullptr || local.scope()->contains(*change.node) ||
           change.node->enclosing("lambda_expression") != nullptr;
  });
}

}  // namespace bankshot::source
