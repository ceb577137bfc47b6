#pragma once

#include <cassert>

#include "show.cuh"

__global__ void store_at(int* address) { *address = 1; }
__global__ void fail_assertion(int value) { assert(value == 1); }
__global__ void trap() { __trap(); }

// Which calls see a fault, and which go on seeing it.
inline void illegal_address() {
  int *data = device_array<int>(1), value = 0;
  cudaDeviceProp p;
  cudaStream_t stream;
  cudaEvent_t event;
  cudaEventCreate(&event);
  SHOW_LAUNCH(store_at<<<1, 1>>>(nullptr));
  SHOW(cudaDeviceSynchronize()), SHOW(cudaGetLastError()), SHOW(cudaPeekAtLastError()), SHOW(cudaDeviceSynchronize());
  SHOW_LAUNCH(nothing<<<1, 1>>>());
  SHOW(cudaMemcpy(&value, data, 4, to_host)), SHOW(cudaMalloc(&data, 4)), SHOW(cudaFree(data));
  SHOW(cudaStreamCreate(&stream)), SHOW(cudaEventRecord(event)), SHOW(cudaEventDestroy(event));
  SHOW(cudaGetDeviceCount(&value)), SHOW(cudaGetDevice(&value)), SHOW(cudaSetDevice(0));
  SHOW(cudaGetDeviceProperties(&p, 0)), SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  SHOW(cudaDeviceReset()), SHOW(cudaMalloc(&data, 4));
}

inline void misaligned_address() {
  char* data = device_array<char>(8);
  store_at<<<1, 1>>>(reinterpret_cast<int*>(data + 1));
  char value = 0;
  SHOW(cudaMemcpy(&value, data, 1, to_host));
}

inline void assertion() {
  fail_assertion<<<1, 1>>>(0);
  SHOW(cudaStreamSynchronize(nullptr)), SHOW(cudaDeviceSynchronize());
}

inline void trapping() {
  trap<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
}
