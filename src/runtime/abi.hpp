#pragma once

#include "driver/status.hpp"

// The stand-in is compiled with hidden visibility; what this header declares is exported, like the driver's.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

// For an entry point that no public header declares.
#define BANKSHOT_EXPORT extern "C" __attribute__((visibility("default")))

// Makes `name_cuda12` what a program linked to libcudart.so.12 gets for `name`. List `name` in exports/versions.map.
#define BANKSHOT_FOR_CUDA12(name) __asm__(".symver " #name "_cuda12, " #name "@libcudart.so.12")
#define BANKSHOT_FOR_CUDA12_WITH_PTSZ(name) \
  BANKSHOT_FOR_CUDA12(name);                \
  __asm__(".symver " #name "_cuda12, " #name "_ptsz@libcudart.so.12")

namespace bankshot::runtime {

using namespace driver;
using driver::require;

// The two APIs share their error codes, and the runtime has a few more.
inline CUresult code_of(cudaError_t error) { return static_cast<CUresult>(error); }
inline void require(bool condition, cudaError_t otherwise) { require(condition, code_of(otherwise)); }

}  // namespace bankshot::runtime
