#pragma once

// The stand-in is compiled with hidden visibility; what these headers declare is what it exports.
#define CUDA_ENABLE_DEPRECATED
#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <cstdint>

// For an entry point that no public header declares.
#define BANKSHOT_EXPORT extern "C" __attribute__((visibility("default")))

// Makes `name_cuda12` what a program linked to libcudart.so.12 gets for `name`. List `name` in exports/versions.map.
#define BANKSHOT_FOR_CUDA12(name) __asm__(".symver " #name "_cuda12, " #name "@libcudart.so.12")
#define BANKSHOT_FOR_CUDA12_WITH_PTSZ(name) \
  BANKSHOT_FOR_CUDA12(name);                \
  __asm__(".symver " #name "_cuda12, " #name "_ptsz@libcudart.so.12")

namespace bankshot::runtime {

// Makes the current API call return `error`.
struct Failure {
  cudaError_t error;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure{otherwise};
}

// What a pointer argument points to.
template <typename T>
T& pointee(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

inline void require_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

}  // namespace bankshot::runtime
