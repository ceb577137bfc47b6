#include "source/inputs.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "source/changes.hpp"
#include "source/convergence.hpp"

namespace bankshot::source {
namespace {

// Their results follow from their arguments and the thread's place.
constexpr auto functions_of_place = std::to_array<std::string_view>(
    {"min", "max", "abs", "thread_rank", "meta_group_rank", "meta_group_size", "thread_index", "num_threads", "size",
     "this_thread_block", "tiled_partition", "__shfl_sync"});

class Dependence {
 public:
  explicit Dependence(Values& values) : values_(values), code_(values.code()) {}

  bool is_fixed(Place place) {
    if (place.node == nullptr || --steps_left_ < 0) return false;
    place = place.bare();
    const Node& node = *place.node;
    if (node.is("number_literal", "true", "false", "sizeof_expression")) return true;
    if (node.is("qualified_identifier")) return is_fixed(place.at(*node.child("name")));
    if (node.is("identifier")) return is_fixed_name(place);
    if (node.is("field_expression")) return node.op == "." && is_fixed(place.at(*node.child("argument")));
    if (const Node* operand = cast_operand(node)) return !is_false_cast(code_, place) && is_fixed(place.at(*operand));
    if (node.is("call_expression")) return is_fixed_call(place);
    return node.is("binary_expression", "unary_expression", "conditional_expression") &&
           are_fixed(node.children, place);
  }

 private:
  bool are_fixed(const std::vector<const Node*>& nodes, Place place) {
    return std::ranges::all_of(nodes, [&](const Node* node) { return is_fixed(place.at(*node)); });
  }

  bool is_fixed_call(Place call) {
    const std::vector<const Node*> callees = code_.callees_of(call);
    if (!are_fixed(arguments_of(*call.node), call)) return false;
    if (callees.empty()) return std::ranges::count(functions_of_place, simple_name(*call.node)) != 0;
    return std::ranges::all_of(
        callees, [&](const Node* callee) { return is_fixed({result_of(*callee), code_.frame(call, *callee)}); });
  }

  bool is_fixed_name(Place name) {
    const std::string_view text = name.node->text();
    const Variable* variable = code_.resolve(name);
    if (variable == nullptr) return text == "threadIdx" || text == "blockDim" || text == "warpSize";
    if (variable->is_template_parameter() || variable->has_specifier("constexpr") ||
        variable->declaration->is("enumerator") || !seen_.emplace(variable->name, name.frame).second)
      return true;
    if (const Place expansion = values_.expansion_of(name); expansion.node != nullptr) return is_fixed(expansion);
    if (variable->scope() == nullptr || variable->declaration->is("field_declaration"))
      return variable->has_specifier("const") && is_fixed({variable->value});
    if (variable->is_shared() || variable->is_reference || code_.has_rival(*variable)) return false;
    const bool starts_fixed = variable->is_parameter()     ? is_fixed(values_.argument_for(*variable, name.frame))
                              : variable->value != nullptr ? is_fixed(name.at(*variable->value))
                                                           : variable->declaration->is("declaration");
    return starts_fixed && std::ranges::all_of(changes_of(code_, *variable), [&](const Place& change) {
             return change.frame == nullptr && is_fixed_change(*variable, name.at(*change.node));
           });
  }

  bool is_fixed_change(const Variable& variable, Place change) {
    const Node& node = *change.node;
    if (const Node* assembly = node.enclosing("gnu_asm_expression"))
      return assembly->text().find("%laneid") != std::string_view::npos;
    if (!node.is("update_expression") &&
        !(node.is("assignment_expression") && is_fixed(change.at(*node.child("right")))))
      return false;
    for (const Node* outer = node.parent; outer != nullptr && variable.scope()->contains(*outer);
         outer = outer->parent) {
      const bool decides = is_loop(*outer) || outer->is("if_statement", "switch_statement", "lambda_expression");
      const Node* condition = decides ? condition_of(*outer) : nullptr;
      if (decides && (condition == nullptr || condition->children.empty() || !is_fixed(change.at(*condition))))
        return false;
    }
    return true;
  }

  Values& values_;
  const Code& code_;
  std::set<std::pair<const Node*, const Frame*>> seen_;
  int steps_left_ = 2000;  // which also bounds the recursion
};

}  // namespace

bool may_depend_on_input(Values& values, Place expression) { return !Dependence(values).is_fixed(expression); }

}  // namespace bankshot::source
