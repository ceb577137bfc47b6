#pragma once

#include <atomic>

#include "show.cuh"

__global__ void relay(const volatile int* awaited, volatile int* passed_on) {
  while (*awaited == 0) continue;
  *passed_on = *awaited + 1;
}

// Work that cannot end until the host or a later launch has done something.
inline void waiting() {
  int* flags = nullptr;
  float ms = 0;
  cudaMallocHost(&flags, 4 * sizeof(int));
  volatile int* shared = flags;
  cudaStream_t first, second;
  cudaEvent_t start, stop;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreate(&start), cudaEventCreate(&stop);
  for (int i = 0; i < 4; ++i) shared[i] = 0;

  cudaEventRecord(start, first);
  relay<<<1, 1, 0, first>>>(flags + 1, flags + 2);
  relay<<<1, 1, 0, second>>>(flags, flags + 1);
  cudaEventRecord(stop, first);
  SHOW(cudaStreamQuery(first)), SHOW(cudaEventQuery(stop)), SHOW(cudaEventElapsedTime(&ms, start, stop));
  cudaStreamQuery(first);
  SHOW(cudaPeekAtLastError());
  shared[0] = 1;
  while (shared[2] == 0) continue;
  SHOW(cudaStreamSynchronize(first)), SHOW(flags[2]), SHOW(cudaEventQuery(stop));

  static std::atomic<int> gate;
  const auto wait_at_gate = [](void*) {
    while (gate == 0) continue;
  };
  int *number = device_array<int>(1), source = 7;
  cudaDeviceSynchronize();
  SHOW(cudaLaunchHostFunc(first, wait_at_gate, nullptr));
  SHOW(cudaMemcpyAsync(number, &source, sizeof source, to_device, first)), SHOW(cudaStreamQuery(first));
  source = 8;
  gate = 1;
  SHOW(cudaStreamSynchronize(first)), SHOW(fetch(number));
}
