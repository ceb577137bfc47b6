// wgmma.mma_async in every width. Inline PTX wants each register spelled out, which takes these tables.
#pragma once

#include "common/elements.cuh"

namespace bankshot::kernels {

// clang-format off
// The accumulators of a width, four for every 8 columns.
#define BANKSHOT_UP_TO_8(X) X(0, 1, 2, 3)
#define BANKSHOT_UP_TO_16(X) BANKSHOT_UP_TO_8(X) X##_MORE(4, 5, 6, 7)
#define BANKSHOT_UP_TO_24(X) BANKSHOT_UP_TO_16(X) X##_MORE(8, 9, 10, 11)
#define BANKSHOT_UP_TO_32(X) BANKSHOT_UP_TO_24(X) X##_MORE(12, 13, 14, 15)
#define BANKSHOT_UP_TO_40(X) BANKSHOT_UP_TO_32(X) X##_MORE(16, 17, 18, 19)
#define BANKSHOT_UP_TO_48(X) BANKSHOT_UP_TO_40(X) X##_MORE(20, 21, 22, 23)
#define BANKSHOT_UP_TO_56(X) BANKSHOT_UP_TO_48(X) X##_MORE(24, 25, 26, 27)
#define BANKSHOT_UP_TO_64(X) BANKSHOT_UP_TO_56(X) X##_MORE(28, 29, 30, 31)
#define BANKSHOT_UP_TO_72(X) BANKSHOT_UP_TO_64(X) X##_MORE(32, 33, 34, 35)
#define BANKSHOT_UP_TO_80(X) BANKSHOT_UP_TO_72(X) X##_MORE(36, 37, 38, 39)
#define BANKSHOT_UP_TO_88(X) BANKSHOT_UP_TO_80(X) X##_MORE(40, 41, 42, 43)
#define BANKSHOT_UP_TO_96(X) BANKSHOT_UP_TO_88(X) X##_MORE(44, 45, 46, 47)
#define BANKSHOT_UP_TO_104(X) BANKSHOT_UP_TO_96(X) X##_MORE(48, 49, 50, 51)
#define BANKSHOT_UP_TO_112(X) BANKSHOT_UP_TO_104(X) X##_MORE(52, 53, 54, 55)
#define BANKSHOT_UP_TO_120(X) BANKSHOT_UP_TO_112(X) X##_MORE(56, 57, 58, 59)
#define BANKSHOT_UP_TO_128(X) BANKSHOT_UP_TO_120(X) X##_MORE(60, 61, 62, 63)
#define BANKSHOT_UP_TO_136(X) BANKSHOT_UP_TO_128(X) X##_MORE(64, 65, 66, 67)
#define BANKSHOT_UP_TO_144(X) BANKSHOT_UP_TO_136(X) X##_MORE(68, 69, 70, 71)
#define BANKSHOT_UP_TO_152(X) BANKSHOT_UP_TO_144(X) X##_MORE(72, 73, 74, 75)
#define BANKSHOT_UP_TO_160(X) BANKSHOT_UP_TO_152(X) X##_MORE(76, 77, 78, 79)
#define BANKSHOT_UP_TO_168(X) BANKSHOT_UP_TO_160(X) X##_MORE(80, 81, 82, 83)
#define BANKSHOT_UP_TO_176(X) BANKSHOT_UP_TO_168(X) X##_MORE(84, 85, 86, 87)
#define BANKSHOT_UP_TO_184(X) BANKSHOT_UP_TO_176(X) X##_MORE(88, 89, 90, 91)
#define BANKSHOT_UP_TO_192(X) BANKSHOT_UP_TO_184(X) X##_MORE(92, 93, 94, 95)
#define BANKSHOT_UP_TO_200(X) BANKSHOT_UP_TO_192(X) X##_MORE(96, 97, 98, 99)
#define BANKSHOT_UP_TO_208(X) BANKSHOT_UP_TO_200(X) X##_MORE(100, 101, 102, 103)
#define BANKSHOT_UP_TO_216(X) BANKSHOT_UP_TO_208(X) X##_MORE(104, 105, 106, 107)
#define BANKSHOT_UP_TO_224(X) BANKSHOT_UP_TO_216(X) X##_MORE(108, 109, 110, 111)
#define BANKSHOT_UP_TO_232(X) BANKSHOT_UP_TO_224(X) X##_MORE(112, 113, 114, 115)
#define BANKSHOT_UP_TO_240(X) BANKSHOT_UP_TO_232(X) X##_MORE(116, 117, 118, 119)
#define BANKSHOT_UP_TO_248(X) BANKSHOT_UP_TO_240(X) X##_MORE(120, 121, 122, 123)
#define BANKSHOT_UP_TO_256(X) BANKSHOT_UP_TO_248(X) X##_MORE(124, 125, 126, 127)

#define BANKSHOT_NAMES(i, j, k, l) "%" #i ", %" #j ", %" #k ", %" #l
#define BANKSHOT_NAMES_MORE(...) ", " BANKSHOT_NAMES(__VA_ARGS__)
#define BANKSHOT_SUMS(i, j, k, l) "+f"(sums[i]), "+f"(sums[j]), "+f"(sums[k]), "+f"(sums[l])
#define BANKSHOT_SUMS_MORE(...) , BANKSHOT_SUMS(__VA_ARGS__)

// The numbers after the width are those of the five operands that follow the accumulators.
#define BANKSHOT_WGMMA_OF(type, n, a_at, b_at, flag_at, a_turn_at, b_turn_at)                                   \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %" #flag_at ", 0;\n"                                       \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type                                  \
               " {" BANKSHOT_UP_TO_##n(BANKSHOT_NAMES) "}, %" #a_at ", %" #b_at ", keep, 1, 1,"                 \
               " %" #a_turn_at ", %" #b_turn_at "; }"                                                           \
               : BANKSHOT_UP_TO_##n(BANKSHOT_SUMS)                                                              \
               : "l"(a), "l"(b), "r"(static_cast<int>(accumulate)), "n"(a_k_major ? 0 : 1), "n"(b_k_major ? 0 : 1))
