// CUDA's mathematical library and intrinsics, and expressions as nvcc compiles them. Functions that end in an
// approximate instruction, such as expf, are left out.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstring>

#include "forms.cuh"

#ifdef __CUDA_ARCH__
template <typename To, typename From>
__device__ To reinterpret(From from) {
  To to{};
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from),
         sizeof(From) < sizeof(To) ? sizeof(From) : sizeof(To));
  return to;
}

#define OPERAND(Type, name, kind)                                 \
  const auto name = [] {                                          \
    conformance::Bits bits = 0;                                   \
    asm volatile("cvt.u64." kind " %0, " #name ";" : "=l"(bits)); \
    return reinterpret<Type>(bits);                               \
  }()
#define EXPRESSION(...) \
  asm volatile(         \
      "st.global.b64 [cell], %0; add.u64 cell, cell, pitch;" ::"l"(reinterpret<conformance::Bits>(__VA_ARGS__)))
#else
#define OPERAND(Type, name, kind)
#define EXPRESSION(...) texts->emplace_back(" " #__VA_ARGS__)
#endif
#define OPERANDS(Type, name, kind) \
  OPERAND(Type, name##a, kind);    \
  OPERAND(Type, name##b, kind);    \
  OPERAND(Type, name##c, kind)

FORMS {
  OPERANDS(unsigned, u32, "u32");
  OPERANDS(long long, s64, "u64");
  OPERANDS(float, f32, "u32");
  OPERANDS(double, f64, "u64");
  OPERANDS(__half2, f16x2, "u32");
  OPERANDS(__nv_bfloat162, bf16x2, "u32");

  EXPRESSION(sinf(f32a));
  EXPRESSION(cosf(f32a));
  EXPRESSION(logf(f32a));
  EXPRESSION(log2f(f32a));
  EXPRESSION(log1pf(f32a));
  EXPRESSION(sinpif(f32a));
  EXPRESSION(roundf(f32a));
  EXPRESSION(llrintf(f32a));
  EXPRESSION(ilogbf(f32a));
  EXPRESSION(__saturatef(f32a));
  EXPRESSION(fmodf(f32a, f32b));
  EXPRESSION(remainderf(f32a, f32b));
  EXPRESSION(hypotf(f32a, f32b));
  EXPRESSION(atan2f(f32a, f32b));
  EXPRESSION(nextafterf(f32a, f32b));
  EXPRESSION(fdimf(f32a, f32b));
  EXPRESSION(sin(f64a));
  EXPRESSION(cos(f64a));
  EXPRESSION(tan(f64a));
  EXPRESSION(exp(f64a));
  EXPRESSION(exp2(f64a));
  EXPRESSION(expm1(f64a));
  EXPRESSION(log(f64a));
  EXPRESSION(log2(f64a));
  EXPRESSION(log1p(f64a));
  EXPRESSION(tanh(f64a));
  EXPRESSION(erf(f64a));
  EXPRESSION(atan(f64a));
  EXPRESSION(asin(f64a));
  EXPRESSION(cbrt(f64a));
  EXPRESSION(round(f64a));
  EXPRESSION(llround(f64a));
  EXPRESSION(lgamma(f64a));
  EXPRESSION(pow(f64a, f64b));
  EXPRESSION(fmod(f64a, f64b));

  EXPRESSION(f32a * f32b - f32c);
  EXPRESSION(f32a * f32a - f32b * f32b);
  EXPRESSION(f32c - f32a * f32c + 3.1F * f32b);
  EXPRESSION(fmin(f64a * f64c - f64b * f64b, 1e300));
  EXPRESSION(f16x2a * f16x2b + f16x2c);
  EXPRESSION(f16x2a.x * f16x2c.y - f16x2b.x * f16x2b.y);
  EXPRESSION(bf16x2a * bf16x2b + bf16x2c);
  EXPRESSION(bf16x2c.x - bf16x2a.x * bf16x2b.y);
  EXPRESSION(__h2div(f16x2a, f16x2b));
  EXPRESSION(__hgt2(f16x2a, f16x2b));
  EXPRESSION(__hmax2_nan(f16x2a, f16x2b));
  EXPRESSION(__hle2_mask(f16x2a, f16x2b));
  EXPRESSION(__hcmadd(f16x2b, f16x2c, f16x2a));
  EXPRESSION(h2sin(f16x2a));
  EXPRESSION(h2sqrt(f16x2a));
  EXPRESSION(h2rcp(f16x2a));
  EXPRESSION(h2floor(f16x2a));
  EXPRESSION(__h2div(bf16x2a, bf16x2b));
  EXPRESSION(__hmin2(bf16x2a, bf16x2b));
  EXPRESSION(__hadd2_sat(bf16x2a, bf16x2b));
  EXPRESSION(h2ceil(bf16x2a));
  EXPRESSION(__nv_fp8_e4m3(f32a));
  EXPRESSION(__nv_fp8_e5m2(f64a));
  EXPRESSION(__nv_cvt_float_to_fp8(f32a, __NV_NOSAT, __NV_E4M3));

  EXPRESSION(__vabs2(u32a));
  EXPRESSION(__vabsss4(u32a));
  EXPRESSION(__vneg4(u32a));
  EXPRESSION(__vnegss2(u32a));
  EXPRESSION(__ffs(u32a));
  EXPRESSION(__vabsdiffs2(u32a, u32b));
  EXPRESSION(__vabsdiffu4(u32a, u32b));
  EXPRESSION(__vaddss2(u32a, u32b));
  EXPRESSION(__vaddus4(u32a, u32b));
  EXPRESSION(__vavgs4(u32a, u32b));
  EXPRESSION(__vhaddu2(u32a, u32b));
  EXPRESSION(__vcmpges4(u32a, u32b));
  EXPRESSION(__vsetltu2(u32a, u32b));
  EXPRESSION(__vmaxs4(u32a, u32b));
  EXPRESSION(__vminu2(u32a, u32b));
  EXPRESSION(__vsads4(u32a, u32b));
  EXPRESSION(__vsadu2(u32a, u32b));
  EXPRESSION(__vsubss4(u32a, u32b));
  EXPRESSION(__vsubus2(u32a, u32b));
  EXPRESSION(__urhadd(u32a, u32b));
  EXPRESSION(__vimax3_s16x2_relu(u32a, u32b, u32c));
  EXPRESSION(__viaddmin_u16x2(u32a, u32b, u32c));
  EXPRESSION(__viaddmax_s32(u32a, u32b, u32c));
  EXPRESSION(__byte_perm(u32a, u32b, u32c));
  EXPRESSION(__mul64hi(s64a, s64b));
  EXPRESSION((static_cast<__int128>(s64a) * s64b + s64c) / (s64b | 1) >> 20);
  EXPRESSION(static_cast<double>(static_cast<__int128>(s64a) * s64c));
}

int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
