#pragma once

#include <array>
#include <bit>
#include <vector>

#include "model/events.hpp"

namespace bankshot::machine {

// Charges the lanes that are idle in an instruction to the branches that sent them the other way.
class DivergenceMeter {
 public:
  void clear() { splits_.clear(); }

  void note_split(BranchCounts& branch, std::uint64_t block, LaneMask taken, LaneMask not_taken) {
    if (branch.divergent++ == 0 || block < branch.first_block) {
      branch.first_block = block;
      branch.first_split = {taken, not_taken};
    }
    splits_.push_back({&branch, {taken, not_taken}});
  }

  void note_run(LaneMask lanes, std::uint64_t instructions) {
    if (!splits_.empty()) charge(lanes, instructions);
  }

 private:
  struct Split {
    BranchCounts* branch;
    std::array<LaneMask, 2> sides;
  };

  void charge(LaneMask lanes, std::uint64_t instructions);

  std::vector<Split> splits_;
};

}  // namespace bankshot::machine
