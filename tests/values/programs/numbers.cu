// NaNs and infinities. A comment names the case whose finding is on its line; the other cases are correct.
#include <cuda_fp16.h>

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

__global__ void dropped(Buffers b) {
  const float nan = b.zeros[T] / b.zeros[T + 1];
  b.out[T] = fmaxf(nan, 1) + (b.one == 1 ? 2 : nan);
}

__global__ void sigmoid(Buffers b) {
  const float x = b.zeros[T] - 200;
  b.out[T] = 1 / (1 + expf(-x)) + x / (1 + __expf(-x)) + tanhf(x) + static_cast<float>(1 / (1 + exp(-10.0 * x)));
}

__global__ void mask_stored(Buffers b) { b.out[T] = (T < 8U * b.one ? b.zeros[T] : -INFINITY) * 0.125F + b.zeros[T]; }

int main(int /*argc*/, char** argv) {
  return run_case(argv[1], {{"masked_row", online_softmax<false>, 32},
                            {"guarded_softmax", online_softmax<true>, 32},
                            CASE(half_sum),
                            CASE(narrowed),
                            CASE(through_shared),
                            CASE(tensor_overflow, 32),
                            CASE(dropped),
                            CASE(sigmoid),
                            CASE(mask_stored)});
}
