#include "repair/neighbours.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "model/text.hpp"
#include "repair/edits/index.hpp"
#include "repair/refusal.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Range;
using source::Use;
using source::Variable;
using source::Wanted;

constexpr std::uint32_t widest_vector = 16;

bool is_member(const Subject& subject) { return subject.flow->array != subject.flow->roots.front(); }

// The other static arrays of the function, and all the arrays of the structure that holds this one.
std::vector<Wanted> arrays_beside(const Subject& subject, source::Values& values) {
  std::vector<Wanted> arrays;
  const Variable* root = subject.flow->roots.front();
  const auto add = [&](const Node& node) {
    const auto declared = node.is("identifier", "field_identifier") ? Variable::declared_by(node) : std::nullopt;
    if (!declared || declared->dimensions.empty() || declared->pointers != 0 || &node == root->name) return false;
    if (declared->is_shared() && !declared->has_specifier("extern"))
      arrays.push_back({.variable = values.code().resolve({&node})});
    else if (is_member(subject) && declared->scope() == subject.array().scope())
      arrays.push_back({.variable = root, .members = {std::string(node.text())}});
    return false;
  };
  if (values.home() != nullptr) values.home()->any_below(add);
  if (is_member(subject)) subject.array().scope()->any_below(add);
  return arrays;
}

// Programs cast arrays to vectors without aligning them, and get away with it while the arrays before them are whole
// vectors long.
void check_stays_aligned(const source::Flow& flow) {
  const Variable& array = *flow.array;
  if (array.declaration->text().find("align") != std::string_view::npos) return;
  if (!flow.leak.empty())
    refuse(*array.name,
           format("declares `{}`, which that would move, and which may need to be aligned", array.name->text()));
  for (const Use& use : flow.uses)
    if (use.kind == Use::Kind::fragment || (use.is_reinterpreted && use.bytes.low > flow.element_bytes.low))
      refuse(*use.anchor.node,
             format("needs `{}` to be aligned, which is not declared, and which that would undo", array.name->text()));
}

// Members lie one behind another, so a flat pointer to one can go on into the next.
void check_stays_inside(const source::Flow& flow, source::Values& values) {
  Range size = flow.element_bytes;
  for (const Node* dimension : flow.array->dimensions) size = size.apply("*", values.of({dimension->child("size")}));
  for (const Use& use : flow.uses) {
    const auto is_flat = [](const source::Step& step) {
      return !step.counts_rows && step.extent == 0 && !step.is_zero();
    };
    const bool has_rows =
        std::ranges::any_of(use.steps, [](const auto& step) { return step.counts_rows && !step.is_zero(); });
    if (flow.array->dimensions.size() < 2 || has_rows || std::ranges::none_of(use.steps, is_flat)) continue;
    Range reach = Range::exactly(0);
    for (const Index& index : indices_of(use, values)) reach = reach + index.bytes();
    if (use.kind == Use::Kind::advance || !reach.is_within(0, size.low))
      refuse(*use.anchor.node, format("may go on from `{}` into the next member", flow.array->name->text()));
  }
}

}  // namespace

void check_neighbours(const Subject& subject, const layout::Layout& layout, source::Values& values) {
  const layout::Tile& tile = subject.tile;
  if (tile.array.dynamic) return;
  // A swizzle may align the array, and round up its size.
  const bool shifts = layout.pads() ? layout.bytes_for(tile) % widest_vector != tile.bytes % widest_vector
                                    : is_member(subject) && (tile.address | tile.bytes) % widest_vector != 0;
  if (!shifts && !is_member(subject)) return;
  const auto is_last = [&](const Variable& member) { return member.declaration == member.scope()->children.back(); };
  for (const Wanted& wanted : arrays_beside(subject, values)) {
    const source::Flow flow = flow_of(wanted, values);
    if (shifts && flow.array != subject.flow->array) check_stays_aligned(flow);
    if (!wanted.members.empty() && flow.array != wanted.variable && !is_last(*flow.array))
      check_stays_inside(flow, values);
  }
}

}  // namespace bankshot::repair
