#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/kernel_info.hpp"
#include "values/array_bounds.hpp"

namespace bankshot::values {

// The allocations that a launch's stores and atomics are meant for. Nothing unless its code shows that for each.
std::optional<std::vector<Region>> written_allocations(const KernelInfo& kernel, std::span<const Intent> intents);

}  // namespace bankshot::values
