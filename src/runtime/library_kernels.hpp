#pragma once

#include "model/launch_record.hpp"
#include "model/run_options.hpp"

namespace bankshot::runtime {

// A kernel of Thrust, CUB or CUTLASS has no line in the user's files, so its counts and findings go to the host call
// that led to the launch. Lines of the user's own functors stay as they are.
void charge_to_caller(LaunchRecord& record, const SourceLocation& caller, const RunOptions& options);

}  // namespace bankshot::runtime
