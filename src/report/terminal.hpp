#pragma once

#include <string>

#include "report/layout.hpp"
#include "report/report.hpp"
#include "report/sources.hpp"
#include "report/summary.hpp"

namespace bankshot::report {

// A finding as a compiler would put it: place, kind and message; the source line; the cause; what to do. `context` says
// which launches had it.
std::string diagnostic(const Finding& finding, Sources& sources, const Terminal& terminal,
                       std::string_view context = {});

// The findings that matter most, a row for each kernel and shape, and the verdict. About a screen, unless `everything`.
std::string terminal_report(const Report& report, const Summary& summary, const Terminal& terminal, bool everything);

// The counts of each source line, summed over the launches of each kernel.
std::string line_tables(const Report& report, const Terminal& terminal);

}  // namespace bankshot::report
