#pragma once

#include <thread>

#include "show.cuh"

inline void properties() {
  cudaDeviceProp p;
  SHOW(cudaGetDeviceProperties(&p, 0));
  SHOW(p.name), SHOW(p.totalGlobalMem > 79ULL << 30), SHOW(p.major), SHOW(p.minor), SHOW(p.multiProcessorCount);
  SHOW(p.sharedMemPerBlock), SHOW(p.sharedMemPerBlockOptin), SHOW(p.sharedMemPerMultiprocessor);
  SHOW(p.reservedSharedMemPerBlock), SHOW(p.regsPerBlock), SHOW(p.regsPerMultiprocessor), SHOW(p.warpSize);
  SHOW(p.memPitch), SHOW(p.maxThreadsPerBlock), SHOW(p.maxThreadsDim[2]), SHOW(p.maxGridSize[0]);
  SHOW(p.maxGridSize[1]), SHOW(p.totalConstMem), SHOW(p.textureAlignment), SHOW(p.texturePitchAlignment);
  SHOW(p.integrated), SHOW(p.canMapHostMemory), SHOW(p.maxTexture1D), SHOW(p.maxTexture2D[1]);
  SHOW(p.maxTexture2DLinear[2]), SHOW(p.maxTexture3DAlt[2]), SHOW(p.maxSurfaceCubemapLayered[1]);
  SHOW(p.surfaceAlignment), SHOW(p.concurrentKernels), SHOW(p.ECCEnabled), SHOW(p.asyncEngineCount);
  SHOW(p.unifiedAddressing), SHOW(p.memoryBusWidth), SHOW(p.l2CacheSize), SHOW(p.persistingL2CacheMaxSize);
  SHOW(p.maxThreadsPerMultiProcessor), SHOW(p.managedMemory), SHOW(p.pageableMemoryAccess);
  SHOW(p.concurrentManagedAccess), SHOW(p.cooperativeLaunch), SHOW(p.maxBlocksPerMultiProcessor);
  SHOW(p.accessPolicyMaxWindowSize), SHOW(p.memoryPoolsSupported), SHOW(p.clusterLaunch);
  SHOW(p.unifiedFunctionPointers), SHOW(p.ipcEventSupported), SHOW(p.hostRegisterSupported);
}

inline void device_calls() {
  int value = 0, other = 0;
  unsigned flags = 0;
  size_t size = 0, total = 0;
  cudaDeviceProp p;
  SHOW(cudaGetDeviceCount(&value)), SHOW(value), SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaGetDevice(&value)), SHOW(value), SHOW(cudaGetDevice(nullptr));
  SHOW(cudaSetDevice(0)), SHOW(cudaSetDevice(1)), SHOW(cudaSetDevice(-1)), SHOW(cudaInitDevice(0, 0, 0));
  SHOW(cudaGetDeviceProperties(&p, 1)), SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaChooseDevice(&value, &p)), SHOW(value);
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 1));
  SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(0), 0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(255), 0));
  SHOW(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  SHOW(cudaGetDeviceFlags(&flags)), SHOW(flags);
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync)), SHOW(cudaGetDeviceFlags(&flags)), SHOW(flags);
  SHOW(cudaSetDeviceFlags(3)), SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0)), SHOW(value), SHOW(cudaDeviceCanAccessPeer(&value, 0, 1));
  SHOW(cudaDeviceEnablePeerAccess(0, 0)), SHOW(cudaDeviceEnablePeerAccess(1, 0)), SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaDeviceGetStreamPriorityRange(&value, &other)), SHOW(value), SHOW(other);
  for (int limit = 0; limit <= 6; ++limit) {
    size = 0;
    SHOW(limit), SHOW(cudaDeviceGetLimit(&size, cudaLimit(limit))), SHOW(size);
  }
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096)), SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize)), SHOW(size);
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize)), SHOW(size);
  cudaFuncCache cache;
  SHOW(cudaDeviceGetCacheConfig(&cache)), SHOW(cache), SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  SHOW(cudaDeviceGetCacheConfig(&cache)), SHOW(cache);
  cudaSharedMemConfig banks;
  SHOW(cudaDeviceGetSharedMemConfig(&banks)), SHOW(banks);
  SHOW(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
  SHOW(cudaDeviceGetSharedMemConfig(&banks)), SHOW(banks);
  SHOW(cudaMemGetInfo(&size, &total)), SHOW(size <= total && size > total / 2);
  SHOW(cudaDriverGetVersion(&value)), SHOW(value >= 13000), SHOW(cudaDriverGetVersion(nullptr));
  SHOW(cudaRuntimeGetVersion(&value)), SHOW(value / 1000 == CUDART_VERSION / 1000);
  SHOW(cudaCtxResetPersistingL2Cache());
}

inline void errors() {
  SHOW(cudaGetErrorString(cudaSuccess)), SHOW(cudaGetErrorString(cudaErrorIllegalAddress));
  SHOW(cudaGetErrorString(cudaError_t(1000))), SHOW(cudaGetErrorName(cudaError_t(1000)));
  const char* text = nullptr;
  SHOW(cuGetErrorName(CUDA_ERROR_INVALID_VALUE, &text)), SHOW(text);
  SHOW(cuGetErrorString(CUDA_ERROR_INVALID_VALUE, &text)), SHOW(text), SHOW(cuGetErrorName(CUresult(1000), &text));

  // The last error survives later successes, is replaced by later errors, and belongs to one thread.
  cudaSetDevice(7), cudaDeviceSynchronize();
  const cudaError_t peeked = cudaPeekAtLastError(), taken = cudaGetLastError(), after = cudaGetLastError();
  SHOW(peeked), SHOW(taken), SHOW(after);
  cudaSetDevice(7), cudaGetDevice(nullptr);
  std::thread([] { SHOW(cudaGetLastError()); }).join();
  SHOW(cudaGetLastError());
}

inline void append_five_digits(int* number, int first) {
  for (int digit = first; digit < first + 5; ++digit) append<<<1, 1, 0, cudaStreamPerThread>>>(number, digit);
  cudaStreamSynchronize(cudaStreamPerThread);
}

inline void threads() {
  int* numbers = device_array<int>(4);
  std::thread workers[4];
  for (int i = 0; i < 4; ++i) workers[i] = std::thread(append_five_digits, numbers + i, i + 1);
  for (std::thread& worker : workers) worker.join();
  for (int i = 0; i < 4; ++i) SHOW(fetch(numbers + i));
}
