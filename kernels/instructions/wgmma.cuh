// Hopper's asynchronous tensor-core instruction, issued by a warpgroup: four warps, 64 rows.
#pragma once

#include "common/elements.cuh"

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

// Inline PTX wants every register spelled out.
// clang-format off
#define BANKSHOT_NAMES_16 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define BANKSHOT_NAMES_32 BANKSHOT_NAMES_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define BANKSHOT_NAMES_64 BANKSHOT_NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define BANKSHOT_NAMES_96 BANKSHOT_NAMES_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define BANKSHOT_NAMES_128 BANKSHOT_NAMES_96 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define BANKSHOT_SUMS_4(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define BANKSHOT_SUMS_16(i) \
  BANKSHOT_SUMS_4(i), BANKSHOT_SUMS_4((i) + 4), BANKSHOT_SUMS_4((i) + 8), BANKSHOT_SUMS_4((i) + 12)
#define BANKSHOT_SUMS_32(i) BANKSHOT_SUMS_16(i), BANKSHOT_SUMS_16((i) + 16)
#define BANKSHOT_SUMS_64(i) BANKSHOT_SUMS_32(i), BANKSHOT_SUMS_32((i) + 32)
#define BANKSHOT_SUMS_96(i) BANKSHOT_SUMS_64(i), BANKSHOT_SUMS_32((i) + 64)
#define BANKSHOT_SUMS_128(i) BANKSHOT_SUMS_64(i), BANKSHOT_SUMS_64((i) + 64)

#define BANKSHOT_WGMMA_OF(type, n, count, descriptors, flag, transposes)                                      \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, " flag ", 0;\n"                                          \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type                                \
               " {" BANKSHOT_NAMES_##count "}, " descriptors ", keep, 1, 1, " transposes "; }"                \
               : BANKSHOT_SUMS_##count(0)                                                                     \
               : "l"(a), "l"(b), "r"(static_cast<int>(accumulate)), "n"(a_k_major ? 0 : 1), "n"(b_k_major ? 0 : 1))
#define BANKSHOT_WGMMA(n, ...)                                                                                \
  if constexpr (2 * count == (n) && std::is_same_v<T, __half>) BANKSHOT_WGMMA_OF("f16", n, __VA_ARGS__);      \
  if constexpr (2 * count == (n) && std::is_same_v<T, __nv_bfloat16>) BANKSHOT_WGMMA_OF("bf16", n, __VA_ARGS__)
// clang-format on

// sums (64 x 2*count) = A * B + (accumulate ? sums : 0), over 16 of K. `a` and `b` describe shared memory.
template <class T, bool a_k_major, bool b_k_major, int count>
BANKSHOT_DEVICE void wgmma(float (&sums)[count], uint64_t a, uint64_t b, bool accumulate) {
  static_assert(count == 16 || (count % 32 == 0 && count <= 128));
  BANKSHOT_WGMMA(32, 16, "%16, %17", "%18", "%19, %20");
  BANKSHOT_WGMMA(64, 32, "%32, %33", "%34", "%35, %36");
  BANKSHOT_WGMMA(128, 64, "%64, %65", "%66", "%67, %68");
  BANKSHOT_WGMMA(192, 96, "%96, %97", "%98", "%99, %100");
  BANKSHOT_WGMMA(256, 128, "%128, %129", "%130", "%131, %132");
}

// Stores four 8 x 8 matrices of 16-bit elements. Lane l gives the address of row l % 8 of matrix l / 8.
BANKSHOT_DEVICE void store_matrices(uint32_t row_address, const uint32_t* pairs) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address), "r"(pairs[0]),
               "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}

}  // namespace bankshot::kernels
