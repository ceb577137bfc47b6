#pragma once

#include <cooperative_groups.h>

#include "show.cuh"

__device__ inline int blocks_in_cluster() {
  int blocks = 0;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
  return blocks;
}

__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2, 1, 1) paired(int* size) { *size = blocks_in_cluster(); }
__global__ void cluster_size(int* size) { *size = blocks_in_cluster(); }
__global__ void sum_over_grid(int* total) {
  atomicAdd(total, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0) total[1] = total[0];
}
__global__ void with_shared(int* data) {
  __shared__ int values[1000];
  values[threadIdx.x] = *data;
  __syncthreads();
  data[1] = values[0];
}
// Keeps some 100 values live, so a block of 1,024 threads does not fit the register file.
__global__ void many_registers(float* data, int rounds) {
  float values[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) values[i] = data[i];
  for (int round = 0; round < rounds; ++round)
#pragma unroll
    for (int i = 0; i < 100; ++i) values[i] *= values[(i + 1) % 100];
#pragma unroll
  for (int i = 0; i < 100; ++i) data[i] = values[i];
}
struct alignas(16) Wide {
  double values[3];
};
__global__ void mixed(char a, Wide b, short c, double* sum) { *sum = a + b.values[2] + c; }

inline void launches() {
  int* data = device_array<int>(128);
  double* sum = device_array<double>(1);
  SHOW_LAUNCH(mixed<<<1, 1>>>(1, {{0, 0, 20}}, 300, sum));
  SHOW(fetch(sum));
  SHOW_LAUNCH(nothing<<<0, 1>>>());
  SHOW_LAUNCH(nothing<<<1, 0>>>());
  SHOW_LAUNCH(nothing<<<1, 1025>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(32, 33)>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  SHOW_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  SHOW_LAUNCH(nothing<<<1U << 31, 1>>>());
  SHOW_LAUNCH(bounded<<<1, 129>>>());
  SHOW_LAUNCH(bounded<<<1, dim3(8, 16)>>>());
  SHOW_LAUNCH(many_registers<<<1, 1024>>>(reinterpret_cast<float*>(data), 1));
  SHOW_LAUNCH(nothing<<<1, 1, 49152>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49153>>>());
  SHOW_LAUNCH(with_shared<<<1, 1, 45153>>>(data));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 228449));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 228448));
  SHOW_LAUNCH(with_shared<<<1, 1, 228448>>>(data));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
  SHOW_LAUNCH(with_shared<<<1, 1, 101>>>(data));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  SHOW(cudaFuncSetCacheConfig(with_shared, cudaFuncCachePreferL1));

  int digit = 3;
  void* arguments[] = {static_cast<void*>(&data), &digit};
  SHOW(cudaLaunchKernel(append, 1, 1, arguments)), SHOW(fetch(data));
  SHOW(cudaLaunchKernel(append, 1, 1, nullptr)), SHOW(cudaLaunchKernel(nothing, 1, 1, nullptr));
  SHOW(cudaLaunchKernel(static_cast<void*>(nullptr), 1, 1, arguments));
  SHOW(cudaFuncSetAttribute(count_call, cudaFuncAttributeMaxDynamicSharedMemorySize, 0));
  SHOW(cudaDeviceSynchronize());
}

template <typename Kernel>
void show_attributes(Kernel kernel) {
  cudaFuncAttributes a{};
  SHOW(cudaFuncGetAttributes(&a, kernel)), SHOW(a.sharedSizeBytes), SHOW(a.localSizeBytes), SHOW(a.constSizeBytes);
  SHOW(a.maxThreadsPerBlock), SHOW(a.numRegs > 0), SHOW(a.ptxVersion), SHOW(a.binaryVersion);
  SHOW(a.maxDynamicSharedSizeBytes), SHOW(a.preferredShmemCarveout), SHOW(a.requiredClusterWidth);
  SHOW(a.requiredClusterHeight), SHOW(a.clusterDimMustBeSet), SHOW(a.nonPortableClusterSizeAllowed);
}

