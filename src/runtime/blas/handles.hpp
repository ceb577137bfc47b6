#pragma once

#include <cstdint>

#include "driver/call.hpp"
#include "driver/current.hpp"
#include "runtime/abi.hpp"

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

Handles<Handle, Settings, CUDA_ERROR_NOT_INITIALIZED>& handles();

Status status_of(CUresult result);

// These run the body of a cuBLAS call, which fails with the driver's nearest error.
Status blas_call(const auto& body) {
  return status_of(attempt([&](Context& context) {
    require(context.sticky_error() == CUDA_SUCCESS, CUDA_ERROR_LAUNCH_FAILED);
    CurrentContexts::get().bind_primary();
    body(context);
  }));
}

Status with_handle(Handle handle, const auto& body) {
  return blas_call([&](Context& context) { body(context, handles()[handle]); });
}

}  // namespace bankshot::runtime::blas
