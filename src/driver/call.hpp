#pragma once

#include <mutex>
#include <string>

#include "driver/context.hpp"

// How an API layer enters the core. No exception gets past these.
namespace bankshot::driver {

// Ends the process with an `unsupported` finding, at the program's call unless `place` is given.
[[noreturn]] void refuse(const std::string& message, const SourceLocation& place = {});

// For a catch block: the error of a Failure. Anything else is what Bankshot cannot do, and ends the process with a
// message.
CUresult error_of_exception();

// The program has asked for the last error and got this one, or has asked for its name.
void note_error_read(CUresult error);

// Runs the body of an API call that still works after a kernel has faulted.
template <typename Body>
CUresult attempt(const Body& body) {
  const std::scoped_lock lock(Context::mutex());
  try {
    body(Context::get());
    return CUDA_SUCCESS;
  } catch (...) {
    return error_of_exception();
  }
}

// Runs the body of any other API call.
template <typename Body>
CUresult attempt_unless_faulted(const Body& body) {
  return attempt([&](Context& context) {
    require(context.sticky_error() == CUDA_SUCCESS, context.sticky_error());
    body(context);
  });
}

}  // namespace bankshot::driver