inline void attributes() {
  show_attributes(with_shared), show_attributes(bounded), show_attributes(many_registers), show_attributes(paired);
  const char* name = nullptr;
  size_t offset = 0, size = 0;
  SHOW(cudaFuncGetName(&name, append)), SHOW(name);
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(mixed), 1, &offset, &size)), SHOW(offset), SHOW(size);
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(mixed), 4, &offset, &size));

  int blocks = 0, threads = 0;
  for (const int block : {0, 32, 100, 1024, 1025})
    for (const int shared : {0, 20000, 60000}) {
      blocks = -1;
      const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, with_shared, block, shared);
      std::printf("occupancy of %d threads, %d bytes -> %d, %d\n", block, shared, error, blocks);
    }
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 256, 0)), SHOW(blocks);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, many_registers, 128, 0)), SHOW(blocks);
  SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, with_shared)), SHOW(blocks), SHOW(threads);
  for (const int wanted : {1, 4, 5, 7, 9}) {
    size = 0;
    SHOW(wanted), SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, with_shared, wanted, 256)), SHOW(size);
  }
}

inline void cooperative() {
  int* total = device_array<int>(2);
  void* arguments[] = {static_cast<void*>(&total)};
  SHOW(cudaLaunchCooperativeKernel(sum_over_grid, 264, 1024, arguments)), SHOW(fetch(total + 1));
  SHOW(cudaLaunchCooperativeKernel(sum_over_grid, 265, 1024, arguments));
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  const cudaLaunchConfig_t config{.gridDim = 3, .blockDim = 32, .attrs = &attribute, .numAttrs = 1};
  SHOW(cudaMemset(total, 0, 8)), SHOW(cudaLaunchKernelEx(&config, sum_over_grid, total)), SHOW(fetch(total + 1));
}

inline void clusters() {
  int* size = device_array<int>(1);
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension};
  cudaLaunchConfig_t config{.blockDim = 1, .attrs = &attribute, .numAttrs = 1};
  const auto launch = [&](auto kernel, unsigned grid, unsigned cluster) {
    config.gridDim = grid, attribute.val.clusterDim = {cluster, 1, 1};
    return cudaLaunchKernelEx(&config, kernel, size);
  };
  SHOW_LAUNCH(paired<<<4, 1>>>(size));
  SHOW(fetch(size));
  SHOW_LAUNCH(paired<<<3, 1>>>(size));
  SHOW(launch(paired, 4, 2)), SHOW(launch(paired, 4, 4)), SHOW(launch(cluster_size, 8, 4)), SHOW(fetch(size));
  SHOW(launch(cluster_size, 6, 4)), SHOW(launch(cluster_size, 6, 0)), SHOW(launch(cluster_size, 16, 16));
  int count = 0;
  SHOW(cudaOccupancyMaxPotentialClusterSize(&count, cluster_size, &config)), SHOW(count);
  SHOW(cudaFuncSetAttribute(cluster_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW(cudaOccupancyMaxPotentialClusterSize(&count, cluster_size, &config)), SHOW(count);
  SHOW(launch(cluster_size, 16, 16)), SHOW(fetch(size)), SHOW(launch(cluster_size, 17, 17));

  // How many clusters fit depends on which of a card's multiprocessors are disabled; pairs always do.
  cudaFuncSetAttribute(cluster_size, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);
  config.gridDim = 16, config.dynamicSmemBytes = 200000, attribute.val.clusterDim = {2, 1, 1};
  SHOW(cudaOccupancyMaxActiveClusters(&count, cluster_size, &config)), SHOW(count);
  config.numAttrs = 0;
  SHOW(cudaOccupancyMaxActiveClusters(&count, cluster_size, &config));
}

__global__ void greet(int number) { printf("kernel %d\n", number); }

// A kernel's output appears when the host next waits for the device.
inline void printing() {
  int* data = device_array<int>(1);
  greet<<<1, 1>>>(1);
  std::printf("before the wait\n");
  cudaDeviceSynchronize();
  std::printf("after the wait\n");
  greet<<<1, 1>>>(2);
  SHOW(fetch(data));
}
