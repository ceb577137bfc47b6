#pragma once

#include <string>

#include "model/inquiry.hpp"
#include "report/layout.hpp"

namespace bankshot::cli {

// The lanes of a global access in the 32-byte sectors that it moves, a row for each 128-byte line.
std::string sector_diagram(const inquiry::GlobalAccess& access, const ArrayView& array,
                           const report::Terminal& terminal);

}  // namespace bankshot::cli
