#pragma once

#include <unordered_map>
#include <vector>

#include "lowering/sass_map.hpp"

namespace bankshot::lowering {

// The basic blocks of a kernel's PTX, called parts here to tell them from those of the machine code.
//
// ptxas moves instructions from block to block, so their lines alone do not say where a part went. Each part therefore
// gets an anchor: the one of its statements that is least likely to have moved or been merged. Where the anchor's
// machine instructions are, there the part is, and as many times over.
class Anchors {
 public:
  static constexpr int none = -1;

  struct Part {
    int loop = none;  // the innermost loop that it is in, if that has no loop within it
    int statements = 0;
    bool anchored = false;
    bool firm = false;  // its anchor accesses memory, synchronises or branches, which ptxas does not do on speculation
  };

  // `depths` has, for each machine instruction, the number of loops around it.
  Anchors(const KernelCode& code, const std::vector<int>& depths);

  const std::vector<Part>& parts() const { return parts_; }
  int part_starting_at(int line) const { return find(starts_, line); }
  int part_holding(int line) const { return find(holders_, line); }
  int part_anchored_by(std::size_t instruction) const { return anchored_[instruction]; }

 private:
  static int find(const std::unordered_map<int, int>& table, int line) {
    const auto found = table.find(line);
    return found == table.end() ? none : found->second;
  }

  std::vector<Part> parts_;
  std::unordered_map<int, int> starts_, holders_;  // by line
  std::vector<int> anchored_;
};

}  // namespace bankshot::lowering
