// Hopper's asynchronous tensor-core instruction, issued by a warpgroup: four warps, 64 rows.
#pragma once

#include "instructions/wgmma_widths.cuh"

namespace bankshot::kernels {

constexpr int warpgroup_threads = 128;
constexpr int wgmma_m = 64;
constexpr int wgmma_k = 16;

BANKSHOT_DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
BANKSHOT_DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits for all but the last `pending` commits.
template <int pending>
BANKSHOT_DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

// The compiler does not know that a wait writes the accumulators; this keeps their readers behind it.
template <int count>
BANKSHOT_DEVICE void pin(float (&sums)[count]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

// Stores four 8 x 8 matrices of 16-bit elements. Lane l gives the address of row l % 8 of matrix l / 8.
BANKSHOT_DEVICE void store_matrices(uint32_t row_address, const uint32_t* pairs) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address), "r"(pairs[0]),
               "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}

// The reverse.
BANKSHOT_DEVICE void load_matrices(uint32_t row_address, uint32_t* pairs) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
               : "r"(row_address)
               : "memory");
}

}  // namespace bankshot::kernels
