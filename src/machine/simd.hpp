#pragma once

#include <cstdint>

#include "machine/instruction.hpp"

// Handlers are plain loops over 32 lanes. The hot ones are compiled once for each width of SIMD, with everything they
// call inlined, and the decoder picks the one that suits the CPU.
namespace bankshot::machine {

enum class Simd : std::uint8_t { baseline, avx2, avx512 };

// The widest that this CPU has, unless the environment variable BANKSHOT_SIMD names a narrower one.
Simd host_simd();

template <auto Body, typename... Arguments>
[[gnu::flatten]] void run_baseline(Arguments... arguments) {
  Body(arguments...);
}

#ifdef __x86_64__
#define BANKSHOT_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt")
#define BANKSHOT_AVX512 gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")

template <auto Body, typename... Arguments>
[[BANKSHOT_AVX2, gnu::flatten]] void run_avx2(Arguments... arguments) {
  Body(arguments...);
}

template <auto Body, typename... Arguments>
[[BANKSHOT_AVX512, gnu::flatten]] void run_avx512(Arguments... arguments) {
  Body(arguments...);
}
#endif

// `Body`, a handler or any function without a result, at the width of this CPU. A body that has a better way with
// AVX-512 gives that second.
template <auto Body, decltype(Body) Avx512Body = Body>
decltype(Body) vectorised() {
#ifdef __x86_64__
  if (host_simd() == Simd::avx512) return run_avx512<Avx512Body>;
  if (host_simd() == Simd::avx2) return run_avx2<Body>;
#endif
  return run_baseline<Body>;
}

}  // namespace bankshot::machine
