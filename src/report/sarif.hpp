#pragma once

#include <ostream>

#include "report/summary.hpp"

namespace bankshot::report {

// SARIF 2.1.0 for code scanning, with a result for each group of findings. Paths are relative to the working directory.
void write_sarif(std::ostream& out, const Report& report, const Summary& summary);

}  // namespace bankshot::report
