// CuTe applies a layout's swizzle to the distance from the tensor's pointer, so an array whose tensors all get the same
// one has had its storage re-mapped.
#include <algorithm>
#include <array>

#include "layout/wording.hpp"
#include "model/text.hpp"
#include "repair/edits/edits.hpp"
#include "repair/edits/rows.hpp"

namespace bankshot::repair {
namespace {

using layout::Swizzle;
using source::Node;
using source::Snippet;
using source::Use;
using source::Variable;

const Node& layout_in(const Use& tensor) { return *arguments_of(*tensor.place.node).back(); }

// Adds the `Swizzle<...>` that `expression` is made from, and the names on the way to them. Whether there was any.
bool find_swizzles(const Node& expression, const source::Code& code, std::set<const Node*>& swizzles,
                   std::set<const Variable*>& names, int depth) {
  constexpr int deepest = 8;
  bool found = false;
  expression.any_below([&](const Node& node) {
    if (node.is("template_type", "template_function") && simple_name(node) == "Swizzle") {
      swizzles.insert(&node);
      found = true;
    }
    const Variable* variable =
        node.is("identifier", "type_identifier") && depth < deepest ? code.resolve({&node}) : nullptr;
    const Node* definition = variable == nullptr          ? nullptr
                             : variable->value != nullptr ? variable->value
                                                          : variable->type();
    if (definition != nullptr && !variable->is_parameter() &&
        find_swizzles(*definition, code, swizzles, names, depth + 1)) {
      names.insert(variable);
      found = true;
    }
    return false;
  });
  return found;
}

// As in `size(layout)` or `cosize_v<Layout>`, which no swizzle changes.
bool is_measured(const Node& mention) {
  const Node* outer = mention.parent;
  while (outer->is("compound_literal_expression", "decltype", "type_descriptor", "qualified_identifier"))
    outer = outer->parent;
  const std::string_view name = outer->is("argument_list", "template_argument_list") ? simple_name(*outer->parent) : "";
  return name == "size" || name == "shape" || name == "rank" || name == "cosize" || name == "cosize_v" ||
         name == "size_v";
}

// Possible if the swizzle is spelt out once, and serves nothing but this array.
bool replace_in_place(const Subject& subject, const layout::Layout& layout, Draft& draft) {
  const source::Code& code = draft.values().code();
  std::set<const Node*> swizzles;
  std::set<const Variable*> names;
  for (const Use& use : subject.uses)
    if (use.kind != Use::Kind::tensor || !find_swizzles(layout_in(use), code, swizzles, names, 0)) return false;
  const auto is_about_array = [&](const source::Place& mention) {
    const auto holds_it = [&](const Variable* name) { return name->declaration->contains(*mention.node); };
    return is_measured(*mention.node) || std::ranges::any_of(names, holds_it) ||
           std::ranges::any_of(subject.uses, [&](const Use& use) { return layout_in(use).contains(*mention.node); });
  };
  for (const Variable* name : names) {
    const bool is_local = name->name->enclosing("function_definition") != nullptr;
    if ((name->name->file->is_header() && !is_local) || code.has_rival(*name) || code.unparsed_mention(*name) ||
        name->declaration->is("field_declaration") ||
        name->declaration->text().find("conditional") != std::string_view::npos ||
        !std::ranges::all_of(code.mentions_of(*name), is_about_array))
      return false;
  }
  const std::vector<const Node*> arguments = arguments_of(**swizzles.begin());
  const auto numbers = [](Swizzle any) { return std::array{any.bits, any.base, any.shift}; };
  if (swizzles.size() != 1 || arguments.size() != 3 ||
      !std::ranges::all_of(arguments, [](const Node* any) { return any->is("number_literal"); }))
    return false;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    draft.edit(*arguments[i], *arguments[i], std::to_string(numbers(layout.swizzle)[i]), {});
  return true;
}

// In a template the size is rounded up for every instantiation, since CuTe's constants cannot be worked out.
void fill_tensor(const Subject& subject, std::int64_t window, Draft& draft) {
  if (subject.tile.array.dynamic) return fill_windows(subject, window * subject.element_bytes, draft);
  const Node& size = *subject.sizes.front().node;
  const bool is_generic = draft.values().home() == nullptr || size.enclosing("template_declaration") != nullptr;
  if (subject.extents.front().is_multiple_of(window) && (!is_generic || subject.extents.front().factor_needs == 0))
    return;
  draft.check_declaration_is_own(subject);
  const Snippet text =
      size.is("binary_expression", "conditional_expression") ? "(" + Snippet::quote(size) + ")" : Snippet::quote(size);
  draft.edit(size, size, "(" + text + format(" + {}) / {} * {}", window - 1, window, window), {});
}

// The functions that put a new swizzle in the place of whichever a layout has. Each gives the start of a call.
class Reswizzling {
 public:
  Reswizzling(const Subject& subject, const layout::Layout& layout, Draft& draft)
      : name_(subject.name), swizzle_("cute::" + layout::name_of(layout.swizzle)), draft_(draft) {
    const Swizzle from = layout.replaced, to = layout.swizzle;
    if (from.bits != to.bits || from.base != to.base) return;
    shortcut_[from.shift] = format(
        "\tif ({}cute::is_same_v<Old, cute::{}>) return index ^ ((index >> {} ^ index >> {}) & {:#x});  // both at "
        "once\n",
        draft.is_guarded() ? "Swizzled && " : "", layout::name_of(from), from.shift, to.shift, to.mask());
  }

