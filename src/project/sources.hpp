#pragma once

#include <string>

#include "runner/program.hpp"

namespace bankshot::project {

// Takes a program's sources and flags from the project's own build, so that nobody retypes them. A program that
// `bankshot build` made is replaced by what went into it. Sources that were given no flags get those of the nearest
// compile_commands.json, and the other sources of their CMake target. Returns a sentence that says what was taken from
// where, or nothing if nothing was. Throws Error.
std::string adopt_sources_and_flags(runner::ProgramOptions& program);

}  // namespace bankshot::project
