// A matrix transpose in four ways. `bankshot run examples/transpose.cu` shows what is wrong with the first two.
// usage: transpose [n], n a multiple of 32
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int tile_size = 32;
constexpr int block_rows = 8;

// Reads along rows, so it has to write down columns.
__global__ void direct(const int* in, int* out, int n) {
  const int x = blockIdx.x * tile_size + threadIdx.x;
  const int top = blockIdx.y * tile_size;
  for (int y = top + threadIdx.y; y < top + tile_size; y += block_rows) out[x * n + y] = in[y * n + x];
}

// Turns each tile in shared memory, so that global memory is read and written along rows.
__global__ void tiled(const int* in, int* out, int n) {
  __shared__ int tile[32][32];
  const int x = threadIdx.x;
  const int left = blockIdx.x * tile_size;
  const int top = blockIdx.y * tile_size;
  for (int y = threadIdx.y; y < tile_size; y += block_rows) tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < tile_size; y += block_rows) out[(left + y) * n + top + x] = tile[x][y];
}

// The same, with each row one word longer, so that a column lies in 32 different banks.
__global__ void padded(const int* in, int* out, int n) {
  __shared__ int tile[32][33];
  const int x = threadIdx.x;
  const int left = blockIdx.x * tile_size;
  const int top = blockIdx.y * tile_size;
  for (int y = threadIdx.y; y < tile_size; y += block_rows) tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < tile_size; y += block_rows) out[(left + y) * n + top + x] = tile[x][y];
}

// Permuting each row of the tile does as much, with no more memory.
__global__ void swizzled(const int* in, int* out, int n) {
  __shared__ int tile[32][32];
  const int x = threadIdx.x;
  const int left = blockIdx.x * tile_size;
  const int top = blockIdx.y * tile_size;
  for (int y = threadIdx.y; y < tile_size; y += block_rows) tile[y][x ^ y] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < tile_size; y += block_rows) out[(left + y) * n + top + x] = tile[x][y ^ x];
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 1024;
  std::vector<int> matrix(static_cast<size_t>(n) * n);
  std::iota(matrix.begin(), matrix.end(), 0);
  const size_t bytes = matrix.size() * sizeof(int);

  int* in = nullptr;
  int* out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, matrix.data(), bytes, cudaMemcpyHostToDevice);

  bool correct = true;
  for (const auto kernel : {direct, tiled, padded, swizzled}) {
    cudaMemset(out, 0xff, bytes);
    kernel<<<dim3(n / tile_size, n / tile_size), dim3(tile_size, block_rows)>>>(in, out, n);
    cudaMemcpy(matrix.data(), out, bytes, cudaMemcpyDeviceToHost);
    for (int i = 0; i < n * n; ++i) correct &= matrix[i] == i % n * n + i / n;
  }
  std::puts(correct ? "ok" : "wrong");
  return correct ? 0 : 1;
}
