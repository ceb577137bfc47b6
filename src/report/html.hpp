#pragma once

#include <ostream>

#include "report/summary.hpp"

namespace bankshot::report {

// One page that needs no other file: the code in page/, and the report as JSON for it to draw.
void write_html(std::ostream& out, const Report& report, const Summary& summary);

// The same page, with nothing but a trace. page/trace.js says what its JSON holds.
void write_trace_page(std::ostream& out, const std::string& program, std::string_view trace);

}  // namespace bankshot::report
