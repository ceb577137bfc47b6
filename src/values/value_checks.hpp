#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "analysis/analysis.hpp"
#include "machine/grid.hpp"
#include "model/footprint.hpp"
#include "values/array_bounds.hpp"
#include "values/written_memory.hpp"

namespace bankshot::values {

// The checks that follow values: an undefined one or a NaN to where it matters, and a pointer from its array to where
// it is used. Sets Grid::add_follower.
std::unique_ptr<analysis::Analysis> check_values(const analysis::Launch& launch, machine::Grid& grid,
                                                 std::size_t parameter_bytes, std::vector<Intent> intents,
                                                 WrittenMemory& written, Footprint& footprint);

}  // namespace bankshot::values
