// Chains of pointers, decision trees, a Bloom filter, and sparse rows times a dense matrix.
#include "../corpus.cuh"

__global__ void chase(const uint32_t* next, uint32_t* out, int steps) {
  uint32_t at = thread_number();
  for (int i = 0; i < steps; ++i) at = next[at];
  out[thread_number()] = at;
}

template <bool ByFeature>
__global__ void forest(const float* samples, const float2* nodes, float* out, int trees) {
  float sum = 0;
  for (int tree = 0; tree < trees; ++tree) {
    int node = 1;
    while (node < 256) {
      const float2 test = nodes[tree * 512 + node];
      const int feature = int(test.x * 29) % 32;
      node =
          2 * node +
          (samples[ByFeature ? feature * thread_count() + thread_number() : thread_number() * 32 + feature] > test.y);
    }
    sum += nodes[tree * 512 + node].y;
  }
  out[thread_number()] = sum;
}

template <bool Blocked>
__global__ void bloom(const uint32_t* words, uint32_t mask, uint8_t* found) {
  uint32_t hash = scramble(thread_number()), all = 1;
  const uint32_t block = hash & mask & ~7U;
  for (int i = 0; i < 4; ++i) {
    hash = scramble(hash + i);
    all &= words[Blocked ? block + hash % 8 : hash & mask] >> hash / 0x8000000;
  }
  found[thread_number()] = all;
}

__global__ void sparse_dense(const int* columns, const float* dense, float* out, int per_row) {
  const int row = thread_number() / 64, column = thread_number() % 64;
  float sum = 0;
  for (int i = 0; i < per_row - row % 8; ++i) sum += dense[columns[row * per_row + i] * 64 + column];
  out[thread_number()] = sum;
}

int main() {
  uint32_t* out = room_for<uint32_t>(4 * mebi);
  for (const uint32_t size : {1U * mebi, 16U * mebi}) {
    uint32_t* next = array_of<uint32_t>(size, [=](size_t i) { return scramble(i + 1) % size; });
    variants();
    chase<<<512, 128>>>(next, out, 32);
    variants();
    bloom<false><<<2 * mebi / 256, 256>>>(next, size - 1, reinterpret_cast<uint8_t*>(out));
    bloom<true><<<2 * mebi / 256, 256>>>(next, size - 1, reinterpret_cast<uint8_t*>(out));
  }
  float *samples = random_numbers(4 * mebi), *nodes = random_numbers(32 * kibi);
  variants();
  forest<false><<<1024, 128>>>(samples, reinterpret_cast<float2*>(nodes), reinterpret_cast<float*>(out), 16);
  forest<true><<<1024, 128>>>(samples, reinterpret_cast<float2*>(nodes), reinterpret_cast<float*>(out), 16);
  int* columns = array_of<int>(mebi, [](size_t i) { return scramble(i) % 65536; });
  variants();
  sparse_dense<<<32768 * 64 / 256, 256>>>(columns, samples, reinterpret_cast<float*>(out), 24);
  return finish();
}
