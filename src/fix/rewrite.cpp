#include "fix/rewrite.hpp"

#include <algorithm>

#include "fix/knobs.hpp"
#include "fix/wording.hpp"
#include "model/text.hpp"

namespace bankshot::fix {
namespace {

using Kind = Layout::Kind;

// Whether each use starts with a subscript for every dimension of the declaration.
bool is_fully_subscripted(const Subject& subject) {
  const std::size_t rank = subject.array().dimensions.size();
  const auto is_subscript = [](const Offset& offset) { return offset.declared && offset.subscript != nullptr; };
  return subject.flow.row_types.empty() && std::ranges::all_of(subject.flow.uses, [&](const Use& use) {
           return use.offsets.size() == rank && std::ranges::all_of(use.offsets, is_subscript);
         });
}

void exchange(Patch& patch, const Node& one, const Node& other) {
  if (one.text() == other.text()) return;
  patch.replace(one, std::string(other.text()));
  patch.replace(other, std::string(one.text()));
}

std::vector<Patch> swap_dimensions(const Subject& subject) {
  const std::vector<const Node*>& dimensions = subject.array().dimensions;
  const std::size_t rank = dimensions.size();
  if (rank < 2 || !is_fully_subscripted(subject) || dimensions[rank - 2]->child("size") == nullptr) return {};
  Patch patch(subject.code());
  exchange(patch, *dimensions[rank - 2]->child("size"), *dimensions[rank - 1]->child("size"));
  for (const Use& use : subject.flow.uses)
    exchange(patch, *use.offsets[rank - 2].parts.front(), *use.offsets[rank - 1].parts.front());
  return {patch};
}

// The structure itself stays as it is, since global memory may hold it too.
std::vector<Patch> pad_elements(const Subject& subject, const Layout& layout) {
  const Variable& array = subject.array();
  const auto declarators = std::ranges::count(array.declaration->children, "declarator", &Node::field);
  if (array.dimensions.empty() || declarators != 1 || !is_fully_subscripted(subject)) return {};
  Patch patch(subject.code());
  const std::string padded = patch.define(
      "Padded", format("// Keeps the elements of an array apart, so that one member of each reaches different banks.\n"
                       "template <typename T>\nstruct @ {{\n\tT value;\n\tchar padding[{}];\n}};",
                       (layout.to - layout.from) * layout.unit));
  patch.surround(*array.declaration->child("type"), *array.declaration->child("type"), padded + '<', ">");
  for (const Use& use : subject.flow.uses)
    patch.surround(*use.offsets.back().subscript, *use.offsets.back().subscript, "", ".value");
  if (subject.tile.array.dynamic && !resize(patch, subject, layout)) return {};
  return {patch};
}

// All those in the source that have the present value at once, then each alone.
std::vector<Patch> replace_swizzle(const Subject& subject, const Layout& layout) {
  const auto numbers = [](Swizzle any) { return std::array<std::int64_t, 3>{any.bits, any.base, any.shift}; };
  const auto wanted = numbers(layout.swizzle);
  std::vector<Patch> patches{Patch(subject.code())};
  for (const Node* name : subject.code().named("Swizzle")) {
    const std::vector<const Node*> arguments = arguments_of(*name->parent);
    std::vector<std::int64_t> now;
    for (const Node* argument : arguments)
      if (const auto value = subject.constants.value_of(*argument)) now.push_back(*value);
    if (now.size() != wanted.size()) continue;
    if (layout.replaced.bits == 0 ? now.front() != 0 : !std::ranges::equal(now, numbers(layout.replaced))) continue;
    patches.emplace_back(subject.code());
    for (Patch* patch : {&patches.front(), &patches.back()})
      for (std::size_t i = 0; i < now.size(); ++i)
        add_at_source(*patch, subject.constants, *arguments[i], wanted[i] - now[i]);
  }
  return patches;
}

std::vector<Patch> unpad_and_swizzle(const Subject& subject, const Layout& layout) {
  std::vector<Patch> patches;
  for (Patch& unpadded : change_rows(subject, *layout.unpadding()))
    if (auto patch = swizzle_addresses(std::move(unpadded), subject, layout)) patches.push_back(std::move(*patch));
  return patches;
}

// In `make_tensor(make_smem_ptr(array), layout)`.
std::vector<Patch> compose_swizzle(const Subject& subject, const Layout& layout) {
  Patch patch(subject.code());
  for (const Use& use : subject.flow.uses) {
    const Node* call = use.node->enclosing("call_expression");
    const Node* tensor =
        call != nullptr && simple_name(*call) == "make_smem_ptr" ? call->enclosing("call_expression") : nullptr;
    if (tensor == nullptr || simple_name(*tensor) != "make_tensor" || arguments_of(*tensor).size() != 2) continue;
    const Node& plain = *arguments_of(*tensor).back();
    const std::string_view scope = tensor->text().starts_with("cute::") ? "cute::" : "";
    patch.surround(plain, plain, format("{0}composition({0}{1}{{}}, ", scope, name_of(layout.swizzle)), ")");
  }
  return {patch};
}

}  // namespace

std::uint32_t Subject::bytes_counted_by(const Offset& offset) const {
  if (offset.type.empty() && tile.declaration.element_bytes != 0) return tile.declaration.element_bytes;
  return constants.size_of(offset.type.empty() ? array().type() : offset.type).value_or(tile.unit);
}

std::vector<Patch> patches_for(const Subject& subject, const Layout& layout) {
  if (subject.tile.bulk) return {};
  if (layout.kind == Kind::swizzle && subject.tile.cute && !layout.unpadding()) {
    std::vector<Patch> replaced = replace_swizzle(subject, layout);
    if (replaced.size() > 1 || layout.replaced.bits != 0) return replaced;
  }
  if (layout.kind == Kind::dimension || layout.kind == Kind::pitch) return change_rows(subject, layout);
  if (!subject.flow.leak.empty() || !subject.flow.shared_with.empty()) return {};
  if (layout.unpadding()) return unpad_and_swizzle(subject, layout);
  if (layout.kind == Kind::swap) return swap_dimensions(subject);
  if (layout.kind == Kind::element_padding) return pad_elements(subject, layout);
  if (layout.kind == Kind::split_members) return {};
  if (layout.is_cute_swizzle())
    if (std::vector<Patch> composed = compose_swizzle(subject, layout); composed.front().apply()) return composed;
  return map_indices(subject, layout);
}

}  // namespace bankshot::fix
