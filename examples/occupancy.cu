// An SM hides the wait for memory by running other warps, and it holds only as many as its shared memory has room for.
// Each block reverses 256 of n elements. All that changes is the size of a buffer, of which 1 KiB is used.
#include "support/harness.cuh"

constexpr int threads = 128;
constexpr int piece = 2 * threads;

template <int kibibytes>
__global__ void reverse_pieces(const int* in, int* out) {
  __shared__ int buffer[kibibytes * 1024 / sizeof(int)];
  const int t = threadIdx.x, start = blockIdx.x * piece;
  for (int i = 0; i < piece; i += threads) buffer[i + t] = in[start + i + t];
  __syncthreads();
  for (int i = 0; i < piece; i += threads) out[start + i + t] = buffer[piece - 1 - i - t];
}

int main(int argc, char** argv) {
  Example example(argc, argv, {1 << 20, piece, 1 << 28});
  const int n = example.n();
  const DeviceArray<int> in(tabulate<int>(n, [](size_t i) { return i; })), out(n);
  const auto reversed = tabulate<int>(n, [](size_t i) { return i / piece * piece + piece - 1 - i % piece; });

  example.run("48 KiB", out, reversed, [&] { reverse_pieces<48><<<n / piece, threads>>>(in, out); });
  example.run("24 KiB", out, reversed, [&] { reverse_pieces<24><<<n / piece, threads>>>(in, out); });
  example.run("1 KiB", out, reversed, [&] { reverse_pieces<1><<<n / piece, threads>>>(in, out); });
  return example.finish();
}
