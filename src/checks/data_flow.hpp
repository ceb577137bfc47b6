#pragma once

#include <memory>

#include "analysis/analysis.hpp"

namespace bankshot::checks {

// Under RunOptions::digest_results, gives the launch's record its DataFlow. Two programs that differ only in the layout
// of shared memory get the same, whatever their inputs hold, if the compiler left their accesses in the same order.
std::unique_ptr<analysis::Analysis> digest_data_flow(const analysis::Launch& launch);

}  // namespace bankshot::checks
