#pragma once

#include <cstdio>
#include <cstring>
#include <initializer_list>

// `out` and `zeros` are written all over, and `fresh` not at all. `one` is 1, which the compiler cannot know.
struct Buffers {
  float* out;
  float* zeros;
  float* fresh;
  int one;
};

inline constexpr int elements = 1024;
inline constexpr int buffer_bytes = elements * sizeof(float);

struct Case {
  const char* name;
  void (*kernel)(Buffers);
  int threads = 64;
  void (*prepare)(Buffers&) = [](Buffers&) {};
};

#define CASE(kernel, ...) {#kernel, kernel, __VA_ARGS__}

inline int run_case(const char* name, std::initializer_list<Case> cases) {
  Buffers buffers{nullptr, nullptr, nullptr, 1};
  for (float** buffer : {&buffers.out, &buffers.zeros, &buffers.fresh}) cudaMalloc(buffer, buffer_bytes);
  for (float* buffer : {buffers.out, buffers.zeros}) cudaMemset(buffer, 0, buffer_bytes);
  for (const Case& one : cases) {
    if (std::strcmp(one.name, name) != 0) continue;
    Buffers given = buffers;
    one.prepare(given);
    one.kernel<<<1, one.threads, buffer_bytes>>>(given);
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
    for (float* buffer : {buffers.out, buffers.zeros, buffers.fresh}) cudaFree(buffer);
    return 0;
  }
  return 3;
}
