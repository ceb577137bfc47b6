#pragma once

#include "binary/declarations.hpp"
#include "report/report.hpp"
#include "runner/program.hpp"

namespace bankshot::cli {

// From a side compile with -G of each source that has device code. A prebuilt program has none.
binary::Declarations declarations_of(runner::Program& program);

// Has the report's bank conflicts explained and advised on as they are read. `program` must outlive the report.
void add_layout_advice(report::Report& report, runner::Program& program);

}  // namespace bankshot::cli
