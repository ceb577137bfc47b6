#pragma once

#include <string>

#include "report/layout.hpp"
#include "report/report.hpp"

namespace bankshot::report {

// For the first launch of each kernel that ran under the cache model: the bytes at each level of memory, and where that
// puts it on the roofline. Empty if there is none.
std::string hierarchy_table(const Report& report, const Terminal& terminal);

}  // namespace bankshot::report
