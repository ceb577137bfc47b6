#pragma once

#include <ostream>

#include "report/summary.hpp"

namespace bankshot::report {

// One page that needs no other file: the code in page/, and the report as JSON for it to draw.
void write_html(std::ostream& out, const Report& report, const Summary& summary);

}  // namespace bankshot::report
