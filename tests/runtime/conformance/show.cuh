#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <type_traits>

inline void show(const char* text, cudaError_t error) {
  std::printf("%s -> %s\n", text, cudaGetErrorName(error));
  cudaGetLastError();
}

template <typename T>
void show(const char* text, T value) {
  if constexpr (std::is_pointer_v<T>)
    std::printf("%s -> %s\n", text, value);
  else if constexpr (std::is_floating_point_v<T>)
    std::printf("%s -> %g\n", text, value);
  else
    std::printf("%s -> %lld\n", text, static_cast<long long>(value));
}

// Prints an expression and its value; the last error is then cleared.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// The same for a launch, which has no value.
#define SHOW_LAUNCH(...)                    \
  do {                                      \
    __VA_ARGS__;                            \
    show(#__VA_ARGS__, cudaGetLastError()); \
  } while (false)

constexpr cudaMemcpyKind to_device = cudaMemcpyHostToDevice, to_host = cudaMemcpyDeviceToHost;

template <typename T>
T* device_array(size_t count) {
  T* data = nullptr;
  cudaMalloc(&data, count * sizeof(T));
  cudaMemset(data, 0, count * sizeof(T));
  return data;
}

template <typename T>
T fetch(const T* data) {
  T value{};
  cudaMemcpy(&value, data, sizeof value, to_host);
  return value;
}

__global__ void nothing() {}
// Appends a decimal digit, so that the result shows the order of launches.
__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }
inline void CUDART_CB count_call(void* calls) { ++*static_cast<int*>(calls); }
