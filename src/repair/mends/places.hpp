#pragma once

#include <vector>

#include "model/stack.hpp"
#include "source/code.hpp"

namespace bankshot::repair {

// The innermost statement at each of a stack's frames that is in a function of the user's, the kernel's first.
std::vector<const source::Node*> statements_of(const Stack& stack, const source::Code& code);

// Whether its children are statements that run one after another.
bool is_sequence(const source::Node& node);

}  // namespace bankshot::repair
