// Expressions, calls and types. Names are in values_names.cpp, and branches in values_conditions.cpp.
#include "source/values.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "source/hidden.hpp"
#include "source/types.hpp"

namespace bankshot::source {
namespace {

constexpr int most_steps = 4000;  // for one expression
constexpr int deepest_step = 200;
constexpr std::size_t most_premises = 64;
constexpr std::int64_t largest_block = 1024;

// The higher, the tighter.
int precedence_of(const Node& node) {
  if (node.is("conditional_expression", "assignment_expression", "comma_expression")) return 0;
  if (!node.is("binary_expression")) return 4;
  if (node.op == "*" || node.op == "/" || node.op == "%") return 3;
  return node.op == "+" || node.op == "-" ? 2 : 1;
}

bool is_chain_of(const Node& node, std::string_view op) {
  return precedence_of(node) != precedence_of(*node.parent) ||
         (node.op == op && is_chain_of(*node.children.front(), op));
}

// Whether `text`, pasted in the place of `operand`, still acts as one.
bool holds_together(const Node& text, const Node& operand) {
  const Node& outer = *operand.parent;
  const int inner = precedence_of(text), around = precedence_of(outer);
  if (inner == 4 || inner > around) return true;
  if (inner != around || inner < 2) return false;
  if (operand.field == "left" || outer.op == "+") return true;
  return outer.op == "*" && text.op == "*" && is_chain_of(*text.children.front(), "*");
}

bool is_operator(const Node& node) {
  return node.is("binary_expression", "unary_expression", "conditional_expression", "cast_expression");
}

// Whether it is a part of a subscript's own arithmetic, and so an integer.
bool is_in_subscript(const Node& node) {
  const Node* outer = node.parent;
  while (outer->is("binary_expression", "parenthesized_expression")) outer = outer->parent;
  return outer->is("subscript_argument_list");
}

}  // namespace

Values::Values(const Code& code, const Node* home, std::string_view instance) : code_(code), home_(home) {
  if (home == nullptr) return;
  const std::vector<const Node*> parameters = template_parameters_of(*home);
  const std::vector<std::string_view> arguments = template_arguments_in(instance);
  for (std::size_t i = 0; i < parameters.size() && arguments.size() == parameters.size(); ++i) {
    const auto parameter = variable_in(*parameters[i]);
    if (!parameter) continue;
    const std::string_view name = parameter->name->text();
    const bool is_type = parameter->name->is("type_identifier");
    const bool is_enumerator = arguments[i].starts_with('(');  // "(Mode)2"
    const std::optional<std::int64_t> value = is_type ? std::optional<std::int64_t>(size_of_type(arguments[i]))
                                                      : literal_value(arguments[i].substr(arguments[i].rfind(')') + 1));
    if (!value) continue;
    const Range range = assume(is_type         ? format("sizeof({})", name)
                               : is_enumerator ? format("int({})", name)
                                               : std::string(name),
                               *value);
    bound_[parameter->name] = range;
    template_premises_ |= range.bounds_need;
  }
  assumed_.clear();  // these are found by their declarations

  home->any_below([&](const Node& node) {
    if (!node.is("launch_bounds") || node.children.empty() || is_conditional(node, home)) return false;
    const Range most = of({node.children.front()});
    if (most.value()) block_.emplace().fill({.low = 1, .high = most.high, .bounds_need = most.bounds_need});
    return true;
  });
}

Range Values::assume(std::string_view expression, std::int64_t value) {
  auto premise = std::ranges::find(premises_, expression, &Premise::expression);
  if (premise == premises_.end()) {
    if (premises_.size() == most_premises) return {};
    premise = premises_.insert(premise, {std::string(expression), value});
  }
  if (premise->value != value) return {};
  Range range = Range::exactly(value, Premises{1} << (premise - premises_.begin()));
  range.is_premise = true;
  return assumed_[std::string(expression)] = range;
}

void Values::limit_block(const std::array<Range, 3>& extents) { block_ = extents; }

void Values::bind(const Variable& parameter, const Range& value) { bound_[parameter.name] = value; }

bool Values::is_at_home(Place place) const { return home_ == nullptr || home_->contains(*place.outside_macros().node); }

Range Values::of(Place expression) {
  if (depth_ == 0) steps_left_ = most_steps;
  if (expression.node == nullptr || --steps_left_ < 0 || depth_ == deepest_step) return {.subtracts = true};
  ++depth_;
  const Range range = evaluate(expression.bare());
  --depth_;
  return range;
}

Range Values::evaluate(Place expression) {
  const Node& node = *expression.node;
  if (node.is("number_literal", "true", "false")) {
    const auto value = literal_value(node.text());
    return value ? Range::exactly(*value) : Range{};
  }
  if (const auto known = assumed_.find(node.text());
      known != assumed_.end() && expression.frame == nullptr && is_at_home(expression)) {
    const Variable* local = node.is("identifier") ? code_.resolve(expression) : nullptr;
    if (local == nullptr || local->scope() == nullptr || local->has_specifier("constexpr")) return known->second;
  }
  if (node.is("identifier", "type_identifier", "qualified_identifier")) return evaluate_name(expression);
  if (node.is("field_expression")) return narrowed(evaluate_builtin(node), expression, {});
  if (node.is("type_descriptor", "parameter_declaration", "initializer_list", "argument_list"))
    return node.children.size() == 1 ? of(expression.at(*node.children.front())) : Range{};
  if (node.is("sizeof_expression") && node.children.size() == 1) return size_of(expression.at(*node.children.front()));
  if (is_misread(expression)) return {.subtracts = true};
  if (const Node* type = cast_type(node)) return as_type(of(expression.at(*cast_operand(node))), expression.at(*type));
  return node.is("call_expression") ? evaluate_call(expression) : evaluate_operator(expression);
}

Range Values::evaluate_operator(Place expression) {
  const Node& node = *expression.node;
  const auto operand = [&](std::string_view field) { return of({node.child(field), expression.frame}); };
  if (node.is("binary_expression")) {
    if (const auto rest = node.op == "-" ? remainder_in(expression) : std::nullopt) return *rest;
    const Range result = operand("left").apply(node.op, operand("right"));
    // A fraction times 32 is no multiple of 32.
    const bool may_be_fraction = node.op == "*" && result.factor > 1 && result.high == Range::endless &&
                                 !is_in_subscript(node) && may_be_real(code_, expression);
    return may_be_fraction ? Range{.subtracts = result.subtracts} : result;
  }
  if (node.is("unary_expression")) {
    const Range zero = Range::exactly(0), argument = operand("argument");
    return node.op == "!"   ? argument.apply("==", zero)
           : node.op == "~" ? Range::exactly(-1).apply("-", argument)
                            : zero.apply(node.op, argument);
  }
  if (!node.is("conditional_expression")) return {};
  const Range condition = operand("condition");
  if (!condition.value()) return operand("consequence").or_else(operand("alternative"));
  return operand(condition.low != 0 ? "consequence" : "alternative") + Range::exactly(0, condition.bounds_need);
}

Range Values::evaluate_call(Place call) {
  const std::vector<const Node*> callees = code_.callees_of(call), arguments = arguments_of(*call.node);
  const std::string_view name = simple_name(*call.node);
  if (callees.empty() && arguments.size() == 2 && (name == "min" || name == "max")) {
    const Range one = of(call.at(*arguments.front())), other = of(call.at(*arguments.back()));
    // A negative number may be taken for a large one.
    if (name == "min" && (one.low < 0) != (other.low < 0))
      return one.or_else(other).at_most((one.low < 0 ? other : one).high, 0);
    if (one.low < 0 || other.low < 0) {
      const bool is_raised = name == "max" && is_signed(call);
      return is_raised ? one.or_else(other).at_least(std::max(one.low, other.low), 0) : one.or_else(other);
    }
    if (name == "max" && one.value() && other.value())
      return Range::exactly(std::max(one.low, other.low), one.bounds_need | other.bounds_need);
    return name == "min" ? one.or_else(other).at_most(std::min(one.high, other.high), 0) : one.or_else(other);
  }
  const Node* result = callees.size() == 1 && !is_conditional(*callees.front()) ? result_of(*callees.front()) : nullptr;
  if (result == nullptr) return {};
  const Range range = of({result, code_.frame(call, *callees.front())});
  const Node* type = callees.front()->child("type");
  return type != nullptr ? as_type(range, {type}) : range;
}

Range Values::evaluate_builtin(const Node& member) const {
  const std::string_view text = member.text(), object = text.substr(0, text.find('.'));
  const std::size_t axis = std::string_view("xyz").find(text.back());
  if (axis == std::string_view::npos || text.size() != object.size() + 2) return {};
  if (object == "blockIdx" || object == "gridDim") return Range::between(0, Range::endless);
  const Range extent = block_ ? (*block_)[axis] : Range::between(1, largest_block);
  if (object == "blockDim") return extent;
  if (object != "threadIdx") return {};
  return {.low = 0, .high = extent.high - 1, .bounds_need = extent.bounds_need, .per_thread = true};
}

// A narrow type keeps only small numbers as they are, and a real one does not divide as integers do.
Range Values::as_type(const Range& range, Place type) {
  const Node& name = type.node->is("type_descriptor") ? *type.node->child("type") : *type.node;
  const std::string_view text = name.text();
  if (text == "auto") return range;
  if (const Variable* alias =
          name.is("type_identifier") && depth_ < deepest_step ? code_.resolve(type.at(name)) : nullptr) {
    if (!alias->declaration->is("alias_declaration", "type_definition") || alias->type() == nullptr ||
        is_open(*alias, type))
      return {};
    ++depth_;
    const Range meant = as_type(range, {alias->type()});
    --depth_;
    return meant;
  }
  const auto has = [&](std::string_view word) { return text.find(word) != std::string_view::npos; };
  if (text == "bool") return range.is_within(0, 2) ? range : Range::between(0, 1);
  if (!size_of_type(text) ||
      !(has("int") || has("unsigned") || has("long") || has("short") || has("char") || has("size_t")))
    return {};
  const std::uint32_t bytes = *size_of_type(text);
  const bool is_unsigned = text.starts_with('u') || has("::u") || has("size_t");
  if (bytes >= 4) return range;
  const std::int64_t end = std::int64_t{1} << (8 * bytes - (is_unsigned ? 0 : 1));
  return range.is_within(0, end) ? range : is_unsigned ? Range::between(0, end - 1) : Range::between(-end, 2 * end - 1);
}

Range Values::size_of(Place type) {
  if (depth_ == 0) steps_left_ = most_steps;
  const Node* node = &type.node->bare();
  if (node->is("type_descriptor")) {
    if (node->child("declarator") != nullptr) return {};
    node = node->child("type");
  }
  const Variable* alias = node->is("type_identifier", "identifier") ? code_.resolve(type.at(*node)) : nullptr;
  const auto known = assumed_.find(format("sizeof({})", node->text()));
  if (known != assumed_.end() && is_at_home(type)) return known->second;
  if (alias == nullptr) {
    const auto is_defined = [](const Node* name) {
      return name->field == "name" && name->parent->child("body") != nullptr;
    };
    const auto bytes =
        std::ranges::any_of(code_.named(node->text()), is_defined) ? std::nullopt : size_of_type(node->text());
    if (bytes || depth_ == deepest_step || !node->is("type_identifier", "template_type"))
      return bytes ? Range::exactly(*bytes) : Range{};
    ++depth_;
    const Range of_vector = size_of_vector(type.at(*node));
    --depth_;
    return of_vector;
  }
  if (depth_ == deepest_step || !alias->dimensions.empty() || alias->pointers != 0) return {};
  Place meant{alias->is_macro() ? alias->value : alias->type()};
  if (alias->is_parameter() || alias->is_template_parameter()) {
    meant = argument_for(*alias, type.frame);
    if (const auto bound = bound_.find(alias->name); meant.node == nullptr && bound != bound_.end())
      return bound->second;
    if (alias->is_parameter() && !alias->scope()->is("preproc_function_def")) return {};
  } else if (!alias->is_macro() && !alias->declaration->is("alias_declaration", "type_definition")) {
    return {};
  } else {
    meant.frame = type.frame;
  }
  if (meant.node == nullptr) return {};
  ++depth_;
  const Range bytes = size_of(meant);
  --depth_;
  if (!is_open(*alias, type)) return bytes;
  return bytes.value() && (alias->scope() == nullptr || is_at_home(type)) && !may_be_undefined(*alias, type)
             ? assume(format("sizeof({})", node->text()), bytes.low)
             : Range{};
}

Place Values::argument_for(const Variable& parameter, const Frame* frame) const {
  const bool of_template = parameter.is_template_parameter();
  while (frame != nullptr && (of_template ? frame->callee->parent : frame->callee) != parameter.scope())
    frame = frame->caller;
  if (frame == nullptr) return {};
  const std::vector<const Node*> arguments =
      of_template ? template_arguments_of(*frame->call) : arguments_of(*frame->call);
  const std::size_t position = parameter.declaration->position();
  return position < arguments.size() ? Place{arguments[position], frame->caller} : Place{};
}

Place Values::expansion_of(Place operand) {
  const Node& node = *operand.node;
  if (node.is("call_expression")) {
    for (const Node* callee : code_.callees_of(operand))
      if (callee->is("preproc_function_def")) return {result_of(*callee), code_.frame(operand, *callee)};
  }
  const Variable* variable = node.is("identifier") ? code_.resolve(operand) : nullptr;
  if (variable == nullptr) return {};
  if (variable->is_macro()) return {variable->value, code_.frame(operand, *variable->declaration)};
  return variable->declaration->parent->is("preproc_params") ? argument_for(*variable, operand.frame) : Place{};
}

bool Values::is_misread(Place expression) {
  if (!is_operator(*expression.node)) return false;
  if (is_false_cast(code_, expression)) return true;
  return std::ranges::any_of(expression.node->children, [&](const Node* operand) {
    if (is_operator(*operand)) return is_misread(expression.at(*operand));
    Place text = expansion_of(expression.at(*operand));
    for (int depth = 0; text.node != nullptr && !is_operator(*text.node) && depth < deepest_step; ++depth)
      text = expansion_of(text);
    if (text.node == nullptr || depth_ == deepest_step) return false;
    ++depth_;
    const bool misread = !holds_together(*text.node, *operand) || is_misread(text);
    --depth_;
    return misread;
  });
}

}  // namespace bankshot::source
