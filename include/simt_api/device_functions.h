// Ascend C's cache-hinted loads and stores, on NVIDIA GPUs. See docs/cache-hints.md.
#pragma once

#include "bankshot/cache_hints.cuh"

// CUDA's pointers need no address space.
#define __gm__

// A SIMT vector function becomes a kernel, launched with <<<grid, block>>>.
#define __simt_vf__ __global__

// Ascend declares those functions `inline`, which nvcc ignores on a kernel, with this warning.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_suppress 20050
#endif

template <class T>
__device__ __forceinline__ T asc_ldca(const T* address) {
  return bankshot::ldca(address);
}

template <class T>
__device__ __forceinline__ T asc_ldcg(const T* address) {
  return bankshot::ldcg(address);
}

template <class T>
__device__ __forceinline__ void asc_stcg(T* address, const bankshot::detail::ValueFor<T>& value) {
  bankshot::stcg(address, value);
}

template <class T>
__device__ __forceinline__ void asc_stwt(T* address, const bankshot::detail::ValueFor<T>& value) {
  bankshot::stwt(address, value);
}
