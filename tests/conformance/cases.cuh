// For programs whose cases are whole kernels that fill an array of results.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using Result = unsigned long long;

constexpr int result_count = 2048;

// Spreads a thread's index over all 64 bits.
__host__ __device__ inline Result scramble(Result seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15ULL;
  return seed ^ seed >> 29;
}

// Prints a digest of what `launch(results)` leaves in zeroed results; with VALUES in the environment, all of them.
template <typename Launch>
void report(const char* name, Launch launch) {
  std::vector<Result> results(result_count);
  Result* on_device = nullptr;
  cudaMalloc(&on_device, result_count * sizeof(Result));
  cudaMemset(on_device, 0, result_count * sizeof(Result));
  launch(on_device);
  const cudaError_t launched = cudaGetLastError();
  const cudaError_t ran = cudaMemcpy(results.data(), on_device, result_count * sizeof(Result), cudaMemcpyDeviceToHost);
  cudaFree(on_device);

  Result digest = 0;
  for (const Result result : results) digest = scramble(digest ^ result);
  std::printf("%s %016llx %s\n", name, digest, cudaGetErrorName(launched != cudaSuccess ? launched : ran));
  for (int index = 0; index < result_count && std::getenv("VALUES") != nullptr; ++index)
    if (results[index] != 0) std::printf("  %s[%d] %llx\n", name, index, results[index]);
}

#define CASE(kernel, ...) report(#kernel, [](Result* results) { (kernel)<<<__VA_ARGS__>>>(results); })
