#include "source/hidden.hpp"

#include <algorithm>

#include "source/types.hpp"

namespace bankshot::source {
namespace {

constexpr int deepest_alias = 8;

bool has(const Node& node, std::string_view word) { return node.text().find(word) != std::string_view::npos; }

// Then only the kernels that name it can run its methods.
bool is_named_only_in_kernels(const Code& code, const Node& structure) {
  const std::string_view name = simple_name(structure);
  return !name.empty() && std::ranges::all_of(code.named(name), [&](const Node* mention) {
    const Node* owner = mention->enclosing("struct_specifier", "class_specifier");
    const Node* function = mention->enclosing("function_definition");
    return (owner != nullptr && simple_name(*owner) == name) ||
           (function != nullptr && is_kernel(*function) && function->child("body")->contains(*mention));
  });
}

bool is_implicit(const Code& code, const Node& node) {
  if (node.is("field_declaration")) return node.child("default_value") != nullptr;
  if (node.is("optional_parameter_declaration")) return node.enclosing("function_definition") == nullptr;
  if (node.is("lambda_expression")) return has(node, "__device__");
  if (!node.is("function_definition") || is_kernel(node)) return false;
  if (const Node* members = node.enclosing("field_declaration_list"))
    return !is_named_only_in_kernels(code, *members->parent);
  const std::string_view name = simple_name(node);
  return name.empty() || node.text().substr(0, name.data() - node.text().data()).ends_with("::");
}

bool hides_reference_below(const Code& code, Place type, int depth) {
  return type.node->any_below([&](const Node& node) {
    const Variable* alias = node.is("identifier", "type_identifier") ? code.resolve(type.at(node)) : nullptr;
    if (alias == nullptr || alias->name == &node ||
        !alias->declaration->is("alias_declaration", "type_definition", "preproc_def"))
      return false;
    if (alias->is_macro()) return has(*alias->declaration, "&") && alias->value == nullptr;
    return depth == deepest_alias || has(*alias->declaration, "&") ||
           (alias->type() != nullptr && hides_reference_below(code, {alias->type()}, depth + 1));
  });
}

bool names_real(std::string_view name) {
  return !name.ends_with("int") && name.find("2int") == std::string_view::npos &&
         name.find("2uint") == std::string_view::npos &&
         std::ranges::any_of(std::initializer_list<std::string_view>{"float", "double", "half"},
                             [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

bool is_real_below(const Code& code, Place place, int depth) {
  if (place.node == nullptr) return false;
  if (depth == 2 * deepest_alias) return true;
  const Node& node = place.node->bare();
  const auto is_real = [&](const Node* part) { return is_real_below(code, {part, place.frame}, depth + 1); };
  if (node.is("number_literal")) return !literal_value(node.text());
  if (node.is("primitive_type", "sized_type_specifier")) return names_real(node.text());
  if (node.is("sizeof_expression")) return false;
  if (const Node* type = cast_type(node)) return is_real(type);
  if (node.is("subscript_expression")) return is_real(node.child("argument"));
  if (node.is("call_expression")) {
    const std::vector<const Node*> callees = code.callees_of(place.at(node));
    const auto gives_real = [&](const Node* callee) {
      const Node* type = callee->child("type");
      if (type != nullptr && size_of_type(type->text())) return is_real(type);
      return is_real(type) || is_real(node.child("arguments")) || is_real(result_of(*callee));
    };
    if (!callees.empty()) return std::ranges::any_of(callees, gives_real);
    const std::string_view name = simple_name(node);
    return names_real(name) || (name.ends_with('f') && is_plain_function(name)) || is_real(node.child("arguments"));
  }
  if (!node.is("identifier", "type_identifier", "field_identifier"))
    return std::ranges::any_of(node.children,
                               [&](const Node* part) { return part->field != "condition" && is_real(part); });
  const Variable* variable = code.resolve(place.at(node));
  if (variable == nullptr) return node.is("type_identifier") && names_real(node.text());
  if (variable->is_template_parameter() && variable->type() == nullptr) return true;
  if (variable->declaration->parent->is("preproc_params") && place.frame != nullptr) {
    const std::vector<const Node*> arguments = arguments_of(*place.frame->call);
    const std::size_t position = variable->declaration->position();
    return position < arguments.size() && is_real_below(code, {arguments[position], place.frame->caller}, depth + 1);
  }
  const Node* type = variable->type();
  return is_real(type != nullptr && type->text() != "auto" ? type : variable->value);
}

}  // namespace

std::set<const Node*> implicit_code_in(const Code& code) {
  const auto is_a_kernel = [](const Node* any) { return is_kernel(*any); };
  std::set<const Node*> found;
  for (const SourceFile& file : code.files()) {
    for (const Node& node : file.nodes()) {
      if (!is_implicit(code, node)) continue;
      std::set<const Node*> named = code.reachable_from(node);
      const bool is_launcher =
          node.is("function_definition") && !has(node, "__device__") && std::ranges::any_of(named, is_a_kernel);
      if (is_launcher) continue;
      found.insert(&node);
      found.merge(named);
    }
  }
  std::erase_if(found, is_a_kernel);
  return found;
}

bool hides_reference(const Code& code, Place type) {
  return type.node != nullptr && hides_reference_below(code, type, 0);
}

bool may_reach_beyond(const Code& code, const Variable& reference) {
  return reference.is_reference && std::ranges::any_of(code.mentions_of(reference), [&](const Place& mention) {
           const Node& outer = *mention.node->wrapped().parent;
           const Node& user = outer.is("argument_list") ? *outer.parent : outer;
           if (const Node* type = cast_type(user)) return has(*type, "&") || hides_reference(code, mention.at(*type));
           if (user.is("call_expression")) return !is_plain_function(simple_name(user));
           const auto bound = outer.is("init_declarator") ? variable_in(outer) : std::nullopt;
           return (bound && bound->is_reference) || (outer.is("pointer_expression") && outer.op == "&");
         });
}

bool has_far_reaching_functor(const Code& code) {
  const auto reaches_beyond = [&](const Node* parameter) {
    const auto variable = variable_in(*parameter);
    return variable && may_reach_beyond(code, *variable);
  };
  return std::ranges::any_of(code.files(), [&](const SourceFile& file) {
    return std::ranges::any_of(file.nodes(), [&](const Node& node) {
      const Node* name = node.is("parameter_list") ? node.parent->child("declarator") : nullptr;
      const bool is_functor = (name != nullptr && name->text().ends_with("()")) ||
                              (node.is("parameter_list") && node.parent->parent->is("lambda_expression"));
      return is_functor && std::ranges::any_of(node.children, reaches_beyond);
    });
  });
}

bool may_be_real(const Code& code, Place place) { return is_real_below(code, place, 0); }

}  // namespace bankshot::source
