#include "fix/constants.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace bankshot::fix {
namespace {

using Value = std::optional<std::int64_t>;

constexpr int most_steps = 2000;  // which also ends a macro that names itself

Value literal(std::string text) {
  std::erase(text, '\'');
  const bool binary = text.starts_with("0b");
  char* rest = nullptr;
  const char* digits = text.c_str() + (binary ? 2 : 0);
  const std::int64_t value = std::strtoll(digits, &rest, binary ? 2 : 0);
  return rest != digits && std::string_view(rest).find_first_not_of("uUlL") == std::string_view::npos ? Value(value)
                                                                                                      : std::nullopt;
}

Value apply(std::string_view op, std::int64_t left, std::int64_t right) {
  const auto a = static_cast<std::uint64_t>(left), b = static_cast<std::uint64_t>(right);
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/" || op == "%") return right <= 0 ? Value() : op == "/" ? left / right : left % right;
  if (op == "<<" || op == ">>") return b >= 64 ? Value() : op == "<<" ? left << right : left >> right;
  if (op == "&") return left & right;
  if (op == "|") return left | right;
  if (op == "^") return left ^ right;
  if (op == "&&") return left != 0 && right != 0;
  if (op == "||") return left != 0 || right != 0;
  if (op == "==" || op == "!=") return (left == right) == (op == "==");
  if (op == "<" || op == ">=") return (left < right) == (op == "<");
  if (op == ">" || op == "<=") return (left > right) == (op == ">");
  return std::nullopt;
}

// Those of the last list in the name that is not inside parentheses or another list.
std::vector<std::string_view> template_arguments(std::string_view name) {
  std::vector<std::string_view> arguments;
  std::size_t start = 0;
  int depth = 0;
  bool in_list = false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (depth == 0 && (c == '<' || c == '(')) in_list = c == '<';
    if (in_list && depth == 1 && (c == ',' || c == '>')) arguments.push_back(name.substr(start, at - start));
    if (in_list && depth == 0 && c == '<') arguments.clear();
    if (depth == 0 || (depth == 1 && c == ',')) start = name.find_first_not_of(' ', at + 1);
    depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
  }
  return arguments;
}

bool is_assigned(const Node* mention) {
  const Node& use = mention->wrapped();
  return use.parent->is("update_expression") || (use.parent->is("assignment_expression") && use.field == "left");
}

}  // namespace

Bindings template_bindings(const Node& function, std::string_view instance) {
  const std::vector<const Node*> parameters = template_parameters_of(function);
  const std::vector<std::string_view> arguments = template_arguments(instance);
  Bindings bindings;
  for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
    const std::string_view argument = arguments[i].substr(arguments[i].rfind(')') + 1);  // "(Mode)2"
    if (const auto variable = variable_in(*parameters[i])) {
      const Value value = argument == "true" ? 1 : argument == "false" ? 0 : literal(std::string(argument));
      if (value) bindings.emplace(variable->name->text(), *value);
    } else if (const Node* type = parameters[i]->child_of_kind("type_identifier")) {
      if (const auto size = size_of_type(argument)) bindings.emplace(type->text(), *size);
    }
  }
  return bindings;
}

std::optional<std::uint32_t> size_of_type(std::string_view name) {
  static constexpr auto sizes = std::to_array<std::pair<std::string_view, std::uint32_t>>({
      {"char", 1},      {"uchar", 1}, {"bool", 1},      {"byte", 1},     {"int8", 1},     {"uint8", 1},
      {"fp8", 1},       {"short", 2}, {"ushort", 2},    {"half", 2},     {"bfloat16", 2}, {"bf16", 2},
      {"f16", 2},       {"int16", 2}, {"uint16", 2},    {"int", 4},      {"uint", 4},     {"unsigned", 4},
      {"float", 4},     {"f32", 4},   {"int32", 4},     {"uint32", 4},   {"double", 8},   {"f64", 8},
      {"long", 8},      {"ulong", 8}, {"long long", 8}, {"longlong", 8}, {"int64", 8},    {"uint64", 8},
      {"ulonglong", 8}, {"size", 8},  {"uint128", 16},
  });
  for (const std::string_view prefix : {"unsigned ", "signed ", "std::", "cute::", "cutlass::", "__", "nv_"})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  if (name.ends_with("_t")) name.remove_suffix(2);
  for (const auto& [scalar, bytes] : sizes) {
    if (name == scalar) return bytes;
    if (name.size() == scalar.size() + 1 && name.starts_with(scalar) && name.back() >= '1' && name.back() <= '4')
      return bytes * (name.back() - '0');
  }
  return std::nullopt;
}

std::optional<std::uint32_t> Constants::size_of(std::string_view type) const {
  const auto bound = bindings_.find(type);
  return bound != bindings_.end() ? bound->second : size_of_type(type);
}

Value Constants::value_of(const Node& expression) const {
  int budget = most_steps;
  return evaluate(expression, budget);
}

Value Constants::evaluate(const Node& expression, int& budget) const {
  const Node& node = expression.bare();
  if (--budget < 0) return std::nullopt;
  if (const auto bound = bindings_.find(node.text()); bound != bindings_.end()) return bound->second;
  const auto operand = [&](std::string_view field) {
    return node.child(field) != nullptr ? evaluate(*node.child(field), budget) : std::nullopt;
  };
  if (node.is("number_literal")) return literal(std::string(node.text()));
  if (node.is("true", "false")) return node.is("true");
  if (node.is("identifier", "type_identifier")) return evaluate_name(node, budget);
  if (node.is("qualified_identifier")) return operand("name");
  if (node.is("type_descriptor")) return operand("type");  // a name among template arguments
  if (node.is("cast_expression")) return operand("value");
  if (node.is("sizeof_expression") && !node.children.empty()) return size_of(node.children.front()->bare().text());
  if (node.is("conditional_expression")) {
    const Value condition = operand("condition");
    return condition ? operand(*condition != 0 ? "consequence" : "alternative") : std::nullopt;
  }
  if (node.is("unary_expression")) {
    const Value value = operand("argument");
    if (!value) return std::nullopt;
    return node.op == "!" ? *value == 0 : node.op == "~" ? ~*value : apply(node.op, 0, *value);
  }
  if (!node.is("binary_expression")) return std::nullopt;
  const Value left = operand("left"), right = left ? operand("right") : std::nullopt;
  return right ? apply(node.op, *left, *right) : std::nullopt;
}

Value Constants::evaluate_name(const Node& name, int& budget) const {
  if (name.text() == "warpSize") return 32;
  const auto variable = code_.resolve(name);
  if (!variable || variable->value == nullptr || variable->is_parameter() || variable->is_template_parameter())
    return std::nullopt;
  const bool is_fixed = variable->declaration->is("preproc_def", "enumerator") ||
                        variable->declaration->text().find("const") != std::string_view::npos;
  if (!is_fixed && std::ranges::any_of(code_.mentions_of(*variable), is_assigned)) return std::nullopt;
  return evaluate(*variable->value, budget);
}

}  // namespace bankshot::fix
