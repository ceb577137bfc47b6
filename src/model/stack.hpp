#pragma once

#include <string>
#include <vector>

#include "model/source_location.hpp"

namespace bankshot {

struct Frame {
  SourceLocation source{};
  std::string function{};  // without template arguments; empty when the program does not say
  bool library = false;    // not in the user's own files
  bool leads = false;      // the frames inside this one only pass on what it gave them, as a wrapper of ldmatrix does
  bool guessed = false;    // the compiler's line table fits other lines too

  bool operator==(const Frame&) const = default;
};

// Innermost first, inlined calls included.
using Stack = std::vector<Frame>;

// The innermost frame in the user's own files, or else the innermost.
SourceLocation place_of(const Stack& stack);
// The line that the user should look at.
SourceLocation lead_of(const Stack& stack);
// The lines of the user's own files, innermost first and each once, without columns.
std::vector<SourceLocation> user_lines(const Stack& stack);

}  // namespace bankshot
