// cuBLAS's handles, statuses and copies.

#include "runtime/blas/handles.hpp"

#include <algorithm>

#include "runtime/error_texts.hpp"

namespace bankshot::runtime::blas {

Handles<Handle, Settings, cudaErrorInitializationError>& handles() {
  static auto& handles = *new Handles<Handle, Settings, cudaErrorInitializationError>;
  return handles;
}

Status status_of(CUresult result) {
  switch (result) {
    case CUDA_SUCCESS: return Status::success;
    case CUDA_ERROR_NOT_INITIALIZED: return Status::not_initialized;
    case CUDA_ERROR_INVALID_VALUE: return Status::invalid_value;
    case CUDA_ERROR_NOT_SUPPORTED: return Status::not_supported;
    default: return Status::execution_failed;
  }
}

namespace {

constexpr ErrorText status_texts[] = {
    {0, "CUBLAS_STATUS_SUCCESS", "success"},
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
    {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
    {7, "CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"},
    {8, "CUBLAS_STATUS_ARCH_MISMATCH", "the function requires an architectural feature absent from the device"},
    {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
    {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
    {16, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"},
};

template <typename Value>
Status set(Handle handle, Value Settings::* setting, Value value) {
  return with_handle(handle, [&](Context&, Settings& settings) { settings.*setting = value; });
}

template <typename Value>
Status get(Handle handle, Value Settings::* setting, Value* value) {
  return with_handle(handle, [&](Context&, const Settings& settings) { pointee(value) = settings.*setting; });
}

Status copy(int rows, int columns, int element_bytes, const void* from, int from_step, void* to, int to_step,
            cudaMemcpyKind kind) {
  if (std::min(rows, columns) < 0 || std::min({element_bytes, from_step, to_step}) <= 0) return Status::invalid_value;
  const std::size_t size = element_bytes;
  return status_of(
      static_cast<CUresult>(cudaMemcpy2D(to, to_step * size, from, from_step * size, rows * size, columns, kind)));
}

}  // namespace

BANKSHOT_EXPORT Status cublasCreate_v2(Handle* handle) {
  return status_of(driver_call([&](Context&) { pointee(handle) = handles().add({}); }));
}

BANKSHOT_EXPORT Status cublasDestroy_v2(Handle handle) {
  return status_of(driver_call([&](Context&) { handles().remove(handle); }));
}

BANKSHOT_EXPORT Status cublasGetVersion_v2(Handle /*handle*/, int* version) {
  return status_of(driver_call([&](Context&) { pointee(version) = CUDA_VERSION / 1000 * 10000; }));
}

BANKSHOT_EXPORT const char* cublasGetStatusName(int status) {
  const ErrorText* text = find_text(status_texts, status);
  return text != nullptr ? text->name : "unrecognized status";
}

BANKSHOT_EXPORT const char* cublasGetStatusString(int status) {
  const ErrorText* text = find_text(status_texts, status);
  return text != nullptr ? text->description : "unrecognized status";
}

BANKSHOT_EXPORT Status cublasSetStream_v2(Handle handle, cudaStream_t stream) {
  return set(handle, &Settings::stream, stream);
}
BANKSHOT_EXPORT Status cublasGetStream_v2(Handle handle, cudaStream_t* stream) {
  return get(handle, &Settings::stream, stream);
}
BANKSHOT_EXPORT Status cublasSetPointerMode_v2(Handle handle, int mode) {
  return set(handle, &Settings::scalars_on_device, mode);
}
BANKSHOT_EXPORT Status cublasGetPointerMode_v2(Handle handle, int* mode) {
  return get(handle, &Settings::scalars_on_device, mode);
}
BANKSHOT_EXPORT Status cublasSetMathMode(Handle handle, int mode) { return set(handle, &Settings::math_mode, mode); }
BANKSHOT_EXPORT Status cublasGetMathMode(Handle handle, int* mode) { return get(handle, &Settings::math_mode, mode); }
BANKSHOT_EXPORT Status cublasSetAtomicsMode(Handle handle, int mode) {
  return set(handle, &Settings::atomics_mode, mode);
}
BANKSHOT_EXPORT Status cublasGetAtomicsMode(Handle handle, int* mode) {
  return get(handle, &Settings::atomics_mode, mode);
}

BANKSHOT_EXPORT Status cublasSetWorkspace_v2(Handle handle, void* /*workspace*/, size_t /*bytes*/) {
  return with_handle(handle, [](Context&, Settings&) {});
}

BANKSHOT_EXPORT Status cublasSetMatrix(int rows, int columns, int element_bytes, const void* from, int from_step,
                                       void* to, int to_step) {
  return copy(rows, columns, element_bytes, from, from_step, to, to_step, cudaMemcpyHostToDevice);
}

BANKSHOT_EXPORT Status cublasGetMatrix(int rows, int columns, int element_bytes, const void* from, int from_step,
                                       void* to, int to_step) {
  return copy(rows, columns, element_bytes, from, from_step, to, to_step, cudaMemcpyDeviceToHost);
}

BANKSHOT_EXPORT Status cublasSetVector(int count, int element_bytes, const void* from, int from_step, void* to,
                                       int to_step) {
  return cublasSetMatrix(1, count, element_bytes, from, from_step, to, to_step);
}

BANKSHOT_EXPORT Status cublasGetVector(int count, int element_bytes, const void* from, int from_step, void* to,
                                       int to_step) {
  return cublasGetMatrix(1, count, element_bytes, from, from_step, to, to_step);
}

}  // namespace bankshot::runtime::blas
