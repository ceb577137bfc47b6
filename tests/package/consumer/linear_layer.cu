#include <cuda_fp16.h>

#include <algorithm>
#include <bankshot/bankshot.hpp>
#include <cstdio>

__half* filled(int count, float value) {
  __half* values = nullptr;
  cudaMallocManaged(&values, count * sizeof(__half));
  std::fill_n(values, count, __float2half(value));
  return values;
}

int main() {
  const int m = 16, n = 24, k = 32;
  __half *x = filled(m * k, 1), *w = filled(n * k, 0.5), *y = filled(m * n, 0), *bias = filled(n, 2);
  cudaStream_t stream = nullptr;

  // y = gelu(x * W^T + bias), for x of m x k and W of n x k, both row-major
  bankshot::Status status = bankshot::gemm<__half>({.m = m,
                                                    .n = n,
                                                    .k = k,
                                                    .a = bankshot::row_major(x, k),
                                                    .b = bankshot::col_major(w, k),
                                                    .d = bankshot::row_major(y, n),
                                                    .bias = bias,
                                                    .activation = bankshot::Activation::gelu},
                                                   stream);
  if (!status.ok()) std::puts(status.message());
  return status.ok() && cudaDeviceSynchronize() == cudaSuccess && __half2float(y[m * n - 1]) == 18 ? 0 : 1;
}
