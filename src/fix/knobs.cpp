#include "fix/knobs.hpp"

#include <algorithm>
#include <cctype>

#include "model/text.hpp"

namespace bankshot::fix {
namespace {

constexpr int deepest_definition = 8;

bool is_sum(const Node& node) { return node.is("binary_expression") && node.op == "+"; }

bool is_product(const Node& node) {
  return node.is("binary_expression") && (node.op == "*" || node.op == "/" || node.op == "%");
}

bool is_compound(const Node& node) { return node.is("binary_expression", "conditional_expression"); }

std::optional<std::int64_t> literal_value(const Node& node) {
  return node.is("number_literal") ? Constants(Code(), {}).value_of(node) : std::nullopt;
}

// A name among template arguments is parsed as a type.
std::optional<Variable> variable_named_by(const Code& code, const Node& expression) {
  const Node* node = &expression.bare();
  if (node->is("type_descriptor")) node = node->child("type");
  while (node->is("qualified_identifier")) node = node->child("name");
  return node->is("identifier", "type_identifier") ? code.resolve(*node) : std::nullopt;
}

// Whether changing it can do no more than move things about in shared memory.
bool is_about_layout(const Code& code, const Variable& variable) {
  std::string name(variable.name->text());
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto in_name = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  if (std::ranges::any_of(std::array{"pad", "skew", "pitch", "stride"}, in_name) || name.starts_with("ld")) return true;

  return std::ranges::all_of(code.mentions_of(variable), [&](const Node* mention) {
    const Node* user = mention->enclosing("subscript_expression", "call_expression", "declaration");
    if (user == nullptr) return false;
    if (user->is("call_expression")) return simple_name(*user).ends_with("_matrix_sync");
    while (user->is("subscript_expression")) user = user->child("argument");
    const auto array = user->is("declaration") ? variable_in(*user) : variable_named_by(code, *user);
    return array && array->is_shared();
  });
}

// At the places that make this instantiation, and no other.
bool add_to_template_argument(Patch& patch, const Constants& constants, const Variable& parameter, std::int64_t amount,
                              int depth) {
  const Code& code = constants.code();
  const Node* function = parameter.declaration->parent->parent->child_of_kind("function_definition");
  if (function == nullptr || depth > deepest_definition) return false;
  const std::vector<const Node*> parameters = template_parameters_of(*function);
  const Constants plain(code, {});
  bool changed = false;
  for (const Node* name : code.named(simple_name(*function))) {
    if (!name->parent->is("template_function", "template_type")) continue;
    const std::vector<const Node*> arguments = arguments_of(*name->parent);
    Bindings outer;  // of the caller, if it only hands its own parameters on
    bool matches = true;
    for (std::size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
      const auto inner = variable_in(*parameters[i]);
      const auto bound = inner ? constants.bindings().find(inner->name->text()) : constants.bindings().end();
      if (bound == constants.bindings().end()) continue;
      matches &= plain.value_of(*arguments[i]).value_or(bound->second) == bound->second;
      outer.emplace(arguments[i]->text(), bound->second);
    }
    const std::size_t position = parameter.declaration->position();
    const Node* argument = position < arguments.size() ? arguments[position] : parameter.value;
    if (!matches || argument == nullptr) continue;
    if (const auto handed = variable_named_by(code, *argument); handed && handed->is_template_parameter()) {
      changed |= add_to_template_argument(patch, {code, outer}, *handed, amount, depth + 1);
    } else {
      add_in_place(patch, *argument, amount);
      changed = true;
    }
  }
  return changed;
}

bool turn(Patch& patch, const Constants& constants, const Node& expression, std::int64_t amount, int depth) {
  const Node& node = expression.bare();
  if (is_sum(node)) {
    const Node& padding = *node.child("right");
    return constants.value_of(padding).value_or(0) + amount >= 0 && turn(patch, constants, padding, amount, depth);
  }
  const auto variable = variable_named_by(constants.code(), node);
  if (!variable || depth > deepest_definition || !is_about_layout(constants.code(), *variable)) return false;
  if (variable->is_template_parameter()) return add_to_template_argument(patch, constants, *variable, amount, 0);
  if (variable->value == nullptr || variable->is_parameter()) return false;
  if (!turn(patch, constants, *variable->value, amount, depth + 1)) add_in_place(patch, *variable->value, amount);
  return true;
}

}  // namespace

void add_in_place(Patch& patch, const Node& expression, std::int64_t amount) {
  const Node& node = expression.bare();
  if (const auto value = literal_value(node)) return patch.replace(node, std::to_string(*value + amount));
  if (const auto padding = is_sum(node) ? literal_value(*node.child("right")) : std::nullopt) {
    const Node& rest = *node.child("left");
    if (*padding + amount == 0)
      return patch.replace(is_compound(rest) ? node : node.wrapped(), std::string(rest.text()));
    if (*padding + amount > 0) return patch.replace(*node.child("right"), std::to_string(*padding + amount));
  }
  const bool is_loose = is_compound(node) && !is_sum(node) && node.op != "-" && !is_product(node);
  const bool is_operand = node.parent->is("binary_expression", "return_statement");  // the latter is a macro's body
  patch.surround(
      node, node, format("{}{}", is_operand ? "(" : "", is_loose ? "(" : ""),
      format("{} {} {}{}", is_loose ? ")" : "", amount < 0 ? '-' : '+', std::abs(amount), is_operand ? ")" : ""));
}

bool turn_padding_knob(Patch& patch, const Constants& constants, const Node& expression, std::int64_t amount) {
  return turn(patch, constants, expression, amount, 0);
}

void add_at_source(Patch& patch, const Constants& constants, const Node& expression, std::int64_t amount) {
  if (amount == 0) return;
  const auto variable = variable_named_by(constants.code(), expression);
  if (variable && variable->is_template_parameter() && add_to_template_argument(patch, constants, *variable, amount, 0))
    return;
  const bool is_own = variable && variable->value != nullptr && constants.code().mentions_of(*variable).size() == 1;
  add_in_place(patch, is_own ? *variable->value : expression, amount);
}

std::string as_factor(const Node& expression) {
  const bool is_tight = !is_compound(expression) || is_product(expression);
  return is_tight ? std::string(expression.text()) : format("({})", expression.text());
}

}  // namespace bankshot::fix
