// What the programs of the corpus share. They only launch kernels: no result is checked, so they can be sampled.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kibi = 1 << 10, mebi = 1 << 20;
constexpr unsigned whole_warp = ~0U;

__host__ __device__ inline uint32_t scramble(uint32_t x) {
  x = (x ^ x >> 16) * 0x7feb352dU;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}

// An array on the device whose element i is `value(i % period)`.
template <class T, class Value>
T* array_of(size_t count, Value value, size_t period = SIZE_MAX) {
  std::vector<T> host(std::min(count, period));
  for (size_t i = 0; i < host.size(); ++i) host[i] = value(i);
  T* device = nullptr;
  if (cudaMalloc(&device, count * sizeof(T)) != cudaSuccess) std::abort();
  for (size_t done = 0; done < count; done += host.size())
    cudaMemcpy(device + done, host.data(), std::min(host.size(), count - done) * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

// Between 0.1 and 1.1.
template <class T = float>
T* random_numbers(size_t count) {
  return array_of<T>(count, [](size_t i) { return T(0.1f + scramble(i) % 1024 / 1024.0f); }, 65521);
}

template <class T = float>
T* room_for(size_t count) {
  T* device = nullptr;
  if (cudaMalloc(&device, count * sizeof(T)) != cudaSuccess) std::abort();
  return device;
}

__device__ inline int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_count() { return gridDim.x * blockDim.x; }

template <class T>
__device__ T warp_sum(T value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(whole_warp, value, distance);
  return value;
}

// Launches that follow, up to the next call, compute the same thing: they are variants. The record shows this launch.
static __global__ void variants_follow() {}
inline void variants() { variants_follow<<<1, 1>>>(); }

inline int finish() {
  const cudaError_t launched = cudaGetLastError(), ran = cudaDeviceSynchronize();
  if (launched == cudaSuccess && ran == cudaSuccess) return 0;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(launched != cudaSuccess ? launched : ran));
  return 1;
}
