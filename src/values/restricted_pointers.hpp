#pragma once

#include "machine/program.hpp"
#include "values/source_text.hpp"

namespace bankshot::values {

// Sets Flows::restricted_pointers and SiteFlow::restricted. A pointer counts if its function synchronises, and both
// stores and loads through it, since only then can threads exchange data by it.
void find_restricted_pointers(machine::Program& program, SourceTexts& sources);

}  // namespace bankshot::values
