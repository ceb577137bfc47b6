#pragma once

#include <cstdint>
#include <string_view>

#include "machine/global_memory.hpp"

namespace bankshot::engine {

// Two hashes of 32 bits, of all that kernels can reach and of the lines they printed in whatever order. The low one
// does not depend on where memory happens to lie, but may take a number for a pointer; the high one is of the plain
// bytes. Two runs computed the same if either is equal.
std::uint64_t results_digest(const machine::GlobalMemory& memory, std::string_view printed);

}  // namespace bankshot::engine
