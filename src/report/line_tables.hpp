#pragma once

#include <string>

#include "report/layout.hpp"
#include "report/report.hpp"

namespace bankshot::report {

// For each kernel, over all its launches: the counts and the share of the time of each source line, and how busy each
// unit is.
std::string line_tables(const Report& report, const Terminal& terminal);

}  // namespace bankshot::report
