#pragma once

// The core speaks in the driver API's handles and error codes. The stand-in is compiled with hidden visibility, and
// exports what this header declares.
#define CUDA_ENABLE_DEPRECATED
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstdint>

namespace bankshot::driver {

// Makes the current API call return `error`.
struct Failure {
  CUresult error;
};

// "cudaErrorInvalidValue", for findings. The API layer defines it, since it has the toolkit's names.
const char* name_of_error(CUresult error);

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure{otherwise};
}

// What a pointer argument points to.
template <typename T>
T& pointee(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

inline void require_device(int device) { require(device == 0, CUDA_ERROR_INVALID_DEVICE); }

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }
inline void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace bankshot::driver
