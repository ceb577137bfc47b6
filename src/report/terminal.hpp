#pragma once

#include <string>

#include "report/diagnostic.hpp"
#include "report/layout.hpp"
#include "report/report.hpp"
#include "report/sources.hpp"
#include "report/summary.hpp"

namespace bankshot::report {

// The findings that matter most, a row for each kernel and shape, and the verdict. About a screen, unless `everything`.
std::string terminal_report(const Report& report, const Summary& summary, const Terminal& terminal, bool everything);

}  // namespace bankshot::report
