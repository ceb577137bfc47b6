// A warp runs one instruction at a time, so when its lanes disagree at a branch it runs both sides in turn.
// Half of n items need one function and half another. All that changes is how the two kinds are mixed.
#include "support/harness.cuh"

constexpr int rounds = 128;

__host__ __device__ unsigned scramble(unsigned x, bool first_kind) {
  if (first_kind) {
    for (int i = 0; i < rounds; ++i) x = (x ^ x >> 15) * 0x2c1b3c6d;
  } else {
    for (int i = 0; i < rounds; ++i) x = (x ^ x << 7) * 0x297a2d39;
  }
  return x;
}

// The kind changes every `run` items.
template <int run>
__global__ void kinds_in_runs_of(unsigned* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = scramble(i, i / run % 2 == 0);
}

template <int run>
void try_runs_of(Example& example, const char* name) {
  const int n = example.n();
  const DeviceArray<unsigned> out(n);
  example.run(name, out, tabulate<unsigned>(n, [](size_t i) { return scramble(i, i / run % 2 == 0); }),
              [&] { kinds_in_runs_of<run><<<n / 256, 256>>>(out); });
}

int main(int argc, char** argv) {
  Example example(argc, argv, {65536, 256, 1 << 26});
  try_runs_of<1>(example, "by lane");
  try_runs_of<32>(example, "by warp");
  return example.finish();
}
