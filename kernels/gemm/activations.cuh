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

BANKSHOT_DEVICE float polynomial(float, float constant) { return constant; }

// The highest power comes first.
template <class... Floats>
BANKSHOT_DEVICE float polynomial(float x, float highest, float next, Floats... lower) {
  return polynomial(x, fmaf(highest, x, next), lower...);
}

// Phi(-a), from minimax fits to its log2: within 1.4e-7, or within 3.3e-7 for a Result of 16 bits. At 20
// both have underflowed to 0, and neither has turned upwards.
template <class Result>
BANKSHOT_DEVICE float normal_tail(float a) {
  return power_of_two(sizeof(Result) == sizeof(float) ? polynomial(a, 1.77628845e-5F, -6.47803652e-4F, 7.72413984e-3F,
                                                                   -5.29268235e-2F, -0.459082693F, -1.15111685F, -1.0F)
                                                      : polynomial(a, -5.20448660e-4F, 7.39746438e-3F, -5.25611665e-2F,
                                                                   -0.459254723F, -1.15109135F, -1.0F));
}

// x * Phi(x) = relu(x) - |x| * Phi(-|x|).
template <class Result>
BANKSHOT_DEVICE float gelu(float x) {
  const float a = fminf(fabsf(x), 20);
  return fmaf(-a, normal_tail<Result>(a), relu(x));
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

// Calls `body` with a function that applies `activation`, which is not the identity, to `count` values. `Result` is the
// type that they will be rounded to.
template <int count, class Result, class Body>
BANKSHOT_DEVICE void with_activation(int activation, const Body& body) {
  const auto with = [&](auto function) {
    body([&](float* values) {
#pragma unroll
      for (int i = 0; i < count; ++i) values[i] = function(values[i]);
    });
  };
  if (activation == BANKSHOT_GELU) return with([](float x) { return gelu<Result>(x); });
  if (activation == BANKSHOT_SILU) return with([](float x) { return silu(x); });
  if (activation == BANKSHOT_GELU_TANH) return with([](float x) { return gelu_tanh(x); });
  with([](float x) { return relu(x); });
}

template <int count, class Result = float>
BANKSHOT_DEVICE void activate(float* values, int activation) {
  if (activation == BANKSHOT_IDENTITY) return;
  with_activation<count, Result>(activation, [&](const auto& apply) { apply(values); });
}

}  // namespace bankshot::kernels
