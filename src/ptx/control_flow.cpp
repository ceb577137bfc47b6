#include "ptx/control_flow.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/error.hpp"
#include "model/text.hpp"
#include "ptx/parser.hpp"

namespace bankshot::ptx {
namespace {

// The statements that a bra or brx.idx can go to.
std::vector<std::size_t> branch_targets(const Statement& statement, const Scopes& scopes) {
  const auto find = [&](std::string_view name, int scope) -> const Label& {
    const Label* label = scopes.find_label(name, scope);
    if (label == nullptr) throw Error(format("PTX line {}: there is no label `{}`", statement.line, name));
    return *label;
  };
  if (statement.mnemonic() != "bra" && statement.mnemonic() != "brx") return {};
  const Label& label = find(statement.operands.empty() ? "" : statement.operands.back().name, statement.scope);
  if (label.targets.empty()) return {label.statement};
  std::vector<std::size_t> targets;
  targets.reserve(label.targets.size());
  for (const std::string_view name : label.targets) targets.push_back(find(name, label.scope).statement);
  return targets;
}

std::vector<BasicBlock> split_into_blocks(const Body& body, const Scopes& scopes) {
  const std::size_t count = body.statements.size();
  std::map<std::size_t, int> block_at{{0, 0}, {count, 0}};
  for (std::size_t index = 0; index < count; ++index) {
    if (!transfers_control(body.statements[index])) continue;
    block_at[index + 1];
    for (const std::size_t target : branch_targets(body.statements[index], scopes)) block_at[target];
  }

  std::vector<BasicBlock> blocks;
  for (auto& [statement, block] : block_at) {
    block = static_cast<int>(blocks.size());
    if (!blocks.empty()) blocks.back().end = statement;
    blocks.push_back({.begin = statement, .end = statement});
  }
  for (BasicBlock& block : blocks) {
    if (block.begin == block.end) continue;
    const Statement& last = body.statements[block.end - 1];
    for (const std::size_t target : branch_targets(last, scopes)) block.targets.push_back(block_at[target]);
    if (last.guard || !transfers_control(last)) block.next = block_at[block.end];
  }
  return blocks;
}

template <typename Block, typename Visit>
void for_each_edge(Block& block, Visit visit) {
  for (auto& target : block.targets) visit(target);
  if (block.next != BasicBlock::none) visit(block.next);
}

// Orders the strongly connected components of a region topologically. Each component with a cycle is a loop: it is
// ordered in the same way, with the edges to its header left out.
class Orderer {
 public:
  explicit Orderer(std::vector<BasicBlock> blocks)
      : blocks_(std::move(blocks)),
        successors_(blocks_.size()),
        predecessors_(blocks_.size()),
        region_(blocks_.size()),
        visited_(blocks_.size(), -1) {
    for (int from = 0; from < static_cast<int>(blocks_.size()); ++from)
      for_each_edge(blocks_[from], [&](int to) {
        successors_[from].push_back(to);
        predecessors_[to].push_back(from);
      });
  }

  std::vector<BasicBlock> ordered() {
    place_region(0, 0);
    std::vector<int> position(blocks_.size());
    for (std::size_t index = 0; index < order_.size(); ++index) position[order_[index]] = static_cast<int>(index);
    std::vector<BasicBlock> result;
    result.reserve(order_.size());
    for (const int block : order_)
      for_each_edge(result.emplace_back(std::move(blocks_[block])), [&](int& to) { to = position[to]; });
    return result;
  }

 private:
  std::vector<int> postorder(int entry) {
    const int region = region_[entry];
    std::vector<int> finished;
    std::vector<std::pair<int, std::size_t>> stack{{entry, 0}};
    visited_[entry] = region;
    while (!stack.empty()) {
      auto& [block, edge] = stack.back();
      if (edge == successors_[block].size()) {
        finished.push_back(block);
        stack.pop_back();
      } else if (const int to = successors_[block][edge++]; region_[to] == region && visited_[to] != region) {
        visited_[to] = region;
        stack.emplace_back(to, 0);
      }
    }
    return finished;
  }

  // Moves what reaches `first` within its region into a new region.
  std::vector<int> take_component(int first) {
    const int region = region_[first];
    std::vector<int> component{first};
    region_[first] = ++regions_;
    for (std::size_t index = 0; index < component.size(); ++index)
      for (const int from : predecessors_[component[index]]) {
        if (region_[from] != region || visited_[from] != region) continue;
        region_[from] = regions_;
        component.push_back(from);
      }
    return component;
  }

  void place_region(int entry, int depth) {
    if (depth > max_nesting) throw Error(format("loops are nested more than {} deep", max_nesting));
    const int region = region_[entry];
    const std::vector<int> finished = postorder(entry);
    for (const int first : finished | std::views::reverse) {
      if (region_[first] != region) continue;
      const std::vector<int> component = take_component(first);
      if (component.size() > 1 || std::ranges::count(predecessors_[first], first) > 0) {
        place_loop(first, depth + 1);
      } else {
        blocks_[first].loop_depth = depth;
        order_.push_back(first);
      }
    }
  }

  void place_loop(int header, int depth) {
    std::vector<int> latches = std::move(predecessors_[header]);
    predecessors_[header].clear();
    std::erase_if(latches, [&](int from) { return region_[from] != region_[header]; });
    place_region(header, depth);
    if (latches == std::vector{order_.back()} && blocks_[order_.back()].loop_depth == depth) return;

    // Lanes that `continue` early wait in this block for the rest.
    const int joined = static_cast<int>(blocks_.size());
    blocks_.push_back({.next = header, .loop_depth = depth});
    order_.push_back(joined);
    for (const int from : latches) for_each_edge(blocks_[from], [&](int& to) { to = to == header ? joined : to; });
  }

  std::vector<BasicBlock> blocks_;
  std::vector<std::vector<int>> successors_;
  std::vector<std::vector<int>> predecessors_;
  std::vector<int> region_;
  std::vector<int> visited_;  // the region in which a search last reached the block
  int regions_ = 0;
  std::vector<int> order_;
};

}  // namespace

bool transfers_control(const Statement& statement) {
  const std::string_view name = statement.mnemonic();
  return name == "bra" || name == "brx" || name == "ret" || name == "exit" || name == "trap";
}

std::vector<BasicBlock> order_for_reconvergence(const Body& body, const Scopes& scopes) {
  return Orderer(split_into_blocks(body, scopes)).ordered();
}

}  // namespace bankshot::ptx
