// Hopper's Tensor Memory Accelerator, which copies a tile of a matrix while the threads do something else.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "harness.cuh"

// Describes an n x n matrix whose rows are `pitch` elements apart, to be copied in tiles of `rows` x `columns`.
template <class T>
CUtensorMap tensor_map(CUtensorMapDataType type, T* matrix, size_t n, size_t pitch, unsigned rows, unsigned columns,
                       CUtensorMapSwizzle swizzle) {
  void* encode = nullptr;  // asking the runtime for it saves linking the driver
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault));
  const cuuint64_t extent[] = {n, n}, stride[] = {pitch * sizeof(T)};
  const cuuint32_t tile[] = {columns, rows}, step[] = {1, 1};
  CUtensorMap map;
  const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, type, 2, matrix, extent, stride, tile, step, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

__device__ inline uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Lets the TMA unit see what this thread has written to shared memory.
__device__ inline void fence_for_tma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// An mbarrier in shared memory. A phase ends when one thread has announced some bytes and all of them have landed.
struct Arrival {
  uint64_t state;

  __device__ void initialise() {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(this)) : "memory");
    fence_for_tma();
  }

  __device__ void expect(uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  __device__ void wait(uint32_t phase) {
    for (uint32_t done = 0; done == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(shared_address(this)), "r"(phase % 2)
                   : "memory");
    }
  }
};

// Starts to load the tile whose corner is (row, column). What lies outside the matrix arrives as zeros.
__device__ inline void tma_load(void* tile, const CUtensorMap& map, int row, int column, Arrival& arrival) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(shared_address(tile)), "l"(&map), "r"(column), "r"(row), "r"(shared_address(&arrival))
               : "memory");
}

// Stores the part of a tile that lies inside the matrix, and waits until shared memory has been read.
__device__ inline void tma_store(const CUtensorMap& map, int row, int column, const void* tile) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               :
               : "l"(&map), "r"(column), "r"(row), "r"(shared_address(tile))
               : "memory");
  asm volatile("cp.async.bulk.commit_group;");
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}
