#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "isa/lanewise.hpp"
#include "isa/small_floats.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// f16 arithmetic with x86's own conversions, which are several times faster than those of SmallFloat and which the
// compiler does not pick by itself. A row is 64 halves in a line, whether its lanes hold pairs or single values.
namespace bankshot::isa {

#ifdef __x86_64__
using HalfRow = machine::Row<std::uint32_t>;
using WideRow = std::array<float, 2 * warp_size>;

struct F16cAvx2 {
  [[BANKSHOT_AVX2]] static WideRow widen(const HalfRow& row) {
    WideRow wide;
#pragma GCC unroll 8
    for (int lane = 0; lane < warp_size; lane += 4)
      _mm256_storeu_ps(&wide[2 * lane], _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(&row[lane]))));
    return wide;
  }

  [[BANKSHOT_AVX2]] static HalfRow narrow(const WideRow& wide) {
    HalfRow row;
#pragma GCC unroll 4
    for (int lane = 0; lane < warp_size; lane += 8) {
      const __m128i low = _mm256_cvtps_ph(_mm256_loadu_ps(&wide[2 * lane]), 0);
      const __m128i high = _mm256_cvtps_ph(_mm256_loadu_ps(&wide[2 * lane + 8]), 0);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&row[lane]), _mm256_set_m128i(high, low));
    }
    return row;
  }
};

struct F16cAvx512 {
  [[BANKSHOT_AVX512]] static WideRow widen(const HalfRow& row) {
    WideRow wide;
#pragma GCC unroll 4
    for (int lane = 0; lane < warp_size; lane += 8)
      _mm512_storeu_ps(&wide[2 * lane], _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_epi32(&row[lane])));
    return wide;
  }

  [[BANKSHOT_AVX512]] static HalfRow narrow(const WideRow& wide) {
    HalfRow row;
#pragma GCC unroll 2
    for (int lane = 0; lane < warp_size; lane += 16) {
      const __m256i low = _mm512_maskz_cvtps_ph(0xffff, _mm512_loadu_ps(&wide[2 * lane]), 0);
      const __m256i high = _mm512_maskz_cvtps_ph(0xffff, _mm512_loadu_ps(&wide[2 * lane + 16]), 0);
      _mm512_storeu_si512(&row[lane], _mm512_inserti32x8(_mm512_castsi256_si512(low), high, 1));
    }
    return row;
  }
};

template <typename Convert, auto Function, std::size_t... Index>
void apply_to_f16_rows(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const std::array<WideRow, sizeof...(Index)> operands{
      Convert::widen(warp.row<std::uint32_t>(instruction.operands[1 + Index]))...};
  WideRow results;
  for (std::size_t half = 0; half < results.size(); ++half)
    results[half] = canonical(Function(operands[Index][half]...));
  const HalfRow row = Convert::narrow(results);
  warp.write<std::uint32_t>(instruction.operands[0], lanes, [&](int lane) { return row[lane]; });
}
#endif

// A handler for `Function` of the f16 values in the operands after the first; `portable` where the CPU cannot convert.
template <auto Function, std::size_t... Index>
Handler f16_handler(std::index_sequence<Index...> /*operands*/, Handler portable) {
#ifdef __x86_64__
  using enum machine::Simd;
  if (machine::host_simd() == avx512) return machine::run_avx512<apply_to_f16_rows<F16cAvx512, Function, Index...>>;
  if (machine::host_simd() == avx2) return machine::run_avx2<apply_to_f16_rows<F16cAvx2, Function, Index...>>;
#endif
  return portable;
}

}  // namespace bankshot::isa
