// cuBLAS's handles, statuses and copies.

#include "runtime/blas/handles.hpp"

#include <algorithm>
#include <optional>

#include "driver/copies.hpp"
#include "runtime/error_texts.hpp"

namespace bankshot::runtime::blas {

Handles<Handle, Settings, CUDA_ERROR_NOT_INITIALIZED>& handles() {
  static Handles<Handle, Settings, CUDA_ERROR_NOT_INITIALIZED> handles;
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

// Without a stream, it blocks.
Status copy(int rows, int columns, int element_bytes, const void* from, int from_step, void* to, int to_step,
            bool to_device, std::optional<cudaStream_t> stream = {}) {
  return blas_call([&](Context& context) {
    require(std::min(rows, columns) >= 0 && std::min({element_bytes, from_step, to_step}) > 0);
    const std::size_t size = element_bytes;
    issue(context, stream.value_or(nullptr),
          make_copy(context, {to, to_step * size, 1, {}, to_device},
                    {const_cast<void*>(from), from_step * size, 1, {}, !to_device},
                    {rows * size, static_cast<std::size_t>(columns), 1}),
          !stream);
  });
}

}  // namespace

BANKSHOT_EXPORT Status cublasCreate_v2(Handle* handle) {
  return blas_call([&](Context&) { pointee(handle) = handles().add({}); });
}

BANKSHOT_EXPORT Status cublasDestroy_v2(Handle handle) {
  return status_of(attempt([&](Context& context) {
    handles().remove(handle);
    context.queue.wait_for_all();
  }));
}

BANKSHOT_EXPORT Status cublasGetVersion_v2(Handle /*handle*/, int* version) {
  return status_of(attempt([&](Context&) { pointee(version) = CUDA_VERSION / 1000 * 10000; }));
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

#define STEPS int element_bytes, const void *from, int from_step, void *to, int to_step

// The four copies in one direction.
#define COPIES(name, to_device)                                                                 \
  BANKSHOT_EXPORT Status name##Matrix(int rows, int columns, STEPS) {                           \
    return copy(rows, columns, element_bytes, from, from_step, to, to_step, to_device);         \
  }                                                                                             \
  BANKSHOT_EXPORT Status name##MatrixAsync(int rows, int columns, STEPS, cudaStream_t stream) { \
    return copy(rows, columns, element_bytes, from, from_step, to, to_step, to_device, stream); \
  }                                                                                             \
  BANKSHOT_EXPORT Status name##Vector(int count, STEPS) {                                       \
    return copy(1, count, element_bytes, from, from_step, to, to_step, to_device);              \
  }                                                                                             \
  BANKSHOT_EXPORT Status name##VectorAsync(int count, STEPS, cudaStream_t stream) {             \
    return copy(1, count, element_bytes, from, from_step, to, to_step, to_device, stream);      \
  }

COPIES(cublasSet, true)
COPIES(cublasGet, false)

}  // namespace bankshot::runtime::blas
