// Swapping x and y in threadIdx, in blockDim and in every launch gives the block the same threads under other names.
// Only which of them share a warp changes, so the kernel must do nothing that can tell.
#include <algorithm>
#include <array>

#include "repair/mends/remedies.hpp"
#include "source/hidden.hpp"
#include "source/launches.hpp"
#include "source/types.hpp"

namespace bankshot::repair {
namespace {

using source::Node;
using source::Snippet;

void check_knows_no_warps(const Node& function, const source::Code& code) {
  function.any_below([&](const Node& node) {
    if (node.is("ERROR", "preproc_include") || (node.is("preproc_arg") && node.text().find("##") != std::string::npos))
      refuse(node, "has code that cannot be followed");
    if (node.is("gnu_asm_expression") || node.text() == "volatile" || node.text() == "warpSize")
      refuse(node, "may rely on which threads share a warp");
    if (node.is("call_expression") && cast_type(node) == nullptr && code.callees_of({&node}).empty() &&
        !source::is_plain_function(simple_name(node)))
      refuse(node, "calls a function that may rely on which threads share a warp");
    return false;
  });
}

bool is_index_or_extent(const Node& node) {
  return node.is("identifier") && (node.text() == "threadIdx" || node.text() == "blockDim");
}

void swap_in_launch(const Node& block, const source::Code& code, source::Patch& patch) {
  const Node& node = block.bare();
  if (node.is("identifier")) {
    const source::Variable* variable = code.resolve({&node});
    if (variable != nullptr && (variable->type() == nullptr || variable->type()->text() != "dim3"))
      refuse(node, "launches it with a block that is no `dim3`");
    const std::string name(node.text());
    patch.replace(node, "dim3(" + name + ".y, " + name + ".x, " + name + ".z)");
    return;
  }
  const std::vector<const Node*> extents = arguments_of(node);
  if (!node.is("call_expression") || simple_name(node) != "dim3" || extents.size() < 2 ||
      has_side_effects(*node.child("arguments")))
    refuse(node, "launches it with a block whose extents cannot be swapped");
  if (extents[0]->text() != extents[1]->text())
    patch.replace(*extents[0], *extents[1], Snippet::quote(*extents[1]) + ", " + Snippet::quote(*extents[0]));
}

}  // namespace

Remedy with_swapped_axes(const Node& kernel, const source::Code& code) {
  source::Values values(code, &kernel);
  const source::Launches launches = launches_of(values);
  if (!launches.obstacle.empty()) throw Refusal{"its launches would have to change, and " + launches.obstacle};
  if (code.definitions_of(simple_name(kernel)).size() != 1) refuse(kernel, "is one of several kernels of that name");
  for (const std::string_view name : {"threadIdx", "blockDim"})
    for (const std::uint32_t at : kernel.file->unparsed(name))
      if (kernel.begin <= at && at < kernel.end) refuse(kernel, "has code that cannot be followed");

  check_knows_no_warps(kernel, code);
  for (const Node* callee : code.reachable_from(kernel)) {
    if (callee == &kernel) continue;
    check_knows_no_warps(*callee, code);
    if (callee->any_below(is_index_or_extent)) refuse(*callee, "uses the thread's index outside the kernel");
  }
  const auto is_built_in = [&](const Node& node) {
    return is_index_or_extent(node) && code.resolve({&node}) == nullptr;
  };
  for (const Node* other : implicit_code_in(code)) {
    if (kernel.contains(*other)) continue;
    if (other->any_below(is_built_in)) refuse(*other, "uses the thread's index outside the kernel");
    if (other->text().find("__device__") != std::string_view::npos) check_knows_no_warps(*other, code);
  }

  Remedy remedy{"swap x and y in `threadIdx`, `blockDim` and the launches' blocks"};
  kernel.any_below([&](const Node& node) {
    if (!is_index_or_extent(node)) return false;
    const Node* axis = node.parent->is("field_expression") ? node.parent->child("field") : nullptr;
    if (axis == nullptr || code.resolve({&node}) != nullptr) refuse(node, "uses the thread's index as a whole");
    if (axis->text() != "z") remedy.patch.replace(*axis, axis->text() == "x" ? "y" : "x");
    return false;
  });
  for (const Node* block : launches.all_blocks) {
    if (block->enclosing("preproc_def", "preproc_function_def") != nullptr) refuse(*block, "launches it in a macro");
    swap_in_launch(*block, code, remedy.patch);
  }
  return remedy;
}

}  // namespace bankshot::repair
