// Bank conflicts, written in as many styles as there are ways to declare and index a shared array. Each block moves
// its own 4,096 words. The program prints a checksum of each result; `time` also times each on a full grid.
// usage: styles [NAME | all | time] [blocks]
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "timed.cuh"

#define TILE 32
#define AT(row, column) cells[row][column]
constexpr int words = 4096;

template <typename T>
__device__ T* own(T* all) {
  return all + blockIdx.x * (words * sizeof(float) / sizeof(T));
}

template <typename T>
__global__ void typed(const T* in, T* out) {
  __shared__ T tile[TILE][TILE];
  const int x = threadIdx.x % TILE;
  for (int y = threadIdx.x / TILE; y < TILE; y += 8) tile[y][x] = own(in)[y * TILE + x];
  __syncthreads();
  for (int y = threadIdx.x / TILE; y < TILE; y += 8) own(out)[y * TILE + x] = tile[x][y];
}

__global__ void flat(const float* in, float* out) {
  __shared__ float tile[TILE * TILE];
  const int x = threadIdx.x % TILE;
  for (int i = threadIdx.x; i < TILE * TILE; i += blockDim.x) tile[i] = own(in)[i];
  __syncthreads();
  for (int y = threadIdx.x / TILE; y < TILE; y += 8) own(out)[y * TILE + x] = tile[x * TILE + y];
}

__global__ void macro(const float* in, float* out) {
  __shared__ float cells[TILE][TILE];
  float* all = &cells[0][0];
  for (int i = threadIdx.x; i < TILE * TILE; i += blockDim.x) all[i] = own(in)[i];
  __syncthreads();
  for (int i = threadIdx.x; i < TILE * TILE; i += blockDim.x) own(out)[i] = AT(i % TILE, i / TILE);
}

__device__ float column_sum(const float rows[][64], int row, int from) {
  float sum = 0;
  for (int k = from; k < 64; k += 8) sum += rows[row][k];
  return sum;
}

__global__ void vector_stores(const float* in, float* out) {
  __shared__ __align__(16) float tile[32][64];
  for (int i = threadIdx.x; i < 512; i += blockDim.x)
    *reinterpret_cast<float4*>(&tile[i % 32][i / 32 * 4]) = reinterpret_cast<const float4*>(own(in))[i];
  __syncthreads();
  own(out)[threadIdx.x] = column_sum(tile, threadIdx.x / 8, threadIdx.x % 8);
}

struct Body {
  float x, y, z, mass;
};

__global__ void structures(const float* in, float* out) {
  __shared__ Body bodies[256];
  Body& mine = bodies[threadIdx.x];
  mine.x = own(in)[threadIdx.x];
  mine.mass = own(in)[256 + threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int step = 1; step < 16; ++step)
    sum += bodies[(threadIdx.x + step) % 256].x * (&bodies[threadIdx.x ^ step])->mass;
  own(out)[threadIdx.x] = sum;
}

struct Storage {
  float straight[256];
  double stages[2][32][16];
};

__global__ void members(const float* in, float* out) {
  __shared__ Storage storage;
  storage.straight[threadIdx.x] = 1;
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) storage.stages[i / 512][i / 16 % 32][i % 16] = own(in)[i];
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += blockDim.x)
    own(out)[i] = storage.stages[i / 512][i % 32][i / 32 % 16] + storage.straight[i % 256];
}

__global__ void atomics(const float* in, float* out) {
  __shared__ int counts[32][32];  // a row for each lane
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) counts[i / 32][i % 32] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < words; i += blockDim.x)
    atomicAdd(&counts[threadIdx.x % 32][i / 128], static_cast<int>(own(in)[i]));
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) own(out)[i] = __int2float_rn(counts[i / 32][i % 32]);
}

__global__ void histogram(const float* in, float* out) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < words; i += blockDim.x) atomicAdd(bins + static_cast<int>(own(in)[i]), 2);
  __syncthreads();
  own(out)[threadIdx.x] = bins[threadIdx.x];
}

__device__ void sweep_up(volatile float* sums, int count) {
  for (int step = 1; step < count; step *= 2) {
    __syncthreads();
    const int right = (2 * threadIdx.x + 2) * step - 1;
    if (right < count) sums[right] = sums[right] + sums[right - step];
  }
  __syncthreads();
}

__global__ void tree(const float* in, float* out) {
  __shared__ float sums[512];
  for (int i = threadIdx.x; i < 512; i += blockDim.x) sums[i] = own(in)[i];
  sweep_up(sums, 512);
  for (int i = threadIdx.x; i < 512; i += blockDim.x) own(out)[i] = sums[i];
}

__global__ void pointers(const float* in, float* out, int width) {
  extern __shared__ float scratch[];
  for (int i = threadIdx.x; i < 256 * width; i += blockDim.x) *(scratch + i) = own(in)[i];
  __syncthreads();
  float sum = 0;
  const float* end = scratch + (threadIdx.x + 1) * width;
  for (const float* next = end - width; next != end; ++next) sum = sum / 2 + *next;
  own(out)[threadIdx.x] = sum;
}