  Snippet layout_at(source::Place place) const {
    const std::string swizzled = format("cute::composition({}{{}}, cute::get_nonswizzle_portion(layout))", swizzle_);
    return call(
        place, "layout",
        "The layout of a shared tile, with the swizzle that makes the lanes of a warp reach different banks.",
        format("auto @(Layout layout) {{\n\t{}\n}}",
               draft_.is_guarded() ? format("if constexpr (Swizzled) return {};\n\telse return layout;", swizzled)
                                   : format("return {};", swizzled)));
  }

  Snippet index_at(source::Place place) const {
    return call(
        place, "index", "Where the element that a layout puts at `index` is kept, now that it has another swizzle.",
        format("int @(Layout layout, int index) {{\n\tusing Old = decltype(cute::get_swizzle_portion(layout));\n"
               "\tusing New = {};\n$\treturn {}cute::is_same_v<Old, New> ? index : New{{}}(Old{{}}(index));\n}}",
               swizzle_, draft_.is_guarded() ? "!Swizzled || " : ""));
  }

 private:
  Snippet call(source::Place place, const std::string& noun, std::string_view comment, const std::string& rest) const {
    const std::string text = format("// {}\ntemplate <{}class Layout>\n__device__ __forceinline__ {}", comment,
                                    draft_.is_guarded() ? "bool Swizzled, " : "", rest);
    draft_.patch().define(text, {format("{}_{}", name_, noun), "swizzled_" + noun, text, shortcut_});
    return Snippet::helper(text) + (draft_.is_guarded() ? format("<{}>(", draft_.guard_at(place, "bool", 1)) : "(");
  }

  std::string name_;
  std::string swizzle_;
  std::map<std::int64_t, std::string> shortcut_;  // where the two swizzles change the same bits
  Draft& draft_;
};

}  // namespace

void swizzle_tensors(const Subject& subject, const layout::Layout& layout, Draft& draft) {
  const Use& first = *std::ranges::find(subject.uses, Use::Kind::tensor, &Use::kind);
  const auto scaled =
      layout.is_cute_swizzle() && !layout.unpadding() ? in_units_of(first.bytes.low, layout) : std::nullopt;
  if (!scaled || subject.sizes.size() != 1 || layout.unit != first.bytes.low)
    refuse(*first.place.node, "makes a CuTe tensor of it, which takes only a swizzle");
  draft.rely_on(first.bytes.bounds_need);
  const Node& plain = layout_in(first);
  const Node* function = first.place.node->enclosing("function_definition");
  if (function == nullptr) refuse(*first.place.node, "makes a tensor of it in a macro");
  for (const Use& use : subject.uses)
    if (use.widest_bytes > layout.run_bytes())
      refuse(*use.place.node, format("makes a tensor of it that is accessed {} bytes at once, which that would break",
                                     use.widest_bytes));
  fill_tensor(subject, scaled->window(), draft);
  const auto moves = [](const Use& use) { return !std::ranges::all_of(use.steps, &source::Step::is_zero); };
  if (layout.replaced != Swizzle{} && !draft.is_guarded() && std::ranges::none_of(subject.uses, moves) &&
      replace_in_place(subject, *scaled, draft))
    return;

  const Reswizzling reswizzling(subject, *scaled, draft);
  for (const Use& use : subject.uses) {
    if (use.kind == Use::Kind::tensor) {
      const Node& own = layout_in(use);
      if (moves(use) || use.bytes.low != first.bytes.low || own.text() != plain.text() || !function->contains(own))
        refuse(*use.place.node, "makes another tensor of it, with another start or layout");
      draft.edit(own, own, reswizzling.layout_at(use.place) + Snippet::quote(own) + ")", use.route);
      continue;
    }
    const source::Step* step = use.steps.size() == 1 ? &use.steps.front() : nullptr;
    if (use.kind != Use::Kind::access || step == nullptr || !step->is_subscript || use.bytes.low != first.bytes.low ||
        step->frame != first.place.frame || has_side_effects(plain) ||
        !is_visible(draft.values().code(), first.place.at(plain), use.anchor))
      refuse(*use.anchor.node, "reaches it past its tensor");
    const Node& index = *step->parts.front();
    draft.edit(index, index,
               reswizzling.index_at(use.anchor) + format("{}, ", plain.text()) + Snippet::quote(index) + ")",
               step->route);
  }
}

}  // namespace bankshot::repair
