#pragma once

#include "show.cuh"

inline void graph_memory() {
  cudaStream_t stream;
  cudaGraph_t graph, copy;
  cudaGraphNode_t child;
  cudaGraphExec_t executable, second;
  cudaStreamCaptureStatus status;
  void* data = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  SHOW(cudaStreamIsCapturing(nullptr, &status)), SHOW(cudaMallocAsync(&data, 256, stream));
  SHOW(cudaStreamEndCapture(stream, &graph)), SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphInstantiate(&second, graph)), SHOW(cudaGraphClone(&copy, graph));
  SHOW(cudaGraphCreate(&copy, 0)), SHOW(cudaGraphAddChildGraphNode(&child, copy, nullptr, 0, graph));
  SHOW(cudaGraphLaunch(executable, stream)), SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaFreeAsync(data, stream)), SHOW(cudaGraphLaunch(executable, stream)), SHOW(cudaFree(data));
  SHOW(cudaGraphExecDestroy(executable));
  SHOW(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  SHOW(cudaGraphLaunch(executable, stream)), SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaMallocAsync(&data, 256, stream)), SHOW(cudaDeviceReset()), SHOW(cudaFree(data));
}

__global__ void uses_heap(void** block) { *block = malloc(8); }
__global__ void prints() { printf("from the kernel\n"); }
__global__ void stages(int* out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = 1;
  *out = staged[threadIdx.x ^ 1];
}

inline void late_settings() {
  int blocks = 0;
  const auto occupancy = [&](size_t bytes) {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, stages, 128, bytes);
    return blocks;
  };
  for (const int preference : {0, 1, 2, 3}) {
    SHOW(cudaFuncSetCacheConfig(stages, cudaFuncCache(preference)));
    SHOW(occupancy(0)), SHOW(occupancy(2 << 10)), SHOW(occupancy(16 << 10));
  }
  SHOW(cudaFuncSetCacheConfig(stages, cudaFuncCachePreferNone)), SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  SHOW(occupancy(16 << 10));
  SHOW(cudaFuncSetAttribute(stages, cudaFuncAttributePreferredSharedMemoryCarveout, 100)), SHOW(occupancy(16 << 10));

  nothing<<<1, 1>>>();
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  uses_heap<<<1, 1>>>(device_array<void*>(1));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  prints<<<1, 1>>>();
  cudaDeviceSynchronize();
  SHOW(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
}

__global__ void __launch_bounds__(32, 1, 2) at_most_two() {}
#ifdef __clang__  // the linter, which wants a size
__global__ void needs_cluster() {}
#else
__global__ void __cluster_dims__() needs_cluster() {}
#endif

inline void cluster_directives() {
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {4, 1, 1}}};
  cudaLaunchConfig_t config{8, 32, 0, nullptr, &cluster, 1};
  cudaFuncAttributes attributes;
  int most = 0;
  SHOW(cudaLaunchKernelEx(&config, at_most_two)), SHOW(cudaLaunchKernelEx(&config, needs_cluster));
  SHOW(cudaOccupancyMaxActiveClusters(&most, at_most_two, &config));
  cluster.val.clusterDim.x = 1;
  SHOW(cudaLaunchKernelEx(&config, needs_cluster));
  config.numAttrs = 0;
  SHOW(cudaOccupancyMaxPotentialClusterSize(&most, at_most_two, &config)), SHOW(most);
  SHOW_LAUNCH(needs_cluster<<<8, 32>>>());
  SHOW(cudaFuncGetAttributes(&attributes, needs_cluster)), SHOW(attributes.clusterDimMustBeSet);
}
