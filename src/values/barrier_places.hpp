#pragma once

#include <memory>

#include "analysis/analysis.hpp"

namespace bankshot::values {

// Finds a __syncthreads() that some threads of a block go around, or meet at another. Threads that have returned are
// not waited for, and that is no bug. Barriers with a count, and those that are not aligned, may be met anywhere.
std::unique_ptr<analysis::Analysis> check_barrier_places(const analysis::Launch& launch);

}  // namespace bankshot::values
