#pragma once

#include <string>

#include "report/layout.hpp"
#include "report/summary.hpp"

namespace bankshot::report {

// A table of the figures that changed, and then which side is faster, by how much and why.
std::string comparison(const Summary& before, const Summary& after, const Terminal& terminal);

}  // namespace bankshot::report
