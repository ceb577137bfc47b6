#pragma once

#include "driver/call.hpp"
#include "driver/current.hpp"
#include "runtime/abi.hpp"

namespace bankshot::runtime {

// What cudaGetLastError returns.
inline cudaError_t& last_error() {
  static thread_local cudaError_t error = cudaSuccess;
  return error;
}

inline cudaError_t remember(CUresult result) {
  const auto error = static_cast<cudaError_t>(result);
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

// Runs the body of a call that needs no context, and still works after a kernel has faulted.
cudaError_t query(const auto& body) { return remember(attempt(body)); }

// Of one that needs the device, but leaves the thread without a context if it has none.
cudaError_t call_unbound(const auto& body) { return remember(attempt_unless_faulted(body)); }

// Of any other call. It gives a thread that has no context the primary one.
cudaError_t call(const auto& body) {
  return remember(attempt_unless_faulted([&](Context& context) {
    CurrentContexts::get().bind_primary();
    body(context);
  }));
}

}  // namespace bankshot::runtime
