#pragma once

#include <string_view>
#include <vector>

namespace bankshot::binary {

// The blocks and loops of the PTX text in a cubin, by the line numbers that the machine code refers to. That text is
// the program's PTX without its comments and source locations, so its lines are numbered differently.
class PtxOutline {
 public:
  struct Line {
    int block = 0;  // a number that rises at each label and after each branch
    int loop = -1;  // the index of the innermost loop that holds it
    bool is_branch = false;
  };

  struct Loop {
    int first = 0;  // its label
    int last = 0;   // its branch backwards
    bool innermost = true;
    bool single_exit = true;  // lanes leave only by not taking that branch
  };

  PtxOutline(std::string_view cubin_text, std::string_view ptx);

  // The line that a line of the program's PTX became; 0 if the two texts do not agree there.
  int translate(int ptx_line) const;
  int agreeing_lines() const { return agreeing_lines_; }
  // Line 0 stands for any that the text does not have.
  const Line& line(int number) const;
  const Loop& loop(int index) const { return loops_[index]; }

 private:
  void align(const std::vector<std::string_view>& statements, std::string_view ptx);
  void find_blocks_and_loops(const std::vector<std::string_view>& statements);

  std::vector<int> translations_;
  int agreeing_lines_ = 0;
  std::vector<Line> lines_;
  std::vector<Loop> loops_;
};

}  // namespace bankshot::binary
