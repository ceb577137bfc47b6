#pragma once

#include <memory>

#include "analysis/analysis.hpp"
#include "machine/program.hpp"

namespace bankshot::checks {

// Finds registers that are touched while their wgmma is in flight. The decoder has listed where the code allows that;
// this sees whether a warp really comes there too early.
std::unique_ptr<analysis::Analysis> check_early_touches(const analysis::Launch& launch,
                                                        const machine::Program& program);

}  // namespace bankshot::checks
