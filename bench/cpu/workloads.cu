// What the CPU benchmark runs besides the tiled matmul. usage: workloads NAME SIZE
#include <cuda_fp16.h>
#include <mma.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace wmma = nvcuda::wmma;

// 64x64 tiles of C for four warps, with A row-major and B column-major staged through padded shared memory.
__global__ void wmma_gemm(const half* a, const half* b, float* c, int n) {
  constexpr int tile = 64, depth = 32, pitch = depth + 8;
  __shared__ __align__(32) half staged_a[tile][pitch], staged_b[tile][pitch];
  const int warp = static_cast<int>(threadIdx.x) / 32, warp_row = warp / 2 * 32, warp_column = warp % 2 * 32;
  const int row = static_cast<int>(blockIdx.y) * tile, column = static_cast<int>(blockIdx.x) * tile;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2][2];
  for (auto& pair : sums)
    for (auto& sum : pair) wmma::fill_fragment(sum, 0.0F);

  for (int start = 0; start < n; start += depth) {
    for (int chunk = static_cast<int>(threadIdx.x); chunk < tile * depth / 8; chunk += 128) {
      const int line = chunk / 4, k = chunk % 4 * 8;
      *reinterpret_cast<int4*>(&staged_a[line][k]) = *reinterpret_cast<const int4*>(&a[(row + line) * n + start + k]);
      *reinterpret_cast<int4*>(&staged_b[line][k]) =
          *reinterpret_cast<const int4*>(&b[(column + line) * n + start + k]);
    }
    __syncthreads();
    for (int k = 0; k < depth; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left[2];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(left[i], &staged_a[warp_row + 16 * i][k], pitch);
        wmma::load_matrix_sync(right[i], &staged_b[warp_column + 16 * i][k], pitch);
      }
      for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i / 2][i % 2], left[i / 2], right[i % 2], sums[i / 2][i % 2]);
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    wmma::store_matrix_sync(&c[(row + warp_row + i / 2 * 16) * n + column + warp_column + i % 2 * 16],
                            sums[i / 2][i % 2], n, wmma::mem_row_major);
}

// Any number of blocks over the same small array.
__global__ void count_blocks(unsigned* counts) {
  __shared__ unsigned staged[64];
  staged[threadIdx.x] = 1;
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], staged[63 - threadIdx.x]);
}

// The next three take their addresses from the data, so no pattern of lanes repeats.
constexpr int bins = 256, row_length = 32, sort_block = 512;

__global__ void histogram(const unsigned* keys, int count, unsigned* totals) {
  __shared__ unsigned own[bins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned index = blockIdx.x * bins + threadIdx.x; index < count; index += gridDim.x * bins)
    atomicAdd(&own[keys[index] % bins], 1);
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], own[threadIdx.x]);
}

// A thread for each row of a matrix in ELL format.
__global__ void sparse_product(const unsigned* columns, const float* values, const float* x, float* y, int rows) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int entry = 0; entry < row_length; ++entry)
    sum += values[entry * rows + row] * x[columns[entry * rows + row] % rows];
  y[row] = sum;
}

// One pass of a merge sort: each key finds its place by a binary search in the neighbouring run.
__global__ void merge_runs(const unsigned* from, unsigned* to, unsigned run) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x, key = from[index], is_right = index / run % 2;
  const unsigned* other = from + (index / run ^ 1) * run;
  unsigned before = 0;
  for (unsigned step = run; step > 0; step /= 2)
    if (before + step <= run && (is_right ? other[before + step - 1] <= key : other[before + step - 1] < key))
      before += step;
  to[index / (2 * run) * 2 * run + index % run + before] = key;
}

std::vector<unsigned> random_keys(int count) {
  std::minstd_rand random(1);
  std::vector<unsigned> keys(count);
  for (unsigned& key : keys) key = random();
  return keys;
}

template <typename T>
T* on_device(const std::vector<T>& values) {
  T* copy = nullptr;
  cudaMalloc(&copy, values.size() * sizeof(T));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return copy;
}

template <typename T>
T first_of(const T* array) {
  T value{};
  cudaMemcpy(&value, array, sizeof(T), cudaMemcpyDeviceToHost);
  return value;
}

bool run_histogram(int count) {
  const std::vector<unsigned> keys = random_keys(count);
  unsigned* totals = on_device(std::vector<unsigned>(bins));
  histogram<<<256, bins>>>(on_device(keys), count, totals);
  return first_of(totals) == std::count_if(keys.begin(), keys.end(), [](unsigned key) { return key % bins == 0; });
}

bool run_sparse_product(int rows) {
  const float* ones = on_device(std::vector<float>(rows * row_length, 1));
  float* product = on_device(std::vector<float>(rows));
  sparse_product<<<rows / 256, 256>>>(on_device(random_keys(rows * row_length)), ones, ones, product, rows);
  return first_of(product) == row_length;
}

bool run_sort(int count) {
  std::vector<unsigned> keys = random_keys(count);
  unsigned *from = on_device(keys), *to = on_device(keys);
  for (int run = 1; run < count; run *= 2, std::swap(from, to))
    merge_runs<<<count / sort_block, sort_block>>>(from, to, run);
  cudaMemcpy(keys.data(), from, count * sizeof(unsigned), cudaMemcpyDeviceToHost);
  return std::is_sorted(keys.begin(), keys.end());
}

bool run(const std::string& name, int size) {
  if (name == "histogram") return run_histogram(size);
  if (name == "sparse") return run_sparse_product(size);
  if (name == "sort") return run_sort(size);
  if (name == "wmma") {
    const half* ones = on_device(std::vector<half>(size * size, half(1.0F)));
    float* product = on_device(std::vector<float>(size * size));
    wmma_gemm<<<dim3(size / 64, size / 64), 128>>>(ones, ones, product, size);
    return first_of(product) == static_cast<float>(size);
  }
  unsigned* counts = on_device(std::vector<unsigned>(64));
  const bool one_launch = name == "blocks";
  for (int launch = 0; launch < (one_launch ? 1 : size); ++launch) count_blocks<<<one_launch ? size : 1, 64>>>(counts);
  return first_of(counts) == static_cast<unsigned>(size);
}

int main(int argc, char** argv) {
  const bool ok = argc == 3 && run(argv[1], std::atoi(argv[2]));
  std::puts(ok ? "ok" : "WRONG");
  return ok ? 0 : 1;
}
