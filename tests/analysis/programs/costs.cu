// Kernels that are slow in ways that no count shows, each beside its cure. `// <- NAME` marks a line for the tests.
#include <cuda_runtime.h>

#include <cstdint>
#include <vector>

constexpr int blocks = 264, block_size = 128, threads = blocks * block_size;

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <bool unrolled>
__global__ void history(float* data, int count) {
  float past[32];
  const int length = unrolled ? 32 : count;
#pragma unroll(unrolled ? 32 : 1)
  for (int i = 0; i < length; ++i) past[i] = data[thread()] + i;  // <- history
#pragma unroll(unrolled ? 32 : 1)
  for (int i = 1; i < length; ++i) past[i] += past[i - 1] + past[i / 2];
  data[thread()] = past[length - 1];
}

__global__ void __launch_bounds__(1024, 2) spills(float* data, int rounds) {
  float values[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) values[i] = data[threadIdx.x + i * 512];
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int i = 0; i < 48; ++i) values[i] = values[i] * values[(i + 7) % 48];  // <- spills
#pragma unroll
  for (int i = 0; i < 48; ++i) data[threadIdx.x + i * 512] = values[i];
}

template <bool reduced>
__global__ void total(const float* data, float* sum) {
  float value = data[thread()];
  for (int distance = 16; reduced && distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  __shared__ float sums[block_size / 32];
  if (reduced && threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
  if (reduced) __syncthreads();
  if (reduced && threadIdx.x == 0) value = sums[0] + sums[1] + sums[2] + sums[3];
  if (!reduced || threadIdx.x == 0) atomicAdd(sum, value);  // <- total
}

__constant__ std::uint8_t constant_table[128];
__device__ std::uint8_t global_table[128];

template <bool global>
__global__ void decode(const unsigned* words, float* data) {
  int sum = 0;
  unsigned word = words[thread()];
  for (int field = 0; field < 16; ++field, word = word * 5 + 1)
    sum += global ? global_table[word >> 25] : constant_table[word >> 25];  // <- decode
  data[thread()] = sum;
}

template <typename Literal>
__global__ void damp(float* data) {
  float value = data[thread()];
  for (int step = 0; step < 32; ++step) value = value * Literal{0.9} + Literal{0.1};  // <- damp
  data[thread()] = value;
}

template <unsigned fixed>
__global__ void digits(unsigned* words, unsigned base) {
  unsigned rest = words[thread()], sum = 0;
  for (int digit = 0; digit < 8; ++digit) sum += rest /= fixed != 0 ? fixed : base + digit;  // <- digits
  words[thread()] = sum;
}

__global__ void cube(float* data, float power) { data[thread()] = powf(data[thread()], power); }  // <- cube

__global__ void own_run(float* data) {
  for (int i = 0; i < 8; ++i) data[thread() * 8 + i] *= 2;
}

__global__ void own_record(const unsigned* words, float* data) { data[thread()] = words[thread() * 16]; }

// One 2-way conflict among much arithmetic.
__global__ void slight_conflict(float* data) {
  __shared__ float tile[2 * block_size];
  tile[2 * threadIdx.x] = data[thread()];
  __syncthreads();
  float value = tile[2 * (block_size - 1 - threadIdx.x)];
  for (int step = 0; step < 400; ++step) value = value * value + 0.25F;
  data[thread()] = value;
}

__global__ void heavy_conflict(float* data) {
  __shared__ float tile[32 * block_size];
  for (int i = 0; i < 32; ++i) tile[i * block_size + threadIdx.x] = data[i];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 32; ++i) sum += static_cast<volatile float*>(tile)[32 * threadIdx.x + i];
  data[32 + thread()] = sum;
}

__global__ void total_by_warps(const float* data, float* sum) {
  if (threadIdx.x % 32 == 0) atomicAdd(sum, data[threadIdx.x]);  // <- by warps
}

__global__ void total_in_shared(const float* data, float* sums) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, data[thread()]);  // <- in shared
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void remainders(float* data, float modulus) {
  for (int turn = 0; turn < 8; ++turn) data[thread()] = fmodf(data[thread()] * 77 + 3, modulus);
}

