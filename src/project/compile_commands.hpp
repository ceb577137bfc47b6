#pragma once

#include <vector>

#include "project/step.hpp"

namespace bankshot::project {

// The compile_commands.json in the source's folder or the nearest above it, or in a `build` there. Empty if none.
fs::path compile_commands_near(const fs::path& source);

// The steps that compile the source and the others of its CMake target; none if it is not listed. Throws Error.
std::vector<Step> steps_with(const fs::path& source, const fs::path& compile_commands);

}  // namespace bankshot::project
