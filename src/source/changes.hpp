#pragma once

#include <vector>

#include "source/code.hpp"

namespace bankshot::source {

// The expressions that may change a variable after it is declared: assignments, `++` and `--`; and, as the mention
// itself, whatever gets hold of it by its address or a reference.
std::vector<Place> changes_of(const Code& code, const Variable& variable);

// Whether any of `changes` may happen while a local variable exists, and so outdate what it was set to.
bool may_happen_during(const std::vector<Place>& changes, const Variable& local);

// `list` holds the arguments of a constructor, or an initialiser in braces. Any type but a built-in one may keep a
// reference.
bool may_keep_reference(const Node& list);

}  // namespace bankshot::source
