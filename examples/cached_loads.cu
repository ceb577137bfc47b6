// ldca keeps what it loads in the SM's L1 cache, and ldcg goes to L2 every time. Run with --cache-model to see it.
// Each of n threads sums 64 elements that lie 32 apart, so the warps of a block read nearly the same data.
#include "bankshot/cache_hints.cuh"
#include "support/harness.cuh"

constexpr int window = 64;
constexpr int stride = 32;

__global__ void through_l1(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
  for (int k = 0; k < window; ++k) sum += bankshot::ldca(in + i + k * stride);
  out[i] = sum;
}

__global__ void past_l1(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
  for (int k = 0; k < window; ++k) sum += bankshot::ldcg(in + i + k * stride);
  out[i] = sum;
}

int main(int argc, char** argv) {
  Example example(argc, argv, {32768, 256, 1 << 26});
  const int n = example.n();
  const auto host = tabulate<int>(n + window * stride, [](size_t i) { return i % 1009; });
  const auto expected = tabulate<int>(n, [&](size_t i) {
    int sum = 0;
    for (int k = 0; k < window; ++k) sum += host[i + k * stride];
    return sum;
  });

  const DeviceArray<int> in(host), out(n);
  example.run("ldca", out, expected, [&] { through_l1<<<n / 256, 256>>>(in, out); });
  example.run("ldcg", out, expected, [&] { past_l1<<<n / 256, 256>>>(in, out); });
  return example.finish();
}
