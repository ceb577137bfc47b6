#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "analysis/analysis.hpp"
#include "engine/module.hpp"
#include "machine/grid.hpp"
#include "model/footprint.hpp"
#include "values/written_memory.hpp"

namespace bankshot::engine {

// The checks run on every launch, and the counts on those that are `counted`. `footprint` is filled when they report.
std::vector<std::unique_ptr<analysis::Analysis>> analyses_of(const analysis::Launch& launch, Kernel& kernel,
                                                             machine::Grid& grid, std::span<const std::byte> parameters,
                                                             values::WrittenMemory& written, bool counted,
                                                             Footprint& footprint);

}  // namespace bankshot::engine
