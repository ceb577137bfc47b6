#pragma once

#include "analysis/sheet.hpp"

namespace bankshot::analysis {

// Records the launch's occupancy, and names its limiter when the kernel has no other way to hide latency. Needs the
// record's counts of instructions and traffic.
void report_occupancy(Sheet& sheet);

}  // namespace bankshot::analysis
