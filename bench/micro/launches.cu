// What only the duration of a whole launch shows, with cold caches: the cost of starting a grid and a block, of
// fetching code, and the rates of DRAM. Nsight Compute times these; the program prints a name for each launch.
#include <cstdint>

#include "measure.cuh"

constexpr size_t mebibyte = 1 << 20;

__global__ void nothing() {}

__global__ void chain(uint32_t* data, int loads) {
  uint32_t at = (blockIdx.x * blockDim.x + threadIdx.x);
#pragma unroll 1
  for (int load = 0; load < loads; ++load) at += 270336 + data[at];
  data[at] = 0;
}

template <int Instructions>
__global__ void straight_code(float* data, float x) {
  float sums[4] = {x, x + 1, x + 2, x + 3};
#pragma unroll
  for (int i = 0; i < Instructions; ++i) sums[i % 4] = sums[i % 4] * x + x;
  if (sums[0] + sums[1] + sums[2] + sums[3] == 1) *data = 0;
}

template <bool Multiplies>
__global__ void spin(float* data, int turns) {
  float sums[4] = {};
  if (Multiplies)
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(turns));
  const long long start = clock64();
  while (clock64() - start < turns) continue;
  if (sums[0] == 1.5f) *data = 0;
}

// Thread i of the grid takes elements i and i + the grid's size, times `stride`, within `mask` + 1.
template <class T>
__global__ void read(T* data, size_t stride, size_t mask) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x, size = gridDim.x * blockDim.x;
  const T first = data[i * stride & mask], second = data[(i + size) * stride & mask];
  if (first.x + second.x == 1) data[0] = first, data[1] = second;
}

__global__ void write(uint4* data) { data[blockIdx.x * blockDim.x + threadIdx.x] = {}; }
__global__ void write_words(uint32_t* data, size_t stride) {
  data[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = 0;
}

__global__ void copy(const uint4* from, uint4* to) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

__global__ void gather(uint32_t* data, uint32_t mask) {
  if (data[scramble(blockIdx.x * blockDim.x + threadIdx.x) & mask] == 1) data[0] = 0;
}

#define TIMED(launch, ...) (launch, std::printf(__VA_ARGS__), std::printf("\n"))

int main() {
  uint4* data = zeroed<uint4>(64 * mebibyte);
  auto* words = reinterpret_cast<uint32_t*>(data);
  auto* floats = reinterpret_cast<float*>(data);
  const int units = multiprocessors();
  for (const int threads : {32, 256, 1024})
    for (const int blocks : {1, units, units * 2, units * 16, units * 256})
      TIMED((nothing<<<blocks, threads>>>()), "nothing, %d blocks of %d", blocks, threads);
  check(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
  for (const int blocks : {units, units * 64})
    TIMED((nothing<<<blocks, 256, 200 << 10>>>()), "nothing, %d blocks that each fill a multiprocessor", blocks);
  for (const int blocks : {1, units})
    for (const int loads : {0, 1, 2, 16})
      TIMED((chain<<<blocks, 128>>>(words, loads)), "%d loads in a chain, %d blocks", loads, blocks);
  for (const int blocks : {1, units}) {
    TIMED((straight_code<256><<<blocks, 32>>>(floats, 2)), "256 instructions, %d blocks", blocks);
    TIMED((straight_code<1024><<<blocks, 32>>>(floats, 2)), "1024 instructions, %d blocks", blocks);
    TIMED((straight_code<4096><<<blocks, 32>>>(floats, 2)), "4096 instructions, %d blocks", blocks);
  }
  for (const int cycles : {10000, 1000000}) {
    TIMED((spin<false><<<units, 32>>>(floats, cycles)), "%d cycles", cycles);
    TIMED((spin<true><<<units, 32>>>(floats, cycles)), "%d cycles, after one mma", cycles);
  }
  for (const size_t size : {1, 4, 8, 16, 32, 64, 128, 512}) {
    const int blocks = size * mebibyte / sizeof(uint4) / 256;
    TIMED((read<<<blocks / 2, 256>>>(data, 1, ~0ULL)), "read %zu MiB", size);
    TIMED((write<<<blocks, 256>>>(data)), "write %zu MiB", size);
    TIMED((copy<<<blocks, 256>>>(data, data + 32 * mebibyte)), "copy %zu MiB", size);
  }
  for (const size_t stride : {8, 16, 32, 64}) {
    TIMED((read<<<4096, 256>>>(reinterpret_cast<uint1*>(data), stride, ~0ULL)), "read 2 Mi words, %zu apart", stride);
    TIMED((write_words<<<8192, 256>>>(words, stride)), "write 2 Mi words, %zu apart", stride);
  }
  for (const size_t size : {4, 16, 32, 64, 128, 1024}) {
    TIMED((read<<<32768, 256>>>(data, 1, size * mebibyte / 16 - 1)), "read 256 MiB within %zu MiB", size);
    TIMED((gather<<<65536, 256>>>(words, size * mebibyte / 4 - 1)), "gather 16 Mi words within %zu MiB", size);
  }
  check(cudaDeviceSynchronize());
}