#define BANKSHOT_WGMMA(n, ...)                                                                                  \
  if constexpr (width == (n) && std::is_same_v<T, __half>) BANKSHOT_WGMMA_OF("f16", n, __VA_ARGS__);            \
  if constexpr (width == (n) && std::is_same_v<T, __nv_bfloat16>) BANKSHOT_WGMMA_OF("bf16", n, __VA_ARGS__);

// The first 64 x `width` of sums = A * B + (accumulate ? sums : 0), over 16 of K. `a` and `b` describe shared memory.
template <class T, int width, bool a_k_major, bool b_k_major, int count>
BANKSHOT_DEVICE void wgmma(float (&sums)[count], uint64_t a, uint64_t b, bool accumulate) {
  static_assert(width % 8 == 0 && width <= 2 * count && width <= 256);
  BANKSHOT_WGMMA(8, 4, 5, 6, 7, 8) BANKSHOT_WGMMA(16, 8, 9, 10, 11, 12)
  BANKSHOT_WGMMA(24, 12, 13, 14, 15, 16) BANKSHOT_WGMMA(32, 16, 17, 18, 19, 20)
  BANKSHOT_WGMMA(40, 20, 21, 22, 23, 24) BANKSHOT_WGMMA(48, 24, 25, 26, 27, 28)
  BANKSHOT_WGMMA(56, 28, 29, 30, 31, 32) BANKSHOT_WGMMA(64, 32, 33, 34, 35, 36)
  BANKSHOT_WGMMA(72, 36, 37, 38, 39, 40) BANKSHOT_WGMMA(80, 40, 41, 42, 43, 44)
  BANKSHOT_WGMMA(88, 44, 45, 46, 47, 48) BANKSHOT_WGMMA(96, 48, 49, 50, 51, 52)
  BANKSHOT_WGMMA(104, 52, 53, 54, 55, 56) BANKSHOT_WGMMA(112, 56, 57, 58, 59, 60)
  BANKSHOT_WGMMA(120, 60, 61, 62, 63, 64) BANKSHOT_WGMMA(128, 64, 65, 66, 67, 68)
  BANKSHOT_WGMMA(136, 68, 69, 70, 71, 72) BANKSHOT_WGMMA(144, 72, 73, 74, 75, 76)
  BANKSHOT_WGMMA(152, 76, 77, 78, 79, 80) BANKSHOT_WGMMA(160, 80, 81, 82, 83, 84)
  BANKSHOT_WGMMA(168, 84, 85, 86, 87, 88) BANKSHOT_WGMMA(176, 88, 89, 90, 91, 92)
  BANKSHOT_WGMMA(184, 92, 93, 94, 95, 96) BANKSHOT_WGMMA(192, 96, 97, 98, 99, 100)
  BANKSHOT_WGMMA(200, 100, 101, 102, 103, 104) BANKSHOT_WGMMA(208, 104, 105, 106, 107, 108)
  BANKSHOT_WGMMA(216, 108, 109, 110, 111, 112) BANKSHOT_WGMMA(224, 112, 113, 114, 115, 116)
  BANKSHOT_WGMMA(232, 116, 117, 118, 119, 120) BANKSHOT_WGMMA(240, 120, 121, 122, 123, 124)
  BANKSHOT_WGMMA(248, 124, 125, 126, 127, 128) BANKSHOT_WGMMA(256, 128, 129, 130, 131, 132)
}
// clang-format on

}  // namespace bankshot::kernels
