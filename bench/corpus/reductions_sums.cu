// Sums of a vector, and of the rows and columns of a matrix.
#include "corpus.cuh"

template <bool Interleaved>
__global__ void tree(const float* in, float* out) {
  __shared__ float part[256];
  const int t = threadIdx.x;
  part[t] = in[thread_number()];
  __syncthreads();
  for (int step = 1; step < blockDim.x; step *= 2) {
    const int half = blockDim.x / 2 / step;
    if (Interleaved ? t % (2 * step) == 0 : t < half) part[t] += part[t + (Interleaved ? step : half)];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = part[0];
}

__global__ void shuffled(const float* in, float* out, int n) {
  float sum = 0;
  for (int i = thread_number(); i < n; i += thread_count()) sum += in[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) out[thread_number() / 32] = sum;
}

__global__ void dot_per_thread(const float* matrix, const float* x, float* y, int n, int between_rows,
                               int between_columns) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += matrix[thread_number() * between_rows + k * between_columns] * x[k];
  y[thread_number()] = sum;
}

__global__ void dot_per_warp(const float* matrix, const float* x, float* y, int n) {
  float sum = 0;
  for (int k = threadIdx.x % 32; k < n; k += 32) sum += matrix[thread_number() / 32 * n + k] * x[k];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[thread_number() / 32] = sum;
}

__global__ void scan_blocks(const float* in, float* out) {
  __shared__ float values[2][512];
  int side = 0;
  values[0][threadIdx.x] = in[thread_number()];
  for (int distance = 1; distance < 512; distance *= 2, side ^= 1) {
    __syncthreads();
    values[side ^ 1][threadIdx.x] =
        values[side][threadIdx.x] + (threadIdx.x >= distance ? values[side][threadIdx.x - distance] : 0);
  }
  out[thread_number()] = values[side][threadIdx.x];
}

int main() {
  constexpr int n = 16 * mebi;
  float *in = random_numbers(n), *out = room_for(n / 4), *x = random_numbers(4096);
  variants();
  tree<true><<<n / 256, 256>>>(in, out);
  tree<false><<<n / 256, 256>>>(in, out);
  for (const int blocks : {64, 528, n / 256}) shuffled<<<blocks, 256>>>(in, out, n);
  variants();
  dot_per_thread<<<32, 128>>>(in, x, out, 4096, 4096, 1);
  dot_per_thread<<<32, 128>>>(in, x, out, 4096, 1, 4096);
  dot_per_warp<<<1024, 128>>>(in, x, out, 4096);
  variants();
  scan_blocks<<<n / 4 / 512, 512>>>(in, out);
  variants();
  shuffled<<<1, 1024>>>(in, out, mebi / 4);
  return finish();
}
