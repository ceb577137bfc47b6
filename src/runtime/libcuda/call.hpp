#pragma once

#include "driver/call.hpp"
#include "driver/current.hpp"
#include "runtime/abi.hpp"

// A driver call that needs no context uses attempt().
namespace bankshot::runtime {

// Runs the body of one that fails on a thread with no context.
CUresult in_context(const auto& body) {
  return attempt_unless_faulted([&](Context& context) {
    CurrentContexts::get().require_current();
    body(context);
  });
}

// A stream knows its context, but the names of the default streams do not.
CUresult in_stream(CUstream stream, const auto& body) {
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return is_default ? in_context(body) : attempt_unless_faulted(body);
}

}  // namespace bankshot::runtime
