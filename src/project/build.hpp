#pragma once

#include "toolchain/words.hpp"

// `bankshot build`: a project's own build, changed just enough that what it makes can be analysed and still runs on a
// GPU.
namespace bankshot::project {

struct Built {
  int exit_code = 0;
  bool did_anything = false;  // nvcc or the linker ran
};

// Runs the command, with `run_as_tool` in the place of each compiler, linker and archiver below it. Throws Error.
Built run_build(toolchain::Words command);

// Runs one of those: nvcc adds line information and PTX, and the linker takes the shared CUDA runtime for the static
// one. Returns the tool's exit status.
int run_as_tool(toolchain::Words command);

}  // namespace bankshot::project
