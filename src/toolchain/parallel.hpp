#pragma once

#include <cstddef>
#include <functional>

namespace bankshot::toolchain {

// Calls `job` with each index below `count`, as many at once as compilers should run. Once one has thrown no more are
// started, and the exception of the earliest that threw is rethrown.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace bankshot::toolchain
