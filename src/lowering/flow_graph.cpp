#include "lowering/flow_graph.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <queue>
#include <tuple>
#include <unordered_map>

namespace bankshot::lowering {
namespace {

using binary::SassInstruction;

constexpr int most_conflicts = 2;
constexpr int most_passes = 64;
// In instructions. Where ptxas offers a way around a call, the call is for rare values.
constexpr int cost_of_call = 200;

bool ends_block(const SassInstruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  return name == "BRA" || name == "BRX" || name == "EXIT" || name == "CALL" || name == "RET";
}

bool may_fall_through(const SassInstruction& instruction) {
  const bool has_condition = instruction.mnemonic == "BRA" && instruction.operands.find(',') != std::string_view::npos;
  return !ends_block(instruction) || !instruction.guard.empty() || has_condition;
}

// Slow paths lie at the end of the code and jump back without a condition; they are no loops.
std::vector<int> loop_depths(const KernelCode& code) {
  std::map<int, int> ends;  // by first instruction
  for (int index = 0; index < std::ssize(code.instructions); ++index) {
    const SassInstruction& branch = code.instructions[index];
    if (branch.mnemonic == "BRA" && branch.target >= 0 && branch.target <= index) ends[branch.target] = index;
  }
  const auto last_exit =
      std::ranges::find(code.instructions.rbegin(), code.instructions.rend(), "EXIT", &SassInstruction::mnemonic);
  std::vector<int> depths(code.instructions.size() + 1);
  for (const auto& [first, last] : ends) {
    const int exit = static_cast<int>(code.instructions.rend() - last_exit) - 1;
    if (first < exit && last > exit && !may_fall_through(code.instructions[last])) continue;
    ++depths[first];
    --depths[last + 1];
  }
  std::partial_sum(depths.begin(), depths.end(), depths.begin());
  return depths;
}

}  // namespace

FlowGraph::FlowGraph(const KernelCode& code) : anchors_(code, loop_depths(code)), holders_(anchors_.parts().size()) {
  std::vector<int> block_of(code.instructions.size());
  for (std::uint32_t index = 0; index < code.instructions.size(); ++index) {
    const SassInstruction& instruction = code.instructions[index];
    if (index == 0 || instruction.block != code.instructions[index - 1].block ||
        ends_block(code.instructions[index - 1]))
      blocks_.push_back({.begin = index});
    Block& block = blocks_.back();
    block.end = index + 1;
    block_of[index] = static_cast<int>(blocks_.size()) - 1;

    const int part = anchors_.part_anchored_by(index);
    if (part == Anchors::none) continue;
    auto copies = std::ranges::find(block.holds, part, &Copies::part);
    if (copies == block.holds.end()) {
      const bool certain = anchors_.parts()[part].firm && (instruction.guard.empty() || ends_block(instruction));
      copies = block.holds.insert(copies, {part, 0, certain});
      holders_[part].push_back(block_of[index]);
    }
    ++copies->count;
  }
  link(code, block_of);
  link_calls(code, block_of);
}

void FlowGraph::link(const KernelCode& code, const std::vector<int>& block_of) {
  for (int index = 0; index < std::ssize(blocks_); ++index) {
    Block& block = blocks_[index];
    const SassInstruction& last = code.instructions[block.end - 1];
    block.exits = last.mnemonic == "EXIT";
    block.returns = last.mnemonic == "RET";
    if (last.mnemonic == "BRA" && last.target >= 0) block.successors.push_back(block_of[last.target]);
    if (may_fall_through(last) && index + 1 < std::ssize(blocks_)) block.successors.push_back(index + 1);
  }
}

// A function of the PTX is joined to all its callers, since the path says which it returns to.
void FlowGraph::link_calls(const KernelCode& code, const std::vector<int>& block_of) {
  std::map<int, std::vector<int>> callers;  // by the callee's first block
  for (int index = 0; index + 1 < std::ssize(blocks_); ++index) {
    const SassInstruction& last = code.instructions[blocks_[index].end - 1];
    if (last.mnemonic != "CALL") continue;
    if (last.target >= 0)
      callers[block_of[last.target]].push_back(index);
    else
      blocks_[index].successors = {index + 1};
  }
  for (auto callee = callers.begin(); callee != callers.end(); ++callee) {
    const auto next = std::next(callee);
    const auto first = blocks_.begin() + callee->first;
    const auto last = next == callers.end() ? blocks_.end() : blocks_.begin() + next->first;
    const bool is_routine = std::all_of(first, last, [](const Block& block) { return block.holds.empty(); }) &&
                            std::any_of(first, last, [](const Block& block) { return block.returns; });
    for (const int caller : callee->second) {
      if (is_routine) blocks_[caller].routine = callee->first;
      blocks_[caller].successors.push_back(is_routine ? caller + 1 : callee->first);
      for (auto block = first; block != last && !is_routine; ++block)
        if (block->returns) block->successors.push_back(caller + 1);
    }
  }
}

template <typename IsGoal>
std::vector<FlowGraph::Route> FlowGraph::search(const std::vector<int>& first_blocks, IsGoal is_goal) const {
  using Front = std::tuple<int, int, int, int, int>;  // conflicts, passes, instructions, block, the block before
  std::priority_queue<Front, std::vector<Front>, std::greater<>> fronts;
  for (const int block : first_blocks) fronts.emplace(0, 0, 0, block, start);
  std::unordered_map<int, int> before;
  std::vector<Route> found;
  while (!fronts.empty()) {
    auto [conflicts, passes, length, index, previous] = fronts.top();
    fronts.pop();
    if (!before.emplace(index, previous).second) continue;
    const Block& block = blocks_[index];
    if (is_goal(block)) {
      Route& route = found.emplace_back(Route{.passes = passes, .conflicts = conflicts});
      for (int step = index; step != start; step = before[step]) route.blocks.push_back(step);
      std::ranges::reverse(route.blocks);
      continue;
    }
    conflicts += std::ranges::any_of(block.holds, &Copies::certain) ? 1 : 0;
    passes += block.holds.empty() ? 0 : 1;
    length += static_cast<int>(block.end - block.begin) + (block.routine >= 0 ? cost_of_call : 0);
    if (conflicts > most_conflicts || passes > most_passes) continue;
    for (const int next : block.successors) fronts.emplace(conflicts, passes, length, next, index);
  }
  return found;
}

const std::vector<FlowGraph::Route>& FlowGraph::routes(int from, int part) {
  const auto [entry, is_new] = routes_.try_emplace({from, part});
  if (!is_new) return entry->second;
  const auto copies_in = [part](const Block& block) {
    const auto copies = std::ranges::find(block.holds, part, &Copies::part);
    return copies == block.holds.end() ? 0 : copies->count;
  };
  entry->second = search(from == start ? std::vector{0} : blocks_[from].successors,
                         [&](const Block& block) { return part == any_exit ? block.exits : copies_in(block) > 0; });
  for (Route& route : entry->second) route.copies = copies_in(blocks_[route.blocks.back()]);
  return entry->second;
}

int FlowGraph::nearest_holder(int from, int part) const {
  return std::ranges::min(holders_[part], {}, [from](int block) { return std::abs(block - from); });
}

const std::vector<int>& FlowGraph::way_through(int routine) {
  const auto [entry, is_new] = routines_.try_emplace(routine);
  if (is_new) {
    std::vector<Route> ways = search({routine}, [](const Block& block) { return block.returns; });
    if (!ways.empty()) entry->second = std::move(ways.front().blocks);
  }
  return entry->second;
}

}  // namespace bankshot::lowering
