#pragma once

#include <memory>

#include "analysis/analysis.hpp"
#include "machine/flows.hpp"
#include "machine/global_memory.hpp"

namespace bankshot::checks {

// The races within one launch.
std::unique_ptr<analysis::Analysis> find_races(const analysis::Launch& launch, const machine::Flows& flows,
                                               const machine::GlobalMemory& memory);

}  // namespace bankshot::checks
