#pragma once

#include <unordered_map>
#include <vector>

#include "ptx/syntax.hpp"

namespace bankshot::lowering {

// A function of the PTX with its parsed body.
struct ParsedFunction {
  const ptx::Function* syntax = nullptr;
  ptx::Body body{};
};

// The blocks and loops of some PTX functions in the order of their text, which is the order that ptxas starts from.
// They are looked up by line, since that is all that the machine code says of where it came from.
class PtxLayout {
 public:
  struct Line {
    int block = 0;  // a number that rises at each label and after each branch
    int loop = -1;  // the index of the innermost loop that holds it
    bool is_branch = false;
  };

  struct Loop {
    int last = 0;  // the line of its branch backwards
    bool innermost = true;
    bool single_exit = true;  // lanes leave only by not taking that branch
  };

  void add(const ParsedFunction& function);

  // A line that holds no statement is in block 0 and in no loop.
  Line line(int number) const;
  const Loop& loop(int index) const { return loops_[index]; }

 private:
  std::unordered_map<int, Line> lines_;
  std::vector<Loop> loops_;
  int blocks_ = 0;
};

}  // namespace bankshot::lowering
