// Findings inside functions that are called from several lines. `// <- NAME` marks a line for the tests.
#include <cuda_runtime.h>

#include <cstring>

__device__ __forceinline__ float peek(const float* at) {
  return *at;  // <- peek
}

__device__ __forceinline__ float peek_twice(const float* at) {
  return peek(at) + peek(at + 1024);  // <- peek_twice
}

__device__ __forceinline__ float read_column(const float* tile) {
  return tile[threadIdx.x * 32];  // <- read_column
}

__device__ __forceinline__ void fill(float* tile, int count, const float* from) {
  for (int i = threadIdx.x; i < count; i += 32) tile[i] = from[i];
  __syncthreads();
}

__global__ void wrapper(float* data) {
  __shared__ float tile[1024];
  fill(tile, 1024, data);
  const float row = peek(tile + threadIdx.x);          // <- clean call
  const float column = peek(tile + threadIdx.x * 32);  // <- conflicting call
  data[threadIdx.x] = row + column;
}

__global__ void helper(float* data) {
  __shared__ float tile[1024];
  fill(tile, 1024, data);
  data[threadIdx.x] = read_column(tile);  // <- helper's call
}

// From its second turn on, the line table names only the call of `peek` inside `peek_twice`.
__global__ void unrolled(float* data) {
  __shared__ float rows[4096], columns[4096];
  fill(rows, 4096, data);
  fill(columns, 4096, data);
  float sum = 0;
#pragma unroll
  for (int turn = 0; turn < 2; ++turn) {
    sum += peek_twice(rows + 2048 * turn + threadIdx.x);          // <- unrolled rows
    sum += peek_twice(columns + 2048 * turn + threadIdx.x * 32);  // <- unrolled columns
  }
  data[threadIdx.x] = sum;
}

// Here the calls differ only by a constant, so not even the registers tell them apart.
__global__ void alike(float* data) {
  __shared__ float tile[4096];
  fill(tile, 4096, data);
  const float* mine = tile + threadIdx.x;
  float sum = 0;
#pragma unroll
  for (int turn = 0; turn < 2; ++turn) {
    sum += peek_twice(mine + 2048 * turn);       // <- first of two alike
    sum += peek_twice(mine + 2048 * turn + 32);  // <- second of two alike
  }
  data[threadIdx.x] = sum;
}

__global__ void overrun(float* data) { data[threadIdx.x] = peek(data + 4096 + threadIdx.x); }  // <- overrun

int main(int, char** argv) {
  float* data = nullptr;
  cudaMalloc(&data, 4096 * sizeof(float));  // <- allocation
  cudaMemset(data, 0, 4096 * sizeof(float));
  if (std::strcmp(argv[1], "wrapper") == 0) wrapper<<<1, 32>>>(data);
  if (std::strcmp(argv[1], "helper") == 0) helper<<<1, 32>>>(data);
  if (std::strcmp(argv[1], "unrolled") == 0) unrolled<<<1, 32>>>(data);
  if (std::strcmp(argv[1], "alike") == 0) alike<<<1, 32>>>(data);
  if (std::strcmp(argv[1], "overrun") == 0) overrun<<<1, 32>>>(data);
  cudaFree(data);
}
