// Histograms in global and in shared memory, of even and of skewed data.
#include "corpus.cuh"

template <class T>
__global__ void in_global(const uint32_t* keys, T* bins, int count) {
  atomicAdd(bins + keys[thread_number()] % count, T(1));
}

template <class T>
__global__ void in_shared(const uint32_t* keys, T* bins, int n) {
  __shared__ T own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_number(); i < n; i += thread_count()) atomicAdd(own + keys[i] % 256, T(1));
  __syncthreads();
  atomicAdd(bins + threadIdx.x, own[threadIdx.x]);
}

int main() {
  constexpr int n = 4 * mebi;
  const uint32_t* even = array_of<uint32_t>(n, scramble);
  const uint32_t* skewed = array_of<uint32_t>(n, [](size_t i) { return scramble(i) % 2 == 0 ? 7 : scramble(i) >> 8; });
  int* counts = array_of<int>(mebi, [](size_t) { return 0; });
  float* weights = random_numbers(256);
  for (const uint32_t* keys : {even, skewed}) {
    variants();
    in_global<<<n / 256, 256>>>(keys, counts, 256);
    in_shared<<<528, 256>>>(keys, counts, n);
    in_shared<<<n / 256, 256>>>(keys, counts, n);
    in_shared<<<528, 256>>>(keys, weights, n);
  }
  for (const int count : {4096, mebi}) {
    variants();
    in_global<<<n / 256, 256>>>(even, counts, count);
  }
  return finish();
}
