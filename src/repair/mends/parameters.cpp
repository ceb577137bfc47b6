// `__grid_constant__` lets all threads share one copy of a parameter, so nothing may write to it. The compiler holds
// the kernel to that through `const`, except behind a cast or in a template that it never instantiates.
#include <algorithm>

#include "model/text.hpp"
#include "repair/mends/remedies.hpp"
#include "source/changes.hpp"
#include "source/types.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Variable;

// The parser does not see the word, which may stand before the parameter's node.
bool is_grid_constant(const Node& parameter) {
  const std::size_t position = parameter.position();
  const std::uint32_t begin = position == 0 ? parameter.parent->begin : parameter.parent->children[position - 1]->end;
  return parameter.file->text().substr(begin, parameter.end - begin).find("__grid_constant__") != std::string::npos;
}

// Whether `const` could be cast away, here or in a function that it is handed to, or another build may write to it.
bool escapes_const(const Variable& variable, const source::Code& code, int depth) {
  constexpr int deepest_call = 8;
  return depth == deepest_call || std::ranges::any_of(code.mentions_of(variable), [&](const source::Place& mention) {
           if (mention.frame != nullptr || is_conditional(*mention.node, variable.scope())) return true;
           for (const Node* inner = mention.node; !inner->parent->is("compound_statement", "function_definition");
                inner = inner->parent) {
             const Node& outer = *inner->parent;
             if (cast_type(outer) != nullptr && cast_type(outer)->text().find_first_of("*&") != std::string_view::npos)
               return true;
             std::vector<const Node*> holders;
             if (outer.is("init_declarator")) holders.push_back(&outer);
             if (outer.is("argument_list") && outer.parent->is("call_expression"))
               for (const Node* callee : code.callees_of({outer.parent}))
                 if (inner->position() < parameters_of(*callee).size())
                   holders.push_back(parameters_of(*callee)[inner->position()]);
             for (const Node* declaration : holders) {
               const auto holder = variable_in(*declaration);
               const bool is_copy = holder && holder->type() != nullptr && holder->pointers == 0 &&
                                    !holder->is_reference && holder->dimensions.empty() &&
                                    source::size_of_type(holder->type()->text());
               if (holder && !is_copy && escapes_const(*holder, code, depth + 1)) return true;
             }
           }
           return false;
         });
}

bool may_be_written(const Variable& parameter, const Node& kernel, const source::Code& code) {
  const auto has_mutable = [](const source::SourceFile& file) {
    return std::ranges::any_of(file.nodes(), [](const Node& node) {
      return node.is("type_qualifier") && node.text() == "mutable" && node.parent->is("field_declaration");
    });
  };
  if (std::ranges::any_of(code.files(), has_mutable)) return true;
  if (parameter.has_specifier("const")) return false;
  return (kernel.parent->is("template_declaration") && kernel.file->is_header()) || escapes_const(parameter, code, 0);
}

}  // namespace

Remedy with_grid_constants(const Node& kernel, const source::Code& code, bool only_tensor_maps) {
  if (code.definitions_of(simple_name(kernel)).size() != 1) refuse(kernel, "is one of several kernels of that name");
  Remedy remedy;
  std::string names;
  for (const Node* declaration : parameters_of(kernel)) {
    const auto parameter = variable_in(*declaration);
    if (!parameter || parameter->pointers != 0 || !parameter->dimensions.empty() || is_grid_constant(*declaration))
      continue;
    const bool is_map = simple_name(*parameter->type()).starts_with("CUtensorMap");
    if (!is_map && (only_tensor_maps || source::size_of_type(parameter->type()->text()) ||
                    may_be_written(*parameter, kernel, code)))
      continue;
    // Its prototypes must say the same.
    for (const Node* name : code.named(simple_name(kernel))) {
      const Node* head = name->parent->is("function_declarator") ? name->parent->child("parameters") : nullptr;
      if (head == nullptr || head->children.size() != declaration->parent->children.size()) continue;
      const Node& same = *head->children[declaration->position()];
      const bool is_const = std::ranges::count(same.children, "const", &Node::text) != 0;
      remedy.patch.replace(
          same, (is_const ? "__grid_constant__ " : "__grid_constant__ const ") + source::Snippet::quote(same));
    }
    names += format("{}`{}`", names.empty() ? "" : ", ", parameter->name->text());
  }
  if (names.empty()) refuse(kernel, "has no parameter that is sure never to be written");
  remedy.instruction = format("declare {} `const __grid_constant__`", names);
  return remedy;
}

}  // namespace bankshot::repair
