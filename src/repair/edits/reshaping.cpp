// Edits for an array that is only ever given a subscript for each of its dimensions.
#include <algorithm>

#include "model/text.hpp"
#include "repair/edits/edits.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Snippet;
using source::Use;

// The last subscript expression of each use.
std::vector<const Node*> full_subscripts(const Subject& subject, Draft& draft) {
  const Node& name = *subject.array().name;
  if (draft.is_guarded()) refuse(name, "declares it for instantiations that were not analysed");
  if (subject.part || subject.tile.array.dynamic || !subject.flow->row_types.empty())
    refuse(name,
           subject.tile.array.dynamic ? "leaves its size to the launches" : "declares rows that other types repeat");
  draft.check_declaration_is_own(subject);
  std::vector<const Node*> subscripts;
  for (const Use& use : subject.uses) {
    const std::vector<Index> indices = indices_of(use, draft.values());
    const auto is_plain = [&](const Index& index) {
      const bool is_inside =
          &index == &indices.front() || index.is_confined || index.range.is_within(0, index.step->extent);
      if (&index != &indices.front() && !index.is_confined) draft.rely_on(index.range.bounds_need);
      return index.step->is_subscript && !index.step->starts_anew && is_inside &&
             (indices.size() == 1 || index.is_pure());
    };
    if (use.kind != Use::Kind::access || use.is_reinterpreted || indices.size() != subject.sizes.size() ||
        !std::ranges::all_of(indices, is_plain))
      refuse(*use.anchor.node, "does not reach it by plain subscripts");
    subscripts.push_back(indices.back().first->parent->parent);
  }
  return subscripts;
}

const Node& index_in(const Node& subscript) { return *subscript.child("indices")->children.front(); }

}  // namespace

void swap_dimensions(const Subject& subject, Draft& draft) {
  const auto exchange = [&](const Node& first, const Node& second, const source::Route& route) {
    if (first.text() != second.text())
      draft.edit(first, second, Snippet::quote(second) + "][" + Snippet::quote(first), route);
  };
  const std::vector<const Node*> subscripts = full_subscripts(subject, draft);
  for (std::size_t i = 0; i < subscripts.size(); ++i) {
    const Node& rows = *subscripts[i]->child("argument");
    if (!rows.is("subscript_expression")) refuse(rows, "does not reach it by plain subscripts");
    exchange(index_in(rows), index_in(*subscripts[i]), subject.uses[i].steps.back().route);
  }
  exchange(*subject.sizes[subject.sizes.size() - 2].node, *subject.sizes.back().node, {});
}

// The structure itself stays as it is, since global memory may hold it too.
void pad_elements(const Subject& subject, const layout::Layout& layout, Draft& draft) {
  const source::Variable& array = subject.array();
  const std::vector<const Node*> subscripts = full_subscripts(subject, draft);
  if (std::ranges::count(array.declaration->children, "declarator", &Node::field) != 1)
    refuse(*array.name, "declares several variables at once");
  const std::string text = format(
      "// Keeps the elements of an array apart, so that one member of each reaches different banks.\n"
      "template <typename T>\nstruct @ {{\n\tT value;\n\tchar padding[{}];\n}};",
      (layout.to - layout.from) * layout.unit);
  draft.patch().define(text, {"Padded", "Padded", text});
  draft.edit(*array.type(), *array.type(), Snippet::helper(text) + "<" + Snippet::quote(*array.type()) + ">", {});
  for (std::size_t i = 0; i < subscripts.size(); ++i)
    draft.edit(*subscripts[i], *subscripts[i], Snippet::quote(*subscripts[i]) + ".value",
               subject.uses[i].steps.back().route, source::Patch::Depth::element);
}

}  // namespace bankshot::repair
