#pragma once

#include <vector>

#include "source/code.hpp"

namespace bankshot::source {

// The expressions that may change a variable after it is declared: assignments, `++` and `--`; and, as the mention
// itself, whatever gets hold of it by its address or a reference.
std::vector<Place> changes_of(const Code& code, const Variable& variable);

}  // namespace bankshot::source
