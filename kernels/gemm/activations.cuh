// The activations, in fp32. Each is good to a few parts in 10^7 of its argument.
#pragma once

#include "bankshot/bankshot.h"
#include "common/arithmetic.hpp"

namespace bankshot::kernels {

BANKSHOT_DEVICE float power_of_two(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

BANKSHOT_DEVICE float relu(float x) {
  asm("max.NaN.f32 %0, %0, 0f00000000;" : "+f"(x));
  return x;
}

// Phi(-a). The polynomial is a minimax fit to its log2, and gives it within 1.4e-7. At 20 it has underflowed to 0, and
// has yet to turn upwards.
BANKSHOT_DEVICE float normal_tail(float a) {
  float exponent = 1.77628845e-5F;
#pragma unroll
  for (const float next : {-6.47803652e-4F, 7.72413984e-3F, -5.29268235e-2F, -0.459082693F, -1.15111685F, -1.0F}) {
    exponent = fmaf(exponent, a, next);
  }
  return power_of_two(exponent);
}

// x * Phi(x) = relu(x) - |x| * Phi(-|x|).
BANKSHOT_DEVICE float gelu(float x) {
  const float a = fminf(fabsf(x), 20);
  return fmaf(-a, normal_tail(a), relu(x));
}

// x * sigmoid(y), given -y / ln 2.
BANKSHOT_DEVICE float times_sigmoid(float x, float exponent) {
  float sigmoid = 1 + power_of_two(exponent);
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(sigmoid));
  return x * sigmoid;
}

BANKSHOT_DEVICE float silu(float x) { return times_sigmoid(x, -1.44269504F * x); }

// (1 + tanh(y)) / 2 is sigmoid(2 y), here with y = sqrt(2 / pi) * (x + 0.044715 x^3).
BANKSHOT_DEVICE float gelu_tanh(float x) { return times_sigmoid(x, x * fmaf(x * x, -0.102943240F, -2.30220820F)); }

template <int count>
BANKSHOT_DEVICE void activate(float* values, int activation) {
  const auto apply = [&](auto function) {
#pragma unroll
    for (int i = 0; i < count; ++i) values[i] = function(values[i]);
  };
  if (activation == BANKSHOT_IDENTITY) return;
  if (activation == BANKSHOT_GELU) return apply([](float x) { return gelu(x); });
  if (activation == BANKSHOT_SILU) return apply([](float x) { return silu(x); });
  if (activation == BANKSHOT_GELU_TANH) return apply([](float x) { return gelu_tanh(x); });
  apply([](float x) { return relu(x); });
}

}  // namespace bankshot::kernels
