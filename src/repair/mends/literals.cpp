#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "model/text.hpp"
#include "repair/mends/places.hpp"
#include "repair/mends/remedies.hpp"
#include "source/types.hpp"

namespace bankshot::repair {
namespace {

using source::Node;

// A decimal one without a suffix, which a float can hold.
bool is_double_literal(const Node& node) {
  const std::string text(node.text());
  if (!node.is("number_literal") || text.find_first_of(".eE") == std::string::npos ||
      text.find_first_not_of("0123456789.eE+-") != std::string::npos)
    return false;
  const double value = std::strtod(text.c_str(), nullptr);
  return value == 0 || std::isnormal(static_cast<float>(value));
}

// The kinds of number that an expression is made of, apart from its double literals.
struct Operands {
  bool has_float = false;
  bool has_other = false;  // a double, a wide integer, or anything unknown
};

bool is_math(const Node& call, const source::Code& code) {
  return call.is("call_expression") && code.callees_of({&call}).empty() &&
         source::is_plain_function(simple_name(call)) && simple_name(call) != "printf" &&
         simple_name(call).find("double") == std::string_view::npos;
}

bool is_double_constant(const Node& node, const source::Code& code) {
  const source::Variable* name = node.is("identifier") ? code.resolve({&node}) : nullptr;
  if (name == nullptr) return node.is("identifier") && node.text().starts_with("M_");
  return name->is_macro() && !code.has_rival(*name) && name->value != nullptr && is_double_literal(name->value->bare());
}

void add_type(Operands& operands, const Node* type, const source::Code& code, int depth = 0) {
  constexpr int deepest_alias = 8;
  if (type != nullptr && type->is("type_descriptor")) type = type->child("type");
  if (const source::Variable* alias = type != nullptr ? code.resolve({type}) : nullptr) {
    const bool is_fixed = alias->declaration->is("alias_declaration", "type_definition") && !code.has_rival(*alias) &&
                          !is_conditional(*alias->name) && depth < deepest_alias;
    return add_type(operands, is_fixed ? alias->type() : nullptr, code, depth + 1);
  }
  const std::string_view name = type != nullptr ? type->text() : "";
  const bool is_float = name.starts_with("float") || name.ends_with("half") || name.ends_with("bfloat16");
  operands.has_float |= is_float;
  operands.has_other |= !is_float && source::size_of_type(name).value_or(8) > 4;
}

void add_operands(Operands& operands, const Node& expression, const source::Code& code, int depth = 0) {
  constexpr int deepest_name = 8;
  const Node& node = expression.bare();
  const auto add = [&](const Node* part) { add_operands(operands, *part, code, depth); };
  if (is_double_literal(node) || is_double_constant(node, code)) return;
  if (node.is("number_literal")) {
    const bool is_float = node.text().ends_with('f') || node.text().ends_with('F');
    operands.has_float |= is_float;
    operands.has_other |= !is_float && !source::literal_value(node.text());
  } else if (cast_type(node) != nullptr) {
    add_type(operands, cast_type(node), code);
  } else if (node.is("binary_expression", "unary_expression", "conditional_expression")) {
    for (const Node* part : node.children)
      if (part->field != "condition") add(part);
  } else if (node.is("subscript_expression", "pointer_expression")) {
    add(node.child("argument"));
  } else if (is_math(node, code)) {
    std::ranges::for_each(arguments_of(node), add);
  } else if (node.is("call_expression")) {
    const std::vector<const Node*> callees = code.callees_of({&node});
    operands.has_other |= callees.empty();
    for (const Node* callee : callees) add_type(operands, callee->child("type"), code);
  } else if (node.is("field_expression")) {
    bool is_known = false;
    for (const source::Variable& member : code.variables(simple_name(node))) {
      if (!member.declaration->is("field_declaration")) continue;
      is_known = true;
      add_type(operands, member.type(), code);
    }
    const std::string_view object = node.child("argument")->text();
    if (!is_known && !object.ends_with("Idx") && !object.ends_with("Dim")) add(node.child("argument"));
  } else {
    const source::Variable* variable = node.is("identifier") ? code.resolve({&node}) : nullptr;
    if (variable == nullptr || code.has_rival(*variable) || depth == deepest_name)
      operands.has_other = true;
    else if (variable->is_macro() && variable->value != nullptr)
      add_operands(operands, *variable->value, code, depth + 1);
    else
      add_type(operands, variable->type(), code);
  }
}

// Whether more than its rounding would change in floats: it might overflow, or lose a term altogether.
bool needs_range_of_double(const Node& expression, const source::Code& code) {
  const auto is_double = [&](const Node& node) { return is_double_literal(node) || is_double_constant(node, code); };
  return expression.any_below([&](const Node& node) {
    const std::string_view name = node.is("call_expression") ? simple_name(node) : "";
    if (name.starts_with("exp") || name == "pow" || name == "sinh" || name == "cosh")
      return &node != &expression.bare() && node.any_below(is_double);
    if (!is_double_literal(node)) return false;
    const double value = std::abs(std::strtod(std::string(node.text()).c_str(), nullptr));
    const Node& user = *node.wrapped().parent;
    if (user.op == "*" || user.op == "/") return value != 0 && (value < 1e-15 || value > 1e15);
    if (user.op != "+" && user.op != "-") return false;
    const Node* sum = &user;
    while (sum->wrapped().parent->op == "+" || sum->wrapped().parent->op == "-") sum = sum->wrapped().parent;
    const auto is_other_number = [&](const Node& other) {
      return &other != &node && other.is("number_literal") && other.wrapped().parent->op.find_first_of("+-") == 0;
    };
    return value > 0x1p24 || (value < 1e-5 && sum->any_below(is_other_number));
  });
}

// Whether a literal is in arithmetic on floats whose result is kept as a float, or compared. Anywhere else, as in an
// index or beside a double, its precision may be meant.
bool stands_for_float(const Node& literal, const source::Code& code) {
  const Node* top = &literal;
  while (top->parent->is("parenthesized_expression", "binary_expression", "unary_expression") ||
         (top->parent->is("conditional_expression") && top->field != "condition") ||
         (top->parent->is("argument_list") && is_math(*top->parent->parent, code))) {
    top = top->parent->is("argument_list") ? top->parent->parent : top->parent;
    if (top->is("binary_expression") && top->op.find_first_of("<>=") != std::string_view::npos) break;
  }
  Operands inputs, result;
  add_operands(inputs, *top, code);
  const Node& user = top->parent->is("argument_list") ? *top->parent->parent : *top->parent;
  if (top->op.find_first_of("<>=") != std::string_view::npos)
    result = inputs;
  else if (user.is("assignment_expression"))
    add_operands(result, *user.child("left"), code);
  else if (const auto declared = user.is("init_declarator") ? variable_in(user) : std::nullopt)
    add_type(result, declared->type(), code);
  else if (user.is("return_statement"))
    add_type(result, user.enclosing("function_definition", "lambda_expression")->child("type"), code);
  else
    add_type(result, cast_type(user), code);
  return !inputs.has_other && !result.has_other && result.has_float && !needs_range_of_double(*top, code);
}

}  // namespace

Remedy with_float_literals(const Finding& finding, const source::Code& code) {
  std::vector<Stack> stacks = finding.facts_as<facts::StrayDouble>()->other_places;
  stacks.push_back(finding.stack);
  Remedy remedy{"write float literals, which changes the rounding"};
  for (const Stack& stack : stacks) {
    const std::vector<const Node*> statements = statements_of(stack, code);
    if (statements.empty()) continue;
    statements.back()->any_below([&](const Node& node) {
      const bool is_literal = is_double_literal(node);
      if ((is_literal || is_double_constant(node, code)) && stands_for_float(node, code))
        remedy.patch.replace(node, is_literal ? format("{}f", node.text()) : format("float({})", node.text()));
      return false;
    });
  }
  if (remedy.patch.empty()) throw Refusal{"its lines have no literal that is sure to be meant as a float"};
  return remedy;
}

}  // namespace bankshot::repair
