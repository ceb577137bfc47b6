// Inside the library a refusal is an exception; `guarded` turns it into a status at the C ABI.
#pragma once

#include <cuda_runtime_api.h>

#include <new>

#include "bankshot/bankshot.h"

namespace bankshot::kernels {

struct Refusal {
  bankshot_status status;
};

inline void require(bool condition, bankshot_status otherwise) {
  if (!condition) throw Refusal{otherwise};
}

inline void check(cudaError_t error) {
  // The status says it all. Left in the runtime, the error would be blamed on the caller's next launch.
  if (error == cudaErrorMemoryAllocation) cudaGetLastError();
  require(error != cudaErrorMemoryAllocation, BANKSHOT_OUT_OF_MEMORY);
  require(error != cudaErrorNoDevice && error != cudaErrorInsufficientDriver, BANKSHOT_NO_DEVICE);
  require(error == cudaSuccess, BANKSHOT_CUDA_ERROR);
}

template <class Body>
bankshot_status guarded(const Body& body) noexcept {
  try {
    body();
    return BANKSHOT_OK;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const std::bad_alloc&) {
    return BANKSHOT_OUT_OF_MEMORY;
  }
}

}  // namespace bankshot::kernels
