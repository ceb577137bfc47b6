#pragma once

#include <memory>

#include "analysis/analysis.hpp"
#include "model/footprint.hpp"

namespace bankshot::checks {

// Records the bytes of global memory that a launch touches, to be held against other streams and the host.
std::unique_ptr<analysis::Analysis> record_footprint(const analysis::Launch& launch, Footprint& footprint);

}  // namespace bankshot::checks