__global__ void carved(const float* in, float* out, int side) {
  extern __shared__ __align__(16) unsigned char memory[];
  auto* weights = reinterpret_cast<double*>(memory);
  auto* pixels = reinterpret_cast<float*>(weights + 256);
  weights[threadIdx.x] = threadIdx.x % 7;
  for (int i = threadIdx.x; i < side * side; i += blockDim.x) pixels[i] = own(in)[i];
  __syncthreads();
  for (int i = threadIdx.x; i < side * side; i += blockDim.x)
    own(out)[i] = pixels[i % side * side + i / side] * weights[i % 256];
}

__global__ void viewed(const float* in, float* out) {
  extern __shared__ float pool[];
  auto* tile = reinterpret_cast<float(*)[TILE]>(pool);
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) tile[i % TILE][i / TILE] = own(in)[i];
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) own(out)[i] = tile[i / TILE][i % TILE];
}

// All of the 48 KiB that a static array may have, so there is no room for padding.
__global__ void full(const float* in, float* out) {
  __shared__ float tile[192][64];
  for (int i = threadIdx.x; i < 192 * 64; i += blockDim.x) tile[i / 64][i % 64] = own(in)[i % words];
  __syncthreads();
  float sum = 0;
  for (int k = threadIdx.x / 32; k < 64; k += 8)
    for (int row = threadIdx.x % 32; row < 192; row += 32) sum += tile[row][k];
  own(out)[threadIdx.x] = sum;
}

constexpr int skew = 0;
constexpr int leading = 64 + skew;

__global__ void fragments(const float* in, float* out) {
  using namespace nvcuda;
  __shared__ __align__(32) half tile[64 * leading];
  for (int i = threadIdx.x; i < words; i += blockDim.x) tile[i / 64 * leading + i % 64] = own(in)[i] / 64;
  __syncthreads();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  const int warp = threadIdx.x / 32;
  for (int k = 0; k < 64; k += 16) {
    wmma::load_matrix_sync(a, tile + warp / 2 * 16 * leading + k, leading);
    wmma::load_matrix_sync(b, tile + warp % 2 * 16 * leading + k, leading);
    wmma::mma_sync(sum, a, b, sum);
  }
  wmma::store_matrix_sync(own(out) + warp * 256, sum, 16, wmma::mem_row_major);
}

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__global__ void matrices(const float* in, float* out) {
  __shared__ __align__(16) half tile[128][64];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x)
    __pipeline_memcpy_async(&tile[i / 8][i % 8 * 8], own(in) + 4 * i, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  unsigned sum = 0;
  for (int k = 0; k < 64; k += 16) {
    unsigned a, b, c, d;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(shared_address(&tile[threadIdx.x / 32 * 16 + threadIdx.x % 16][k + threadIdx.x % 32 / 16 * 8])));
    sum += (a ^ b) + (c ^ d) * k;
  }
  own(out)[threadIdx.x] = sum >> 8;
}

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "all";
  const bool timing = is_timing(argc, argv);
  const int blocks = argc > 2 ? atoi(argv[2]) : timing ? 8448 : 2;
  std::vector<float> host(size_t{words} * blocks);
  unsigned state = 1;
  for (float& value : host) value = (state = state * 1664525 + 1013904223) >> 24;
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, host.size() * sizeof(float));
  cudaMalloc(&out, host.size() * sizeof(float));
  cudaMemcpy(in, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemset(out, 0, host.size() * sizeof(float));

  const auto launch = [&](const char* style, const auto& kernel) {
    if (name == style || name == "all" || timing) show(style, timing, out, host.size() * sizeof(float), kernel);
  };
  launch("typed<float>", [&] { typed<<<blocks, 256>>>(in, out); });
  launch("typed<double>",
         [&] { typed<<<blocks, 256>>>(reinterpret_cast<double*>(in), reinterpret_cast<double*>(out)); });
  launch("typed<short>", [&] { typed<<<blocks, 256>>>(reinterpret_cast<short*>(in), reinterpret_cast<short*>(out)); });
  launch("flat", [&] { flat<<<blocks, 256>>>(in, out); });
  launch("macro", [&] { macro<<<blocks, 256>>>(in, out); });
  launch("vector_stores", [&] { vector_stores<<<blocks, 256>>>(in, out); });
  launch("structures", [&] { structures<<<blocks, 256>>>(in, out); });
  launch("members", [&] { members<<<blocks, 256>>>(in, out); });
  launch("atomics", [&] { atomics<<<blocks, 256>>>(in, out); });
  launch("histogram", [&] { histogram<<<blocks, 256>>>(in, out); });
  launch("tree", [&] { tree<<<blocks, 256>>>(in, out); });
  launch("pointers", [&] { pointers<<<blocks, 256, 256 * 16 * sizeof(float)>>>(in, out, 16); });
  launch("carved", [&] { carved<<<blocks, 256, 256 * sizeof(double) + words * sizeof(float)>>>(in, out, 64); });
  launch("viewed", [&] { viewed<<<blocks, 256, TILE * TILE * sizeof(float)>>>(in, out); });
  launch("full", [&] { full<<<blocks, 256>>>(in, out); });
  launch("fragments", [&] { fragments<<<blocks, 256>>>(in, out); });
  launch("matrices", [&] { matrices<<<blocks, 256>>>(in, out); });
  return cudaGetLastError() != cudaSuccess;
}
