// RMS norm and argmax over rows, and a matrix times a vector.
#include "../corpus.cuh"

__global__ void norm_per_thread(const float* in, float* out, int width) {
  const size_t row = size_t(thread_number()) * width;
  float sum = 0;
  for (int i = 0; i < width; ++i) sum += in[row + i] * in[row + i];
  const float scale = rsqrtf(sum / width);
  for (int i = 0; i < width; ++i) out[row + i] = in[row + i] * scale;
}

__global__ void norm_per_warp(const float* in, float* out, int width) {
  const size_t row = size_t(thread_number() / 32) * width;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < width; i += 32) sum += in[row + i] * in[row + i];
  const float scale = rsqrtf(warp_sum(sum) / width);
  for (int i = threadIdx.x % 32; i < width; i += 32) out[row + i] = in[row + i] * scale;
}

__global__ void norm_per_block(const float4* in, float4* out) {
  __shared__ float sums[32];
  const float4 x = in[thread_number()];
  const float own = warp_sum(x.x * x.x + x.y * x.y + x.z * x.z + x.w * x.w);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = own;
  __syncthreads();
  const float scale =
      rsqrtf(warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? sums[threadIdx.x % 32] : 0) / (4 * blockDim.x));
  out[thread_number()] = {x.x * scale, x.y * scale, x.z * scale, x.w * scale};
}

template <int Threads>
__global__ void argmax(const float* in, int* out, int width) {
  __shared__ float best[Threads];
  __shared__ int where[Threads];
  const int t = threadIdx.x;
  best[t] = -1;
  for (int i = t; i < width; i += Threads)
    if (const float x = in[size_t(blockIdx.x) * width + i]; x > best[t]) best[t] = x, where[t] = i;
  for (int half = Threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half && best[t + half] > best[t]) best[t] = best[t + half], where[t] = where[t + half];
  }
  if (t == 0) out[blockIdx.x] = where[0];
}

__global__ void matrix_vector(const half2* matrix, const half2* vector, float* out, int pairs) {
  const int row = thread_number() / 32;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < pairs; i += 32) {
    const float2 a = __half22float2(matrix[size_t(row) * pairs + i]), b = __half22float2(vector[i]);
    sum += a.x * b.x + a.y * b.y;
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

int main() {
  constexpr int rows = 8192, width = 1024;
  float *in = random_numbers(rows * width), *out = room_for(rows * width);
  variants();
  norm_per_thread<<<rows / 64, 64>>>(in, out, width);
  norm_per_warp<<<rows / 4, 128>>>(in, out, width);
  norm_per_block<<<rows, width / 4>>>(reinterpret_cast<float4*>(in), reinterpret_cast<float4*>(out));
  variants();
  argmax<64><<<256, 64>>>(in, reinterpret_cast<int*>(out), 32000);
  argmax<256><<<256, 256>>>(in, reinterpret_cast<int*>(out), 32000);
  argmax<1024><<<256, 1024>>>(in, reinterpret_cast<int*>(out), 32000);
  const half2* halves = reinterpret_cast<half2*>(random_numbers<half>(4096 * 4096));
  variants();
  matrix_vector<<<4096 / 8, 256>>>(halves, halves, out, 2048);
  variants();
  matrix_vector<<<512 / 8, 256>>>(halves, halves, out, 4096);
  return finish();
}
