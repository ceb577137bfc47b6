#include "machine/simd.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace bankshot::machine {
namespace {

Simd widest() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return Simd::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return Simd::avx2;
#endif
  return Simd::baseline;
}

Simd allowed() {
  const char* setting = std::getenv("BANKSHOT_SIMD");
  const std::string_view name = setting == nullptr ? "" : setting;
  return name == "baseline" ? Simd::baseline : name == "avx2" ? Simd::avx2 : Simd::avx512;
}

}  // namespace

Simd host_simd() {
  static const Simd chosen = std::min(widest(), allowed());
  return chosen;
}

}  // namespace bankshot::machine
