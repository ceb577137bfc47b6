// Kernels with one fault each, and kernels that only look as if they had one. The tests know them by name.
#include <cstdio>

__device__ float polish(float value) {
#pragma unroll
  for (int round = 0; round < 24; ++round) value = value * value + 0.25F;
  return value;
}

__global__ void clean_stencil(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1) out[i] = in[i - 1] + in[i] + in[i + 1];
}

__global__ void clean_bounds_check(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) out[y * n + x] = polish(in[y * n + x]);
}

__global__ void clean_strided_loop(const float* in, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = polish(in[i]);
}

// Each division has a branch to its slow path, which cuts the loop's body into several blocks of machine code.
__global__ void clean_divisions(const float* in, float* out, int n) {
  for (int i = threadIdx.x; i < n; i += 64) {
    out[i] = out[i] / (in[n + i] + 1);
    out[n + i] = out[n + i] / sqrtf(in[i] + 1);
  }
}

__global__ void clean_naive_product(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += in[y * n + k] * in[k * n + x];
  out[y * n + x] = sum;
}

__global__ void clean_epilogue(const float* in, float* out, int /*n*/) {
  float sum = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(out, polish(sum));
}

__global__ void clean_single_thread(const float* in, float* out, int /*n*/) { *out = *in; }

__global__ void thread_count(const float* /*in*/, float* out, int /*n*/) { atomicAdd(out, 1.0F); }

template <bool Interleaved>
__device__ void reduce(const float* in, float* out) {
  __shared__ float sums[256];
  const unsigned t = threadIdx.x;
  sums[t] = in[blockIdx.x * blockDim.x + t];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const unsigned half = 128U >> (__ffs(step) - 1);
    if (Interleaved ? (t & (2 * step - 1)) == 0 : t < half) sums[t] += sums[t + (Interleaved ? step : half)];
  }
  if (t == 0) out[blockIdx.x] = sums[0];
}

__global__ void clean_reduction(const float* in, float* out, int /*n*/) { reduce<false>(in, out); }
__global__ void interleaved_reduction(const float* in, float* out, int /*n*/) { reduce<true>(in, out); }

__global__ void uneven_lanes(const float* in, float* out, int /*n*/) {
  float value = in[threadIdx.x];
#pragma unroll 1
  for (unsigned turn = 0; turn < threadIdx.x % 32; ++turn) value = polish(value);
  out[threadIdx.x] = value;
}

__global__ void gather(const float* in, float* out, int n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * i * 2654435761U >> 16 & (n - 1)];
}

__global__ void same_word(const float* /*in*/, float* out, int n) {
  __shared__ int sums[32];
  sums[threadIdx.x] = 0;
  __syncwarp();
  atomicAdd(&sums[threadIdx.x >> n], static_cast<int>(threadIdx.x));
  __syncwarp();
  out[threadIdx.x] = static_cast<float>(sums[threadIdx.x]);
}

__global__ void unused_grid_rows(const float* in, float* out, int /*n*/) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];
}

__global__ void few_blocks(const float* in, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = polish(in[i]);
}

__global__ void partial_wave(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[i];
  for (int turn = 0; turn < n; ++turn) value = polish(value);
  out[i] = value;
}

template <int Count>
__device__ void hold_a_column(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float kept[Count], sum = 0;
#pragma unroll
  for (int k = 0; k < Count; ++k) sum += kept[k] = __ldcv(&in[k * n + i]);
#pragma unroll
  for (int k = 0; k < Count; ++k) out[k * n + i] = kept[k] * sum;
}

__global__ void many_registers(const float* in, float* out, int n) { hold_a_column<96>(in, out, n); }
__global__ void __launch_bounds__(1024, 2) spilling(const float* in, float* out, int n) {
  hold_a_column<32>(in, out, n);
}

// Each block reads the same 4 KiB four times.
template <bool PastL1>
__device__ void reread(const float* in, float* out) {
  float sum = 0;
  for (int pass = 0; pass < 4; ++pass) {
    const float* from = &in[(threadIdx.x + 32 * pass) % 1024];
    sum += PastL1 ? __ldcg(from) : *from;
  }
  if (sum != 0) *out = sum;
}

__global__ void clean_through_l1(const float* in, float* out, int /*n*/) { reread<false>(in, out); }
__global__ void clean_past_l1(const float* in, float* out, int /*n*/) { reread<true>(in, out); }

int main() {
  constexpr int elements = 1 << 19;
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, elements * sizeof(float));
  cudaMalloc(&out, elements * sizeof(float));
  cudaMemset(in, 0, elements * sizeof(float));
  cudaMemset(out, 0, elements * sizeof(float));

  clean_stencil<<<16, 256>>>(in, out, 4000);
  clean_bounds_check<<<dim3(2, 2), dim3(16, 16)>>>(in, out, 24);
  clean_strided_loop<<<2, 64>>>(in, out, 140);
  clean_divisions<<<1, 64>>>(in, out, 64 * 37);
  clean_naive_product<<<dim3(4, 4), dim3(16, 16)>>>(in, out, 64);
  clean_epilogue<<<16, 128>>>(in, out, 0);
  clean_single_thread<<<1, 1>>>(in, out, 0);
  thread_count<<<4, 64>>>(in, out, 0);
  clean_reduction<<<16, 256>>>(in, out, 0);
  spilling<<<1, 128>>>(in, out, 128);
  clean_through_l1<<<8, 1024>>>(in, out, 0);
  clean_past_l1<<<8, 1024>>>(in, out, 0);

  interleaved_reduction<<<16, 256>>>(in, out, 0);
  uneven_lanes<<<1, 64>>>(in, out, 0);
  gather<<<16, 128>>>(in, out, 65536);
  same_word<<<1, 32>>>(in, out, 3);
  unused_grid_rows<<<dim3(4, 3), 128>>>(in, out, 0);
  few_blocks<<<4, 256>>>(in, out, elements);
  partial_wave<<<270, 1024>>>(in, out, 56);
  many_registers<<<2, 128>>>(in, out, 256);
  puts(cudaDeviceSynchronize() == cudaSuccess ? "ok" : "WRONG");
}
