#pragma once

#include <compare>
#include <string>

namespace bankshot {

struct SourceLocation {
  std::string file{};  // empty when the program has no line information
  int line = 0;
  int column = 0;

  auto operator<=>(const SourceLocation&) const = default;
};

}  // namespace bankshot
