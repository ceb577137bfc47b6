// Ten kernels for c = a + b. They differ only in which thread takes which element.
// add_ten_ways.cu launches them as they should be launched, and add_mistakes.cu as they often are.
#pragma once

#include "support/tma.cuh"

// 1. A thread for each element. The last block may reach past the end.
__global__ void thread_per_element(const float* a, const float* b, float* c, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) c[i] = a[i] + b[i];
}

// 2. One block. It has at most 1,024 threads, so they loop; and it runs on one SM.
__global__ void one_block(const float* a, const float* b, float* c, size_t count) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) c[i] = a[i] + b[i];
}

// 3. A block of one thread for each element. That thread takes a whole warp.
__global__ void block_per_element(const float* a, const float* b, float* c) {
  c[blockIdx.x] = a[blockIdx.x] + b[blockIdx.x];
}

// 4. Two elements for each thread, a block's width apart so that neighbouring lanes still touch neighbours. All four
// loads start before the first sum waits for any.
__global__ void unrolled(const float* a, const float* b, float* c, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x * 2 + threadIdx.x, j = i + blockDim.x;
  if (j < count) {
    const float first = a[i] + b[i], second = a[j] + b[j];
    c[i] = first;
    c[j] = second;
  } else if (i < count) {
    c[i] = a[i] + b[i];
  }
}

// 5. A 2D grid of 1D blocks: blockIdx.y is the row.
__global__ void row_pieces(const float* a, const float* b, float* c, size_t n) {
  const size_t x = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * n + x;
  if (x < n) c[i] = a[i] + b[i];
}

// 6. A 2D grid of 2D blocks. A warp is 32 threads in x-first order, so x must run along a row.
__global__ void tiles(const float* a, const float* b, float* c, size_t n) {
  const size_t x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) c[y * n + x] = a[y * n + x] + b[y * n + x];
}

// 7. A grid-stride loop, which is right for any grid: size it for the GPU and not for the data.
__global__ void grid_stride(const float* a, const float* b, float* c, size_t count) {
  const size_t threads = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) c[i] = a[i] + b[i];
}

// 8. Four elements in each 16-byte access: the same sectors from a quarter of the requests. The arrays must be aligned
// to 16 bytes, as cudaMalloc's are.
__global__ void vectorised(const float* a, const float* b, float* c, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count / 4) {
    const float4 x = reinterpret_cast<const float4*>(a)[i], y = reinterpret_cast<const float4*>(b)[i];
    reinterpret_cast<float4*>(c)[i] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
  }
  if (const size_t last = count / 4 * 4 + i; last < count) c[last] = a[last] + b[last];
}

// 9. Rows from cudaMallocPitch, each of which starts a sector whatever n is.
__global__ void pitched(const float* a, const float* b, float* c, size_t n, size_t pitch) {
  const size_t x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) c[y * pitch + x] = a[y * pitch + x] + b[y * pitch + x];
}

constexpr int tma_rows = 16, tma_columns = 128;

// 10. TMA. One thread asks for whole tiles, and the hardware does the indexing and the bounds checks.
__global__ void with_tma(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                         const __grid_constant__ CUtensorMap c) {
  __shared__ alignas(128) float sums[tma_rows * tma_columns];
  __shared__ alignas(128) float addends[tma_rows * tma_columns];
  __shared__ Arrival arrival;
  const int row = blockIdx.y * tma_rows, column = blockIdx.x * tma_columns;
  if (threadIdx.x == 0) {
    arrival.initialise();
    arrival.expect(sizeof(sums) + sizeof(addends));
    tma_load(sums, a, row, column, arrival);
    tma_load(addends, b, row, column, arrival);
  }
  __syncthreads();
  arrival.wait(0);
  for (int i = threadIdx.x; i < tma_rows * tma_columns; i += blockDim.x) sums[i] += addends[i];
  fence_for_tma();
  __syncthreads();
  if (threadIdx.x == 0) tma_store(c, row, column, sums);
}

struct AddProblem {
  explicit AddProblem(size_t count)
      : a(tabulate<float>(count, [](size_t i) { return i % 1009; })),
        b(tabulate<float>(count, [](size_t i) { return i % 1013 * 1024; })),
        sum(tabulate<float>(count, [this](size_t i) { return a[i] + b[i]; })) {}

  std::vector<float> a, b, sum;
};
