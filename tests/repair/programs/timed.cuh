// Launches kernels once on small inputs and prints a checksum of each result; or, given the argument `time`, times them
// on large ones.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

inline bool is_timing(int argc, char** argv) { return argc > 1 && std::string_view(argv[1]) == "time"; }

template <typename T>
T* random_array(size_t count) {
  std::vector<T> host(count);
  unsigned state = count;
  for (T& value : host) value = T(static_cast<float>((state = state * 1664525 + 1013904223) >> 28) / 16 - 0.5F);
  T* array = nullptr;
  cudaMalloc(&array, count * sizeof(T));
  cudaMemcpy(array, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return array;
}

// The median of 15 batches of five launches, in microseconds.
template <typename Launch>
float time_of(Launch launch) {
  cudaEvent_t start = nullptr, stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times(15);
  for (float& milliseconds : times) {
    launch();
    cudaEventRecord(start);
    for (int i = 0; i < 5; ++i) launch();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&milliseconds, start, stop);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * 1000 / 5;
}

template <typename Launch>
void show(const char* name, bool timing, const void* result, size_t bytes, Launch launch) {
  launch();
  std::vector<unsigned> words(bytes / 4);
  cudaMemcpy(words.data(), result, bytes, cudaMemcpyDeviceToHost);
  unsigned checksum = cudaGetLastError();
  for (const unsigned word : words) checksum = checksum * 31 + word;
  printf("%s %08x %.2f\n", name, checksum, timing ? time_of(launch) : 0.F);
}
