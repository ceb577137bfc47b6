// cuBLASLt's handles, descriptors and heuristic.

#include "runtime/blas/lt_descriptors.hpp"

#include <library_types.h>

#include <array>
#include <cstdint>
#include <utility>

namespace bankshot::runtime::blas {

Handles<Handle, Descriptor, CUDA_ERROR_INVALID_VALUE>& descriptors() {
  static Handles<Handle, Descriptor, CUDA_ERROR_INVALID_VALUE> all;
  return all;
}

namespace {

// cublasLtMatmulHeuristicResult_t
struct Heuristic {
  std::array<std::uint64_t, 8> algorithm{};
  std::size_t workspace_bytes = 0;
  Status status = Status::success;
  float waves = 1;
  std::array<int, 4> reserved{};
};

Status create(Handle* handle, Descriptor descriptor) {
  return blas_call([&](Context&) { pointee(handle) = descriptors().add(std::move(descriptor)); });
}

Status destroy(Handle handle) {
  return status_of(attempt([&](Context&) {
    if (handle != nullptr) descriptors().remove(handle);
  }));
}

Status set(Handle handle, int attribute, const char* value, std::size_t bytes) {
  return blas_call([&](Context&) { descriptors()[handle].attributes[attribute].assign(&pointee(value), bytes); });
}

Status get(Handle handle, int attribute, char* value, std::size_t room, std::size_t* bytes) {
  return blas_call([&](Context&) {
    const auto& attributes = descriptors()[handle].attributes;
    const std::string stored = attributes.contains(attribute) ? attributes.at(attribute) : std::string(room, '\0');
    if (bytes != nullptr) *bytes = stored.size();
    if (room != 0) stored.copy(&pointee(value), room);
  });
}

}  // namespace

#define DESCRIPTOR(name)                                                                                          \
  BANKSHOT_EXPORT Status name##Destroy(Handle handle) { return destroy(handle); }                                 \
  BANKSHOT_EXPORT Status name##SetAttribute(Handle handle, int attribute, const char* value, std::size_t bytes) { \
    return set(handle, attribute, value, bytes);                                                                  \
  }                                                                                                               \
  BANKSHOT_EXPORT Status name##GetAttribute(Handle handle, int attribute, char* value, std::size_t room,          \
                                            std::size_t* bytes) {                                                 \
    return get(handle, attribute, value, room, bytes);                                                            \
  }

DESCRIPTOR(cublasLtMatmulDesc)
DESCRIPTOR(cublasLtMatrixLayout)
DESCRIPTOR(cublasLtMatmulPreference)

BANKSHOT_EXPORT Status cublasLtCreate(Handle* handle) { return create(handle, {}); }
BANKSHOT_EXPORT Status cublasLtDestroy(Handle handle) { return destroy(handle); }
BANKSHOT_EXPORT std::size_t cublasLtGetVersion() { return CUDA_VERSION / 1000 * 10000; }
BANKSHOT_EXPORT std::size_t cublasLtGetCudartVersion() { return CUDA_VERSION; }
BANKSHOT_EXPORT Status cublasLtMatmulPreferenceCreate(Handle* handle) { return create(handle, {}); }

BANKSHOT_EXPORT Status cublasLtMatmulDescCreate(Handle* handle, int compute_type, cudaDataType scale_type) {
  return create(handle, Descriptor()
                            .set(matmul::compute_type, compute_type)
                            .set(matmul::scale_type, scale_type)
                            .set(matmul::epilogue, 1));
}

BANKSHOT_EXPORT Status cublasLtMatrixLayoutCreate(Handle* handle, cudaDataType type, std::uint64_t rows,
                                                  std::uint64_t columns, std::int64_t leading) {
  return create(handle, Descriptor()
                            .set(layout::type, type)
                            .set(layout::rows, rows)
                            .set(layout::columns, columns)
                            .set(layout::leading, leading)
                            .set(layout::batches, 1));
}

// There is one algorithm, and it needs no workspace.
BANKSHOT_EXPORT Status cublasLtMatmulAlgoGetHeuristic(Handle /*library*/, Handle /*operation*/, Handle /*a*/,
                                                      Handle /*b*/, Handle /*c*/, Handle /*d*/, Handle /*preference*/,
                                                      int room, Heuristic* results, int* count) {
  return blas_call([&](Context&) {
    require(room > 0);
    pointee(results) = {};
    pointee(count) = 1;
  });
}

}  // namespace bankshot::runtime::blas
