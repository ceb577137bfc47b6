// Work on a graph, a hash table, a table of embeddings and a sort.
#include "corpus.cuh"

template <int Lanes>
__global__ void pull_ranks(const int* starts, const int* sources, const float* ranks, const int* degrees, float* next) {
  const int node = thread_number() / Lanes;
  float sum = 0;
  for (int e = starts[node] + threadIdx.x % Lanes; e < starts[node + 1]; e += Lanes)
    sum += ranks[sources[e]] / degrees[sources[e]];
  for (int distance = Lanes / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(whole_warp, sum, distance);
  if (threadIdx.x % Lanes == 0) next[node] = 0.15f + 0.85f * sum;
}

__global__ void probe(const uint32_t* slots, uint32_t mask, float* out) {
  int probes = 0;
  for (uint32_t slot = scramble(thread_number()); slots[slot & mask] != 0; ++slot) ++probes;
  out[thread_number()] = probes;
}

__global__ void sum_embeddings(const float* table, const int* rows, float* out, int bag) {
  float sum = 0;
  for (int i = 0; i < bag; ++i) sum += table[rows[blockIdx.x * bag + i] * blockDim.x + threadIdx.x];
  out[thread_number()] = sum;
}

__global__ void sort_blocks(const float* in, float* out) {
  __shared__ float keys[512];
  const int t = threadIdx.x;
  keys[t] = in[thread_number()];
  for (int size = 2; size <= blockDim.x; size *= 2)
    for (int distance = size / 2; distance > 0; distance /= 2) {
      __syncthreads();
      const int other = t ^ distance;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        const float own = keys[t];
        keys[t] = keys[other], keys[other] = own;
      }
    }
  __syncthreads();
  out[thread_number()] = keys[t];
}

int main() {
  constexpr int nodes = 256 * kibi;
  const int* starts =
      array_of<int>(nodes + 1, [end = 0](size_t node) mutable { return end += 1 + scramble(node) % 24; });
  const int* sources = array_of<int>(nodes * 14, [](size_t edge) { return scramble(edge) % nodes; });
  const int* degrees = array_of<int>(nodes, [](size_t node) { return 1 + node % 24; });
  const uint32_t* slots = array_of<uint32_t>(2 * mebi, [](size_t slot) { return scramble(slot) % 3; });
  float *ranks = random_numbers(nodes), *table = random_numbers(nodes * 64), *out = room_for(2 * mebi);
  variants();
  pull_ranks<1><<<nodes / 256, 256>>>(starts, sources, ranks, degrees, out);
  pull_ranks<8><<<nodes * 8 / 256, 256>>>(starts, sources, ranks, degrees, out);
  pull_ranks<32><<<nodes * 32 / 256, 256>>>(starts, sources, ranks, degrees, out);
  for (const uint32_t size : {8 * kibi, 2 * mebi}) {
    variants();
    probe<<<2 * mebi / 256, 256>>>(slots, size - 1, out);
  }
  variants();
  sum_embeddings<<<8192, 64>>>(table, sources, out, 20);
  variants();
  sort_blocks<<<2048, 512>>>(table, out);
  return finish();
}
