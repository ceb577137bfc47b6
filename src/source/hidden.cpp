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

const Node* first_node(const Code& code, const std::function<bool(const Node&)>& test) {
  for (const SourceFile& file : code.files())
    if (const auto found = std::ranges::find_if(file.nodes(), test); found != file.nodes().end()) return &*found;
  return nullptr;
}

bool reaches_beyond(const Code& code, const Variable& reference, int depth) {
  if (!reference.is_reference && !reference.declaration->parent->is("preproc_params")) return false;
  return depth == deepest_alias || std::ranges::any_of(code.mentions_of(reference), [&](const Place& mention) {
           const Node* node = &mention.node->wrapped();
           while (node->parent->is("field_expression") && node->parent->op == ".") node = &node->parent->wrapped();
           const Node& outer = *node->parent;
           const Node& user = outer.is("argument_list") ? *outer.parent : outer;
           if (const Node* type = cast_type(user)) return has(*type, "&") || hides_reference(code, mention.at(*type));
           if (outer.is("argument_list") && user.is("call_expression")) {
             const std::vector<const Node*> callees = code.callees_of(mention.at(user));
             return callees.empty() ? !is_plain_function(simple_name(user))
                                    : std::ranges::any_of(callees, [&](const Node* callee) {
                                        const std::vector<const Node*> parameters = parameters_of(*callee);
                                        const auto next = node->position() < parameters.size()
                                                              ? variable_in(*parameters[node->position()])
                                                              : std::nullopt;
                                        return !next || reaches_beyond(code, *next, depth + 1);
                                      });
           }
           const auto bound = outer.is("init_declarator") ? variable_in(outer) : std::nullopt;
           return (bound && bound->is_reference) || (outer.is("pointer_expression") && outer.op == "&") ||
                  (user.is("field_initializer") && has_reference_member(code));
         });
}

// Of those that could be bound to an element of `type`, or of any type if that is null.
bool any_parameter_reaches_beyond(const Code& code, const Node& function, const Node* type) {
  return std::ranges::any_of(parameters_of(function), [&](const Node* parameter) {
    const auto variable = variable_in(*parameter);
    if (!variable || variable->type() == nullptr) return false;
    const bool may_bind = type == nullptr || variable->type()->text() == type->text() ||
                          variable->type()->text() == "auto" || code.resolve({variable->type()}) != nullptr;
    return may_bind && reaches_beyond(code, *variable, 0);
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

bool may_reach_beyond(const Code& code, const Variable& reference) { return reaches_beyond(code, reference, 0); }

bool has_far_reaching_functor(const Code& code) {
  return first_node(code, [&](const Node& node) {
           if (!node.is("function_definition", "lambda_expression") ||
               !any_parameter_reaches_beyond(code, node, nullptr))
             return false;
           return node.is("lambda_expression") || simple_name(node).empty() || !code.calls_of(node);
         }) != nullptr;
}

bool may_bind_far(const Code& code, Place call) {
  const Node& function = *call.node->child("function");
  const Variable* variable = function.is("identifier") ? code.resolve(call.at(function)) : nullptr;
  if (simple_name(function) == "addressof" || simple_name(function) == "ref") return true;
  if (variable == nullptr && !function.is("identifier", "qualified_identifier", "template_function"))
    return has_far_reaching_functor(code);
  // A function of the user's whose definition is in another file may do anything with a reference.
  if (variable == nullptr) {
    return std::ranges::any_of(code.named(simple_name(function)), [](const Node* name) {
      return name->parent->is("function_declarator") && name->parent->text().find('&') != std::string_view::npos;
    });
  }
  if (variable->is_macro())
    return code.reachable_from(*variable->declaration).size() > 1 ||
           variable->declaration->text().find('&') != std::string_view::npos;
  return variable->name->is("type_identifier") ? hides_reference(code, call.at(function))
                                               : has_far_reaching_functor(code);
}

bool may_stray(const Node& method) {
  const Node* declarator = method.child("declarator");
  return (declarator != nullptr && declarator->is("pointer_declarator")) || method.any_below([](const Node& node) {
    const Node* type = cast_type(node);
    return (node.is("pointer_expression") && node.op == "&") ||
           (type != nullptr && type->text().find_first_of("*&") != std::string_view::npos) ||
           (node.is("this") && !node.parent->is("field_expression", "pointer_expression"));
  });
}

const Node* straying_implicit_code(const Code& code, const Node* type) {
  if (type == nullptr) return nullptr;
  const bool is_generic = code.resolve({type}) != nullptr;  // an alias or a template's parameter
  return first_node(code, [&](const Node& node) {
    if (!node.is("function_definition") || node.child("declarator") == nullptr || !has(node, "__device__"))
      return false;
    const bool is_operator = simple_name(node).empty() && !has(*node.child("declarator"), "()(");
    if (!is_operator && node.child("type") != nullptr) return false;  // a constructor has no type
    const Node* owner = node.enclosing("struct_specifier", "class_specifier");
    const bool is_the_elements = owner != nullptr && simple_name(*owner) == simple_name(*type);
    return (is_the_elements && may_stray(node)) ||
           any_parameter_reaches_beyond(code, node, is_generic ? nullptr : type);
  });
}

bool has_reference_member(const Code& code) {
  return first_node(code, [](const Node& node) {
           const auto member = node.is("field_identifier") ? Variable::declared_by(node) : std::nullopt;
           return member && member->is_reference;
         }) != nullptr;
}

bool may_be_real(const Code& code, Place place) { return is_real_below(code, place, 0); }

}  // namespace bankshot::source
