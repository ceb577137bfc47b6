#pragma once

#include "model/host_stack.hpp"

namespace bankshot::driver {

// Whether the x86 code that the call returns to starts by comparing the result, as `if (call() != cudaSuccess)` does,
// or by passing it to a function.
bool is_compared(const HostStack& call);

}  // namespace bankshot::driver
