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

// A raw pointer taken from a tensor knows nothing of its swizzle.
void check_no_raw_pointers(const Node& function, const source::Code& code) {
  std::set<const Node*> functions = code.reachable_from(function);
  functions.insert(&function);
  for (const Node* reached : functions) {
    reached->any_below([](const Node& node) {
      const bool is_taken =
          node.is("pointer_expression") && node.op == "&" && node.child("argument")->bare().is("call_expression");
      const std::string_view user =
          is_taken && node.parent->is("argument_list") ? simple_name(*node.parent->parent) : "";
      if ((node.is("call_expression") && simple_name(node) == "data") || (is_taken && user != "cast_smem_ptr_to_uint"))
        refuse(node, "takes a raw pointer from a tensor");
      return false;
    });
  }
}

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

// Possible if the swizzle is spelt out once, and serves nothing but this array.
bool replace_in_place(const Subject& subject, const layout::Layout& layout, Draft& draft) {
  const source::Code& code = draft.values().code();
  std::set<const Node*> swizzles;
  std::set<const Variable*> names;
  for (const Use& use : subject.uses)
    if (use.kind != Use::Kind::tensor || !find_swizzles(layout_in(use), code, swizzles, names, 0)) return false;
  const auto is_about_array = [&](const source::Place& mention) {
    const auto holds_it = [&](const Variable* name) { return name->declaration->contains(*mention.node); };
    return subject.sizes.front().node->contains(*mention.node) || std::ranges::any_of(names, holds_it) ||
           std::ranges::any_of(subject.uses, [&](const Use& use) { return layout_in(use).contains(*mention.node); });
  };
  for (const Variable* name : names) {
    const bool is_local = name->name->enclosing("function_definition") != nullptr;
    if ((name->name->file->is_header() && !is_local) || code.has_rival(*name) || code.unparsed_mention(*name) ||
        name->declaration->is("field_declaration") || !std::ranges::all_of(code.mentions_of(*name), is_about_array))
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

}  // namespace

void swizzle_tensors(const Subject& subject, const layout::Layout& layout, Draft& draft) {
  const Use& first = *std::ranges::find(subject.uses, Use::Kind::tensor, &Use::kind);
  const auto scaled =
      layout.is_cute_swizzle() && !layout.unpadding() ? in_units_of(first.bytes.low, layout) : std::nullopt;
  if (!scaled || subject.sizes.size() != 1 || layout.unit != first.bytes.low)
    refuse(*first.place.node, "makes a CuTe tensor of it, which takes only a swizzle");
  if (draft.is_guarded())
    refuse(*first.place.node, "makes a tensor whose elements differ from one instantiation to another");
  draft.rely_on(first.bytes.bounds_need);
  const bool replaces = layout.replaced != Swizzle{};
  const std::string scope = first.place.node->text().starts_with("cute::") ? "cute::" : "";
  const std::string swizzle = format("{}{}{{}}", scope, layout::name_of(scaled->swizzle));
  const Node& plain = layout_in(first);
  const Node* function = first.place.node->enclosing("function_definition");
  if (function == nullptr) refuse(*first.place.node, "makes a tensor of it in a macro");
  check_no_raw_pointers(*function, draft.values().code());
  fill_tensor(subject, scaled->window(), draft);
  const auto moves = [](const Use& use) { return !std::ranges::all_of(use.steps, &source::Step::is_zero); };
  if (replaces && std::ranges::none_of(subject.uses, moves) && replace_in_place(subject, *scaled, draft)) return;

  for (const Use& use : subject.uses) {
    if (use.kind == Use::Kind::tensor) {
      const Node& own = layout_in(use);
      if (moves(use) || use.bytes.low != first.bytes.low || own.text() != plain.text() || !function->contains(own))
        refuse(*use.place.node, "makes another tensor of it, with another start or layout");
      draft.edit(own, own,
                 format("{0}composition({1}, {0}get_nonswizzle_portion(", scope, swizzle) + Snippet::quote(own) + "))",
                 use.route);
      continue;
    }
    const source::Step* step = use.steps.size() == 1 ? &use.steps.front() : nullptr;
    if (use.kind != Use::Kind::access || step == nullptr || !step->is_subscript || use.bytes.low != first.bytes.low ||
        step->frame != first.place.frame || has_side_effects(plain))
      refuse(*use.anchor.node, "reaches it past its tensor");
    const Node& index = *step->parts.front();
    draft.edit(index, index,
               format("{}({}get_swizzle_portion({})(", swizzle, scope, plain.text()) + Snippet::quote(index) + "))",
               step->route);
  }
}

}  // namespace bankshot::repair
