#pragma once

#include <string>
#include <string_view>

#include "model/source_location.hpp"

namespace bankshot::source {

// A kernel in CUDA C++ with a pointer for each slice that a Numba kernel takes of its dynamic shared memory, and with
// the integers that they may depend on. Empty if it has no such memory.
std::string slices_as_pointers(const SourceLocation& kernel, std::string_view name);

}  // namespace bankshot::source
