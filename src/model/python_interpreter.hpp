#pragma once

#include <functional>

#include "model/host_stack.hpp"

// The CPython that this process may be. Its functions are looked up when first needed, and all are of its stable ABI.
namespace bankshot::python {

bool is_this_process();

// If the thread is running Python, puts the user's Python frames in place of the interpreter's own C frames.
void add_frames(HostStack& stack);

// Calls `wait` without the interpreter's lock. add_frames() takes that lock, so whoever waits for a thread that may be
// in there must let go of it.
void while_unlocked(const std::function<void()>& wait);

}  // namespace bankshot::python
