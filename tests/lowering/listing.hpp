#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "lowering/sass_map.hpp"
#include "model/text.hpp"
#include "ptx/parser.hpp"

namespace bankshot::lowering {

// An instruction with the line of PTX that it came from, or a label with none.
struct Row {
  int line = 0;
  std::string_view text{};
  int times = 1;
};

// A kernel as PTX, whose first statement is on line 1, and as nvdisasm would list it.
class Listing {
 public:
  Listing(std::string_view statements, std::initializer_list<Row> rows)
      : ptx_(format(".version 9.0 .entry k() {{ {}}}", statements)), unit_(ptx::parse_unit(ptx_)) {
    int position = 0;
    for (const Row& row : rows)
      for (int time = 0; time < row.times; ++time)
        text_ += row.line == 0 ? format("{}\n", row.text)
                               : format("\t//## File \".nv_debug_ptx_txt\", line {}\n  /*{:04x}*/ {} ;\n", row.line,
                                        16 * position++, row.text);
    code_.functions.push_back({&unit_.functions.front(), ptx::parse_body(unit_.functions.front())});
    binary::read_function(text_, "", code_.instructions);
  }

  KernelCode& code() { return code_; }

 private:
  std::string ptx_;
  ptx::Unit unit_;
  std::string text_;
  KernelCode code_;
};

}  // namespace bankshot::lowering
