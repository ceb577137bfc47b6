#pragma once

#include <cstdint>
#include <string_view>

#include "machine/global_memory.hpp"

namespace bankshot::engine {

// A hash of all that kernels can reach and of what they printed, which two runs that compute the same have in common.
// It does not depend on where memory happens to lie, or on the order of the printed lines.
std::uint64_t results_digest(const machine::GlobalMemory& memory, std::string_view printed);

}  // namespace bankshot::engine
