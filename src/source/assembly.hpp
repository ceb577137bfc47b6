#pragma once

#include <cstdint>
#include <optional>

#include "source/syntax.hpp"

namespace bankshot::source {

// The bytes that an `asm` statement accesses at the address in an input operand. Nothing if it does anything else with
// the address, such as add to it, or if its instructions are unknown.
std::optional<std::uint32_t> bytes_accessed_at(const Node& operand);

// Whether a function does nothing but turn its pointer into a shared-memory address with `asm`.
bool converts_by_assembly(const Node& function);

}  // namespace bankshot::source
