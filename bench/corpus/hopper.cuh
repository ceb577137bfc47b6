// Hopper's asynchronous instructions, for the corpus and the microbenchmarks.
#pragma once

#include <cuda.h>

#include <cstdint>

__device__ inline uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ inline void copy_16_bytes(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from) : "memory");
}

struct Mbarrier {
  uint64_t state;

  __device__ void initialise(int count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(count) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  __device__ void expect(uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }
  __device__ void wait(uint32_t phase) {
    for (uint32_t done = 0; done == 0;)
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(shared_address(this)), "r"(phase % 2)
                   : "memory");
  }
};

__device__ inline void bulk_load(void* to, const void* from, uint32_t bytes, Mbarrier& landed) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(&landed))
               : "memory");
}

__device__ inline void tile_load(void* to, const CUtensorMap& map, int row, int column, Mbarrier& landed) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(shared_address(to)), "l"(&map), "r"(column), "r"(row), "r"(shared_address(&landed))
               : "memory");
}

// For a matrix of 16-bit elements, in tiles of 64 columns with the 128-byte swizzle.
inline CUtensorMap tile_map(void* matrix, size_t rows, size_t columns, unsigned tile_rows) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  const cuuint64_t extent[] = {columns, rows}, stride[] = {columns * 2};
  const cuuint32_t tile[] = {64, tile_rows}, step[] = {1, 1};
  CUtensorMap map;
  reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, extent, stride, tile, step, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

// Of an operand in such a tile.
__device__ inline uint64_t descriptor(const void* corner) {
  return shared_address(corner) / 16 | uint64_t{1024 / 16} << 32 | uint64_t{1} << 62;
}

__device__ inline void begin_wgmmas() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

template <int Pending, int Count>
__device__ void finish_wgmmas(float (&sums)[Count]) {
  asm volatile("wgmma.commit_group.sync.aligned;");
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  if (Pending == 0)
    for (float& sum : sums) asm volatile("" : "+f"(sum));
}

// sums (64 x N) += a (64 x 16) * b (16 x N). Inline PTX wants every register spelled out.
// clang-format off
#define TENS(t) ",%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9"
#define TO_9 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9"
#define TO_59 TO_9 TENS(1) TENS(2) TENS(3) TENS(4) TENS(5)
#define SUMS_4(i) "+f"(s[i]), "+f"(s[(i) + 1]), "+f"(s[(i) + 2]), "+f"(s[(i) + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4((i) + 4), SUMS_4((i) + 8), SUMS_4((i) + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16((i) + 16), SUMS_16((i) + 32), SUMS_16((i) + 48)
#define WGMMA(n, operands, ...)                                                                            \
  __device__ inline void wgmma(float (&s)[(n) / 2], uint64_t a, uint64_t b) {                              \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 {" operands ", 1, 1, 1, 0, 0;"    \
                 : __VA_ARGS__ : "l"(a), "l"(b));                                                          \
  }
WGMMA(32, TO_9 ",%10,%11,%12,%13,%14,%15}, %16, %17", SUMS_16(0))
WGMMA(64, TO_9 TENS(1) TENS(2) ",%30,%31}, %32, %33", SUMS_16(0), SUMS_16(16))
WGMMA(128, TO_59 ",%60,%61,%62,%63}, %64, %65", SUMS_64(0))
WGMMA(256, TO_59 TENS(6) TENS(7) TENS(8) TENS(9) TENS(10) TENS(11) ",%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129",
      SUMS_64(0), SUMS_64(64))
// clang-format on
