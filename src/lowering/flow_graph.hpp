#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "lowering/anchors.hpp"
#include "lowering/sass_map.hpp"

namespace bankshot::lowering {

// The basic blocks of a kernel's machine code, which parts of the PTX each holds, and the ways between them.
class FlowGraph {
 public:
  static constexpr int start = -1;     // as a block: before the first
  static constexpr int any_exit = -1;  // as a part

  struct Copies {
    int part = 0;
    int count = 0;
    bool certain = false;  // the part has run if the block has: it was not turned into guarded instructions
  };

  struct Block {
    std::uint32_t begin = 0, end = 0;  // instructions
    std::vector<int> successors{};
    std::vector<Copies> holds{};
    int routine = -1;  // the first block of what it calls, if that is ptxas's own, as for a division
    bool exits = false;
    bool returns = false;
  };

  // The shortest way to a block that holds some part.
  struct Route {
    std::vector<int> blocks{};  // the last is that block
    int copies = 0;
    int passes = 0;     // the blocks on the way that hold other parts
    int conflicts = 0;  // those of them that cannot have run unless those parts did
  };

  explicit FlowGraph(const KernelCode& code);

  const Anchors& anchors() const { return anchors_; }
  const Block& block(int index) const { return blocks_[index]; }
  // To each of the part's blocks that can be reached with few conflicts, and without going through another of them.
  const std::vector<Route>& routes(int from, int part);
  // The block of the part that lies nearest in the code.
  int nearest_holder(int from, int part) const;
  // The shortest way through one of ptxas's routines.
  const std::vector<int>& way_through(int routine);

 private:
  void link(const KernelCode& code, const std::vector<int>& block_of);
  void link_calls(const KernelCode& code, const std::vector<int>& block_of);
  template <typename IsGoal>
  std::vector<Route> search(const std::vector<int>& first_blocks, IsGoal is_goal) const;

  Anchors anchors_;
  std::vector<Block> blocks_;
  std::vector<std::vector<int>> holders_;  // by part
  std::map<std::pair<int, int>, std::vector<Route>> routes_;
  std::map<int, std::vector<int>> routines_;
};

}  // namespace bankshot::lowering
