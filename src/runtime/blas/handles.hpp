#pragma once

#include <cstdint>

#include "runtime/context.hpp"

// cuBLAS's ABI is declared here, since its headers come only with the library itself, which is large and not needed.
namespace bankshot::runtime::blas {

enum class Status : int {  // NOLINT(performance-enum-size)
  success = 0,
  not_initialized = 1,
  invalid_value = 7,
  execution_failed = 13,
  not_supported = 15,
};

struct Settings {
  cudaStream_t stream = nullptr;
  int scalars_on_device = 0;
  int math_mode = 0;
  int atomics_mode = 0;
};

using Handle = struct Opaque*;

Handles<Handle, Settings, cudaErrorInitializationError>& handles();

Status status_of(CUresult result);

// Runs the body of a cuBLAS call, which fails with cudart's nearest error.
Status with_handle(Handle handle, const auto& body) {
  return status_of(driver_call([&](Context& context) {
    require(context.sticky_error() == cudaSuccess, cudaErrorLaunchFailure);
    body(context, handles()[handle]);
  }));
}

}  // namespace bankshot::runtime::blas
