#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "machine/grid.hpp"

namespace bankshot::values {

// The allocations that a launch's stores and atomics are meant for. Nothing unless its code shows that for each.
std::optional<std::vector<Region>> written_allocations(const machine::Grid& grid,
                                                       std::span<const std::byte> parameters);

}  // namespace bankshot::values
