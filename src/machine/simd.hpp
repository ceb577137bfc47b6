#pragma once

#include <cstdint>

#include "machine/instruction.hpp"

// Handlers are plain loops over 32 lanes. The hot ones are compiled once for each width of SIMD, with everything they
// call inlined, and the decoder picks the one that suits the CPU.
namespace bankshot::machine {

enum class Simd : std::uint8_t { baseline, avx2, avx512 };

// The widest that this CPU has, unless the environment variable BANKSHOT_SIMD names a narrower one.
Simd host_simd();

template <Handler Body>
[[gnu::flatten]] void run_baseline(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Body(warp, instruction, lanes);
}

#ifdef __x86_64__
#define BANKSHOT_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt")
#define BANKSHOT_AVX512 gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")

template <Handler Body>
[[BANKSHOT_AVX2, gnu::flatten]] void run_avx2(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Body(warp, instruction, lanes);
}

template <Handler Body>
[[BANKSHOT_AVX512, gnu::flatten]] void run_avx512(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Body(warp, instruction, lanes);
}
#endif

// `Body` at the width of this CPU. A body that has a better way with AVX-512 gives that second.
template <Handler Body, Handler Avx512Body = Body>
Handler vectorised() {
#ifdef __x86_64__
  if (host_simd() == Simd::avx512) return run_avx512<Avx512Body>;
  if (host_simd() == Simd::avx2) return run_avx2<Body>;
#endif
  return run_baseline<Body>;
}

}  // namespace bankshot::machine