// A call between two products makes ptxas wait after each.
__device__ __noinline__ uint64_t descriptor_of(const void* tile) {
  return __cvta_generic_to_shared(tile) >> 4 | 8ULL << 16 | 16ULL << 32;
}

__global__ void serialised(float* data, int steps) {
  __shared__ __align__(128) uint16_t tile[64 * 16];
  for (int i = threadIdx.x; i < 64 * 16; i += block_size) tile[i] = 0;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  float sums[4] = {};
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  for (int step = 0; step < steps; ++step) {
    const uint64_t operand = descriptor_of(tile);
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "l"(operand));  // <- serialised
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]));
  data[thread()] = sums[0] + sums[1] + sums[2] + sums[3];
}

template <int pitch>
__global__ void fill_rows(const unsigned* words, unsigned* out) {
  __shared__ __align__(128) unsigned tile[16][pitch];
  const unsigned to = __cvta_generic_to_shared(&tile[threadIdx.x / 8][threadIdx.x % 8 * 4]);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(words + 4 * threadIdx.x));  // <- fill_rows
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = tile[0][threadIdx.x % 32];
}

__global__ void stride_by_argument(float* data, unsigned stride) {
  __shared__ float tile[1024];
  for (unsigned index = threadIdx.x; index < 1024; index += block_size) tile[index] = data[index];
  __syncthreads();
  float sum = 0;
  for (unsigned turn = 0; turn < 64; ++turn) sum += tile[(threadIdx.x * stride + turn) % 1024];
  data[threads + thread()] = sum;
}

int main() {
  float* data = nullptr;
  unsigned* words = nullptr;
  cudaMalloc(&data, 8 * threads * sizeof(float));
  cudaMalloc(&words, threads * sizeof(unsigned) * 2);
  cudaMemset(data, 0, 8 * threads * sizeof(float));
  std::vector<unsigned> random(2 * threads, 1);
  for (int i = 1; i < 2 * threads; ++i) random[i] = random[i - 1] * 1664525 + 1013904223;
  cudaMemcpy(words, random.data(), random.size() * sizeof(unsigned), cudaMemcpyHostToDevice);

  spills<<<1, 512>>>(data, 8);
  own_run<<<blocks, block_size>>>(data);
  slight_conflict<<<blocks, block_size>>>(data);
  cube<<<blocks, block_size>>>(data, 3);
  heavy_conflict<<<2, block_size>>>(data);
  total<false><<<blocks, block_size>>>(data, data + threads);
  total<true><<<blocks, block_size>>>(data, data + threads);
  damp<double><<<blocks, block_size>>>(data);
  damp<float><<<blocks, block_size>>>(data);
  cudaMemset(data, 0, threads * sizeof(float));
  history<false><<<blocks, block_size>>>(data, 8);
  cudaMemset(data, 0, threads * sizeof(float));
  history<true><<<blocks, block_size>>>(data, 8);
  decode<false><<<blocks, block_size>>>(words, data);
  decode<true><<<blocks, block_size>>>(words, data);
  own_record<<<16, block_size>>>(words, data);
  digits<0><<<blocks, block_size>>>(words, 3);
  digits<3><<<blocks, block_size>>>(words, 3);
  total_by_warps<<<4 * blocks, block_size>>>(data, data + threads);
  total_in_shared<<<blocks, block_size>>>(data, data + threads);
  remainders<<<2, block_size>>>(data, 3.3F);
  serialised<<<2, block_size>>>(data, 32);
  fill_rows<36><<<1, block_size>>>(words, words + threads);
  fill_rows<32><<<1, block_size>>>(words, words + threads);
  for (const unsigned stride : {1, 2, 32}) stride_by_argument<<<blocks, block_size>>>(data, stride);
  cudaFree(data);
  cudaFree(words);
}
