#pragma once

#include "runner/program.hpp"

namespace bankshot::repair {

struct FixOptions {
  runner::ProgramOptions program{};
  bool write = false;
  bool force = false;  // patch even a program that fails
  bool change_rounding = false;
};

// All of `bankshot fix`: the patch goes to stdout, and the account of it to stderr. Returns the exit status.
int fix(const FixOptions& options);

}  // namespace bankshot::repair
