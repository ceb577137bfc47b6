// Addresses and paths that come from the data.
#include "corpus.cuh"

__constant__ float constant_table[64];

__global__ void gather(const float* from, const uint32_t* keys, float* to, uint32_t mask) {
  to[thread_number()] = from[keys[thread_number()] & mask];
}
__global__ void scatter(const float* from, const uint32_t* keys, float* to, uint32_t mask) {
  to[keys[thread_number()] & mask] = from[thread_number()];
}

__global__ void search(const uint32_t* sorted, int n, const uint32_t* keys, float* out) {
  const uint32_t key = keys[thread_number()] % n;
  int low = 0;
  for (int high = n; high - low > 1;) (sorted[(low + high) / 2] <= key ? low : high) = (low + high) / 2;
  out[thread_number()] = low;
}

template <bool Constant>
__global__ void decode(const uint32_t* keys, const float* table, float* out) {
  float sum = 0;
  for (int shift = 0; shift < 25; shift += 5)
    sum += (Constant ? constant_table : table)[keys[thread_number()] >> shift & 63];
  out[thread_number()] = sum;
}

template <bool Indexed>
__global__ void private_bins(const uint32_t* keys, float* out, int turns) {
  float bins[16] = {};
  uint32_t key = keys[thread_number()];
  for (int turn = 0; turn < turns; ++turn) {
    key = key * 1664525 + 1013904223;
    if (Indexed) bins[key >> 28] += turn;
    for (int bin = 0; bin < 16 && !Indexed; ++bin) bins[bin] += key >> 28 == bin ? turn : 0;
  }
  float result = 0;
  for (const float bin : bins) result = result * 0.5f + bin;
  out[thread_number()] = result;
}

__global__ void collatz(const uint32_t* keys, float* out) {
  int steps = 0;
  for (uint32_t x = keys[thread_number()] % 50000 + 1; x != 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
  out[thread_number()] = steps;
}

int main() {
  constexpr int n = 4 * mebi;
  const uint32_t *keys = array_of<uint32_t>(n, scramble),
                 *sorted = array_of<uint32_t>(mebi, [](size_t i) { return i; });
  float *large = random_numbers(32 * mebi), *out = random_numbers(n), *table = random_numbers(64);
  for (const uint32_t size : {4 * kibi, mebi, 32 * mebi}) {
    variants();
    gather<<<n / 256, 256>>>(large, keys, out, size - 1);
  }
  for (const uint32_t size : {mebi, 32 * mebi}) {
    variants();
    scatter<<<n / 256, 256>>>(out, keys, large, size - 1);
  }
  variants();
  search<<<mebi / 256, 256>>>(sorted, mebi, keys, out);
  variants();
  decode<true><<<n / 256, 256>>>(keys, table, out);
  decode<false><<<n / 256, 256>>>(keys, table, out);
  variants();
  private_bins<true><<<2048, 256>>>(keys, out, 64);
  private_bins<false><<<2048, 256>>>(keys, out, 64);
  variants();
  collatz<<<4096, 256>>>(keys, out);
  return finish();
}
