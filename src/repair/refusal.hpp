#pragma once

#include <string>
#include <string_view>

#include "source/code.hpp"

namespace bankshot::repair {

// Thrown where an edit cannot be shown to keep the program's meaning.
struct Refusal {
  std::string why{};
};

[[noreturn]] inline void refuse(const source::Node& node, std::string_view what) {
  throw Refusal{line_of(node).append(" ").append(what)};
}

}  // namespace bankshot::repair
