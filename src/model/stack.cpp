#include "model/stack.hpp"

#include <algorithm>

namespace bankshot {

SourceLocation place_of(const Stack& stack) {
  if (stack.empty()) return {};
  const auto own = std::ranges::find(stack, false, &Frame::library);
  return (own != stack.end() ? *own : stack.front()).source;
}

SourceLocation lead_of(const Stack& stack) {
  const auto lead = std::ranges::find_if(stack, &Frame::leads);
  return lead != stack.end() ? lead->source : place_of(stack);
}

std::vector<SourceLocation> user_lines(const Stack& stack) {
  std::vector<SourceLocation> lines;
  for (const Frame& frame : stack) {
    const SourceLocation line{frame.source.file, frame.source.line};
    if (!frame.library && std::ranges::find(lines, line) == lines.end()) lines.push_back(line);
  }
  return lines;
}

}  // namespace bankshot
