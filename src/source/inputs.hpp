#pragma once

#include "source/values.hpp"

namespace bankshot::source {

// False only if an expression is made of nothing but constants, the thread's place in its block, and the counters of
// loops over those. One run then shows the values that it can have.
bool may_depend_on_input(Values& values, Place expression);

}  // namespace bankshot::source
