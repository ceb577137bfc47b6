#pragma once

#include <cstdint>

#include "model/host_stack.hpp"

namespace bankshot::driver {

struct Segfault {
  std::uint64_t address = 0;
  bool writes = false;
  HostStack stack{};  // from the instruction outwards
  std::uint64_t bytes = 1;
};

// Has `explain` called for each SIGSEGV. If it returns true the instruction is tried again; if not, the signal goes to
// the program's own handler, or ends the process. A program may set a handler at any time, so this is called again
// whenever pages are closed.
void catch_segfaults(bool (*explain)(const Segfault&));
// For `explain`: has `then` called once the instruction has run, if the machine can stop after one.
void after_faulting_instruction(void (*then)());

}  // namespace bankshot::driver
