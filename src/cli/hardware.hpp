#pragma once

#include <string>

#include "report/layout.hpp"
#include "runner/program.hpp"

// `--hardware`: Nsight Compute's counters beside Bankshot's.
namespace bankshot::cli {

// Throws Error, which says how to get it.
fs::path find_profiler();

// Runs the program again, on the GPU and with no input or output, and compares the first launches of each kernel that
// `report` has counts for. Throws Error with the profiler's own words if it cannot.
std::string compare_with_hardware(runner::Program& program, const report::Report& report, const fs::path& profiler,
                                  const report::Terminal& terminal);

}  // namespace bankshot::cli
