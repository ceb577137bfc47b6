// Totals, queues and sums of rows, kept with atomics.
#include "corpus.cuh"

template <class T>
__global__ void total_by_threads(const float* in, T* sum) {
  atomicAdd(sum, T(in[thread_number()]));
}

__global__ void total_by_warps(const float* in, float* sum) {
  const float part = warp_sum(in[thread_number()]);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, part);
}

__global__ void keep_large(const float* in, float* kept, int* count, float threshold) {
  if (in[thread_number()] > threshold) kept[atomicAdd(count, 1)] = in[thread_number()];
}

__global__ void sum_columns(const float* in, float* sums, int width) {
  atomicAdd(sums + thread_number() % width, in[thread_number()]);
}
__global__ void sum_rows(const float* in, float* sums, int width) {
  atomicAdd(sums + thread_number() / width, in[thread_number()]);
}

int main() {
  constexpr int n = 4 * mebi;
  float *in = random_numbers(n), *out = random_numbers(n);
  int* counts = array_of<int>(2, [](size_t) { return 0; });
  variants();
  total_by_threads<<<1024, 256>>>(in, out);
  total_by_threads<<<1024, 256>>>(in, random_numbers<double>(1));
  total_by_warps<<<1024, 256>>>(in, out);
  variants();
  keep_large<<<n / 256, 256>>>(in, out, counts, 0.6f);
  variants();
  keep_large<<<n / 256, 256>>>(in, out, counts + 1, 1.09f);
  for (const int width : {128, 4096}) {
    variants();
    sum_columns<<<n / 256, 256>>>(in, out, width);
    sum_rows<<<n / 256, 256>>>(in, out, width);
  }
  return finish();
}
