#include <algorithm>
#include <charconv>

#include "layout/wording.hpp"
#include "model/text.hpp"
#include "repair/edits/edits.hpp"
#include "repair/edits/rows.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Snippet;
using source::Use;

void align(const source::Variable& array, std::uint32_t bytes, Draft& draft) {
  const Node& declaration = *array.declaration;
  const std::string_view text = declaration.text();
  // The parser does not see `__align__`.
  const std::size_t attribute = std::min(text.find("__align__("), text.find("alignas("));
  if (attribute != std::string_view::npos) {
    const std::size_t begin = text.find('(', attribute) + 1;
    std::uint32_t present = 0;
    const std::size_t end = std::from_chars(text.data() + begin, text.data() + text.size(), present).ptr - text.data();
    if (text[end] == ')' && (present >= bytes || draft.patch().replace(declaration, begin, end, std::to_string(bytes))))
      return;
  }
  const auto shared = std::ranges::find(declaration.children, "__shared__", &Node::text);
  const Node& word = shared != declaration.children.end() ? **shared : *declaration.children.front();
  draft.edit(word, word,
             shared != declaration.children.end() ? Snippet::quote(word) + format(" __align__({})", bytes)
                                                  : format("alignas({}) ", bytes) + Snippet::quote(word),
             {});
}

source::Helper helper_for(Use::Form form, const std::string& name, const layout::Layout& in_bytes, bool is_guarded) {
  const std::string formula = layout::index_formula(in_bytes, "address");
  const std::string comment = format(
      "// Where an element of a shared array is kept, so that the lanes of a warp reach different banks.\n"
      "// The array must be aligned to {} bytes, and fill a multiple of them.\n",
      in_bytes.window());
  if (form == Use::Form::integer) {
    return {name + "_address", "swizzled_address",
            format("{}{}__device__ __forceinline__ unsigned @(unsigned address) {{ return {}; }}", comment,
                   is_guarded ? "template <bool Swizzled>\n" : "",
                   is_guarded ? format("Swizzled ? {} : address", formula) : formula)};
  }
  const bool is_element = form == Use::Form::element;
  const std::string noun = is_element ? "element" : "pointer";
  return {format("{}_{}", name, noun), "swizzled_" + noun,
          format("{0}template <{1}typename T>\n__device__ __forceinline__ T{2} @(T{2} {3}) {{\n{4}"
                 "\tconst unsigned address = __cvta_generic_to_shared((const void*){5}{3});\n"
                 "\treturn {6}(T*)__cvta_shared_to_generic({7});\n}}",
                 comment, is_guarded ? "bool Swizzled, " : "", is_element ? '&' : '*', noun,
                 is_guarded ? format("\tif (!Swizzled) return {};\n", noun) : "", is_element ? "&" : "",
                 is_element ? "*" : "", formula)};
}

}  // namespace

void swizzle_addresses(const Subject& subject, const layout::Layout& layout, Draft& draft) {
  const layout::Layout in_bytes = *in_units_of(1, layout);
  const std::int64_t window = in_bytes.window();
  if (subject.part && subject.part->start % window != 0)
    throw Refusal{
        format("it is carved from `{}` at a place that is no multiple of {} bytes", subject.tile.array.name, window)};
  draft.rely_on(subject.flow->element_bytes.bounds_need);
  for (const Use& use : subject.uses) {
    if (use.kind == Use::Kind::fragment) refuse(*use.place.node, "hands it to wmma, which needs plain rows");
    if (use.kind != Use::Kind::access) continue;
    if (may_lead_back(use, subject, draft.values())) refuse(*use.anchor.node, "may lead back into the part before");
    check_stays_whole(use, layout.run_bytes(), subject, draft);
    // Arrays that share code share the function too.
    const source::Helper helper = helper_for(use.form, subject.name, in_bytes, draft.is_guarded());
    const std::string key = helper.text;
    draft.patch().define(key, helper);
    const std::string guard = draft.is_guarded() ? format("<{}>", draft.guard_at(use.anchor, "bool", 1)) : "";
    const Node& node = use.anchor.node->bare();
    draft.edit(node, node, Snippet::helper(key) + guard + "(" + Snippet::quote(node) + ")", use.route,
               source::Patch::Depth::element);
  }
  fill_windows(subject, window, draft);
  const bool is_member = !subject.array().is_shared();
  if (is_member) draft.check_declaration_is_own(subject);
  for (const source::Variable* array : is_member ? std::vector{&subject.array()} : subject.flow->roots)
    align(*array, window, draft);
}

}  // namespace bankshot::repair
