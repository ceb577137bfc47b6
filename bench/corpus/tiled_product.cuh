// c = a b, for square matrices in rows, by blocks of 16 x 16 threads.
#pragma once

template <class T>
__global__ void plain_product(const T* a, const T* b, T* c, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  T sum = 0;
  for (int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

// A thread computes Side x Side elements, which are 16 apart or, if `Adjacent`, next to each other.
template <class T, int Side, int Depth, bool Adjacent = false>
__global__ void __launch_bounds__(256) tiled_product(const T* a, const T* b, T* c, int n) {
  constexpr int tile = 16 * Side;
  __shared__ __align__(16) T a_tile[tile][Depth], b_tile[Depth][tile];
  const int t = threadIdx.y * 16 + threadIdx.x, top = blockIdx.y * tile, left = blockIdx.x * tile;
  const auto place = [](int thread, int i) { return Adjacent ? thread * Side + i : thread + 16 * i; };
  T sums[Side][Side] = {};
  for (int first = 0; first < n; first += Depth) {
#pragma unroll
    for (int round = 0; round < tile * Depth / 256; ++round) {
      const int i = round * 256 + t;
      a_tile[i / Depth][i % Depth] = a[(top + i / Depth) * n + first + i % Depth];
      b_tile[i / tile][i % tile] = b[(first + i / tile) * n + left + i % tile];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Depth; ++k)
      for (int i = 0; i < Side; ++i)
        for (int j = 0; j < Side; ++j)
          sums[i][j] += a_tile[place(threadIdx.y, i)][k] * b_tile[k][place(threadIdx.x, j)];
    __syncthreads();
  }
  for (int i = 0; i < Side; ++i)
    for (int j = 0; j < Side; ++j) c[(top + place(threadIdx.y, i)) * n + left + place(threadIdx.x, j)] = sums[i][j];
}
