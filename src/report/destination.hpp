#pragma once

#include <string>
#include <vector>

namespace bankshot::report {

// Whether the file begins as one of Bankshot's own reports does, in any format and from any release.
bool holds_a_report(const std::string& path);

// Throws Error unless a report may be written there: to a stream, a new or empty file, or over an older report, which
// is none of the `inputs` of the run.
void check_destination(const std::string& path, const std::vector<std::string>& inputs = {});

}  // namespace bankshot::report
