#pragma once

#include "model/host_stack.hpp"

namespace bankshot::driver {

// Whether the x86 code that the call returns to compares the result, as `if (call() != cudaSuccess)` does, passes it
// on, or keeps it in a variable that it reads later.
bool is_compared(const HostStack& call);

}  // namespace bankshot::driver
