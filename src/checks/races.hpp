#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/analysis.hpp"
#include "machine/flows.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::checks {

// The races within one launch. `written` has the allocations that its stores are meant for, if they are known.
std::unique_ptr<analysis::Analysis> find_races(const analysis::Launch& launch, const machine::Flows& flows,
                                               const machine::GlobalMemory& memory,
                                               std::optional<std::vector<Region>> written);

}  // namespace bankshot::checks
