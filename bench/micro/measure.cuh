// What the microbenchmarks share. Each prints rows of a name and a figure.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T>
T* zeroed(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemset(memory, 0, count * sizeof(T)));
  return memory;
}

inline int multiprocessors() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

__device__ unsigned long long longest_stretch;

// Times a block from its construction to its end, in cycles of its multiprocessor.
class Stopwatch {
 public:
  __device__ Stopwatch() {
    __syncthreads();
    start_ = clock64();
  }
  __device__ ~Stopwatch() {
    __syncthreads();
    if (threadIdx.x == 0) atomicMax(&longest_stretch, static_cast<unsigned long long>(clock64() - start_));
  }

 private:
  long long start_;
};

// What the slowest Stopwatch of a launch saw: the least of `runs`, so with warm caches unless that is 1.
template <class Launch>
double cycles_of(Launch launch, int runs = 3) {
  unsigned long long least = ~0ULL;
  for (int run = 0; run < runs; ++run) {
    unsigned long long cycles = 0;
    check(cudaMemcpyToSymbol(longest_stretch, &cycles, sizeof cycles));
    launch();
    check(cudaGetLastError());
    check(cudaMemcpyFromSymbol(&cycles, longest_stretch, sizeof cycles));
    least = std::min(least, cycles);
  }
  return static_cast<double>(least);
}

__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7feb352dU;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}
