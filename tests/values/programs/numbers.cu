// NaNs and infinities. A comment names the case whose finding is on its line; the other cases are correct.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cfloat>
#include <cmath>

#include "cases.cuh"

#define T threadIdx.x

template <bool Guarded>
__global__ void online_softmax(Buffers b) {
  float peak = -INFINITY, total = 0;
  for (unsigned column = 0; column < 32U * b.one; ++column) {
    const float score = T - column < 8 ? b.zeros[column] : -INFINITY;
    const float next = fmaxf(peak, score), shift = Guarded && next == -INFINITY ? 0 : next;
    total = total * expf(peak - shift) + expf(score - shift);  // masked_row
    peak = next;
  }
  b.out[T] = peak + logf(total);  // masked_row is used
}

__global__ void half_sum(Buffers b) {
  const half value = b.zeros[T] + 40;
  half sum = 0;
  for (int index = 0; index < 64 * b.one; ++index) sum = __hfma(value, value, sum);  // half_sum
  b.out[T] = rsqrtf(__half2float(sum) / 64);
}

__global__ void narrowed(Buffers b) {
  half* out = reinterpret_cast<half*>(b.out);
  out[T] = __float2half(b.zeros[T] + 1e5F);  // narrowed
}

template <__nv_fp8_interpretation_t Format, __nv_saturation_t Saturation, int Largest>
__global__ void to_fp8(Buffers b) {
  auto* out = reinterpret_cast<__nv_fp8_storage_t*>(b.out);
  out[T] = __nv_cvt_double_to_fp8((b.zeros[T] + Largest) * T / 63, Saturation, Format);  // past_fp8
}

__global__ void fp8_and_back(Buffers b) {
  const auto narrow = __nv_cvt_float_to_fp8(b.zeros[T] - 1e5F, __NV_NOSAT, __NV_E5M2);  // fp8_and_back
  b.out[T] = 2 * __half2float(__nv_cvt_fp8_to_halfraw(narrow, __NV_E5M2));
}

__global__ void through_shared(Buffers b) {
  __shared__ double roots[64];
  roots[T] = sqrt(b.zeros[T] - 1.0 * T);  // through_shared
  __syncthreads();
  b.out[T] = roots[63 - T] + 1;
}

__global__ void tensor_overflow(Buffers b) {
  const unsigned big = 0x6000'6000 * b.one;  // 512
  unsigned low = 0, high = 0;
  // clang-format off
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %2}, {%2}, {%0, %1};" : "+r"(low), "+r"(high) : "r"(big));  // tensor_overflow
  // clang-format on
  b.out[T] = __uint_as_float(low);
}

__global__ void negative_logarithm(Buffers b) {
  b.out[T] = logf(b.zeros[T] - 9);  // negative_logarithm
}

__global__ void certain_loss(Buffers b) {
  b.out[T] = -logf(fmaxf(b.zeros[T], 0));  // certain_loss
}

__global__ void large_exponent(Buffers b) {
  b.out[T] = expf(b.zeros[T] + 90);  // large_exponent
}

__global__ void huge_exponent(Buffers b) {
  b.out[T] = expf(b.zeros[T] + 300);  // huge_exponent
}

__global__ void double_exponent(Buffers b) {
  b.out[T] = static_cast<float>(exp(b.zeros[T] + 800.0));  // double_exponent
}

__global__ void negative_base(Buffers b) {
  b.out[T] = powf(b.zeros[T] - 4, 1.5F);  // negative_base
}

__global__ void large_power(Buffers b) {
  b.out[T] = powf(b.zeros[T] + 10, b.zeros[T + 1] + 90);  // large_power
}

__global__ void atomic_sum(Buffers b) {
  if (T == 0) b.out[0] = 0;
  __syncthreads();
  atomicAdd(b.out, b.zeros[T] + 1e38F);  // atomic_sum
}

__global__ void shared_atomic_sum(Buffers b) {
  __shared__ float sum;
  if (T == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, b.zeros[T] + 1e38F);  // shared_atomic_sum
  __syncthreads();
  b.out[T] = 1 / sum;
}

__global__ void wide_norm(Buffers b) {
  const float value = b.zeros[T] + 3e20F;
  b.out[T] = value / sqrtf(value * value + 1);  // wide_norm
}

__global__ void quantised(Buffers b) {
  const float scale = 127 / b.zeros[T + 1];  // quantised
  reinterpret_cast<int*>(b.out)[T] = max(min(__float2int_rn(scale * b.zeros[T]), 127), -127);
}

__device__ __noinline__ float ratio(float one, float other) {
  return one / other;  // in_callee
}

__global__ void in_callee(Buffers b) { b.out[T] = ratio(b.zeros[T], 2) + ratio(1, b.zeros[T]); }

__global__ void saturated_slope(Buffers b) {
  const float hyperbolic = coshf(b.zeros[T] + 60);
  b.out[T] = 1 / (hyperbolic * hyperbolic);
}

__global__ void within_domains(Buffers b) {
  const float x = b.zeros[T] + 2;
  b.out[T] = powf(-x, x) + logf(x) + fmodf(7, x) + static_cast<float>(exp(-400.0 * x) + pow(x, 0.5 * x));
}

__global__ void sentinel(Buffers b) { b.out[T] = b.zeros[T] > 0 ? 1 : __int_as_float(0x7fffffff); }

__global__ void dropped(Buffers b) {
  const float nan = b.zeros[T] / b.zeros[T + 1];
  b.out[T] = fmaxf(nan, 1) + (b.one == 1 ? 2 : nan);
}

__global__ void sigmoid(Buffers b) {
  const float x = b.zeros[T] - 200;
  b.out[T] = 1 / (1 + expf(-x)) + x / (1 + __expf(-x)) + tanhf(x) + static_cast<float>(1 / (1 + exp(-10.0 * x)));
}

__global__ void mask_stored(Buffers b) { b.out[T] = (T < 8U * b.one ? b.zeros[T] : -INFINITY) * 0.125F + b.zeros[T]; }

__global__ void lowest_as_mask(Buffers b) {
  reinterpret_cast<half*>(b.out)[T] = __float2half(T < 8U * b.one ? 0 : -FLT_MAX);
}

int main(int /*argc*/, char** argv) {
  return run_case(argv[1], {{"masked_row", online_softmax<false>, 32},
                            {"guarded_softmax", online_softmax<true>, 32},
                            CASE(half_sum),
                            CASE(narrowed),
                            {"past_fp8", to_fp8<__NV_E4M3, __NV_NOSAT, 500>},
                            {"within_e4m3", to_fp8<__NV_E4M3, __NV_NOSAT, 448>},
                            {"within_e5m2", to_fp8<__NV_E5M2, __NV_NOSAT, 57344>},
                            {"saturated_fp8", to_fp8<__NV_E4M3, __NV_SATFINITE, 9000>},
                            CASE(fp8_and_back),
                            CASE(through_shared),
                            CASE(tensor_overflow, 32),
                            CASE(negative_logarithm),
                            CASE(certain_loss),
                            CASE(large_exponent),
                            CASE(huge_exponent),
                            CASE(double_exponent),
                            CASE(negative_base),
                            CASE(large_power),
                            CASE(atomic_sum),
                            CASE(shared_atomic_sum),
                            CASE(wide_norm),
                            CASE(quantised),
                            CASE(in_callee),
                            CASE(saturated_slope),
                            CASE(within_domains),
                            CASE(sentinel),
                            CASE(dropped),
                            CASE(sigmoid),
                            CASE(lowest_as_mask),
                            CASE(mask_stored)});
}
