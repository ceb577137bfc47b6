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

bool may_be_written(const Variable& parameter, const Node& kernel, const source::Code& code) {
  if (parameter.has_specifier("const")) return false;
  if (kernel.parent->is("template_declaration") && kernel.file->is_header()) return true;
  const auto is_cast = [&](const source::Place& mention) {
    for (const Node* outer = mention.node; outer != nullptr && !outer->is("compound_statement"); outer = outer->parent)
      if (cast_type(*outer) != nullptr && cast_type(*outer)->text().find_first_of("*&") != std::string_view::npos)
        return true;
    return mention.frame != nullptr;
  };
  return std::ranges::any_of(code.mentions_of(parameter), is_cast);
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
