#pragma once

#include <thread>

#include "driver.cuh"
#include "show.cuh"

inline bool has_context() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context != nullptr;
}

// Makes a call on a thread that has made none, and says whether the thread then has a context.
#define SHOW_COLD(...)                              \
  std::thread([&] {                                 \
    show(#__VA_ARGS__, (__VA_ARGS__));              \
    std::printf("  context: %d\n", +has_context()); \
  }).join()

inline void cold_threads() {
  char *data = device_array<char>(1 << 21), *other = nullptr;
  int value = 0;
  float ms = 0;
  size_t bytes = 0;
  cudaStream_t stream;
  cudaEvent_t event;
  cudaDeviceProp properties;
  cudaFuncAttributes attributes;
  cudaPointerAttributes pointer;
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  void* function = nullptr;
  cudaStreamCreate(&stream), cudaEventCreate(&event);
  SHOW_COLD(cudaGetDevice(&value)), SHOW_COLD(cudaGetDeviceCount(&value)), SHOW_COLD(cudaGetLastError());
  SHOW_COLD(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0)), SHOW_COLD(cudaGetDeviceProperties(&properties, 0));
  SHOW_COLD(cudaSetDevice(0)), SHOW_COLD(cudaInitDevice(0, 0, 0)), SHOW_COLD(cudaFree(nullptr));
  SHOW_COLD(cudaMalloc(&other, 4)), SHOW_COLD(cudaMemGetInfo(&bytes, &bytes));
  SHOW_COLD(cudaFuncGetAttributes(&attributes, nothing)), SHOW_COLD(cudaPointerGetAttributes(&pointer, data));
  SHOW_COLD(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 64));
  SHOW_COLD(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 32, 0));
  SHOW_COLD(cudaStreamIsCapturing(nullptr, &status)), SHOW_COLD(cudaStreamIsCapturing(stream, &status));
  SHOW_COLD(cudaStreamGetDevice(stream, &value)), SHOW_COLD(cudaStreamSynchronize(stream));
  SHOW_COLD(cudaEventRecord(event, stream)), cudaDeviceSynchronize();
  SHOW_COLD(cudaEventQuery(event)), SHOW_COLD(cudaGraphCreate(&graph, 0));
  SHOW_COLD(cudaEventSynchronize(event)), SHOW_COLD(cudaStreamQuery(stream)),
      SHOW_COLD(cudaEventElapsedTime(&ms, event, event));
  SHOW_COLD(cudaMallocAsync(&other, 4, stream)), SHOW_COLD(cudaMemsetAsync(data, 0, 4, stream));
  SHOW_COLD(cudaLaunchKernel(nothing, 1, 1, nullptr, 0, stream)), SHOW_COLD(cudaDeviceSynchronize());
  SHOW_COLD(cudaGetDriverEntryPointByVersion("cuInit", &function, 12000, 0));

  CUdeviceptr address = 0;
  CUstream made;
  SHOW_COLD(MapArguments{data}.encode()), SHOW_COLD(cuMemAlloc(&address, 4)), SHOW_COLD(cuCtxGetDevice(&value));
  SHOW_COLD(cuStreamCreate(&made, 0)), SHOW_COLD(cuStreamSynchronize(stream)), SHOW_COLD(cuStreamSynchronize(nullptr));
  SHOW_COLD(cuEventQuery(event)), SHOW_COLD(cuEventRecord(event, stream)), SHOW_COLD(cuCtxSynchronize());
  SHOW_COLD(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, reinterpret_cast<CUdeviceptr>(data)));
  SHOW_COLD(cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(data), 0, 4, stream));
  SHOW_COLD(cuMemFree(reinterpret_cast<CUdeviceptr>(data)));
}

// Makes a call on another thread while this one captures, and says what became of the capture.
#define SHOW_BESIDE(...)                                            \
  do {                                                              \
    cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal);  \
    std::thread([&] { show(#__VA_ARGS__, (__VA_ARGS__)); }).join(); \
    show("  the capture", cudaStreamEndCapture(captured, &graph));  \
  } while (false)

inline void foreign_capture() {
  int *data = device_array<int>(1), *other = nullptr, *spare = device_array<int>(1), *pinned = nullptr, value = 0;
  size_t bytes = 0;
  cudaStream_t captured, own, made;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaFuncAttributes attributes;
  cudaMemPool_t pool;
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice}};
  cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  cudaEventCreate(&event), cudaEventRecord(event, own), cudaMallocHost(&pinned, 4),
      cudaMemPoolCreate(&pool, &properties);
  const auto relax = [] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
  };
  SHOW_BESIDE(cudaMalloc(&other, 4));
  SHOW_BESIDE(relax(), cudaMalloc(&other, 4));
  SHOW_BESIDE(cudaMallocHost(&other, 4));
  SHOW_BESIDE(cudaMallocManaged(&other, 4));
  SHOW_BESIDE(cudaMallocPitch(&other, &bytes, 4, 4));
  SHOW_BESIDE(cudaFree(nullptr));
  SHOW_BESIDE(cudaFree(spare));
  SHOW_BESIDE(cudaFreeHost(pinned));
  SHOW_BESIDE(cudaHostRegister(&value, 4, 0));
  SHOW_BESIDE(cudaMallocAsync(&other, 4, own));
  SHOW_BESIDE(cudaMallocFromPoolAsync(&other, 4, pool, own));
  SHOW_BESIDE(relax(), cudaMallocFromPoolAsync(&other, 4, pool, own));
  SHOW_BESIDE(cudaFreeAsync(other, own));
  SHOW_BESIDE(cudaMemPoolTrimTo(pool, 0));
  SHOW_BESIDE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
  SHOW_BESIDE(cudaMemPoolCreate(&pool, &properties));
  SHOW_BESIDE(cudaMemGetInfo(&bytes, &bytes));
  SHOW_BESIDE(cudaMemsetAsync(data, 0, 4, own));
  SHOW_BESIDE(cudaMemset(data, 0, 4));
  SHOW_BESIDE(cudaMemcpy(&value, data, 4, to_host));
  SHOW_BESIDE(cudaMemcpyAsync(&value, data, 4, to_host, own));
  SHOW_BESIDE(cudaLaunchKernel(nothing, 1, 1, nullptr, 0, own));
  SHOW_BESIDE(cudaFuncGetAttributes(&attributes, append));
  SHOW_BESIDE(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 64));
  SHOW_BESIDE(cudaStreamCreate(&made));
  SHOW_BESIDE(cudaStreamQuery(own));
  SHOW_BESIDE(cudaStreamSynchronize(own));
  SHOW_BESIDE(cudaEventQuery(event));
  SHOW_BESIDE(cudaEventSynchronize(event));
  SHOW_BESIDE(cudaDeviceSynchronize());
  SHOW_BESIDE(relax(), cudaDeviceSynchronize());
}

inline void contexts() {
  CUcontext primary = nullptr, own = nullptr, current = nullptr;
  unsigned flags = 0;
  int value = 0;
  SHOW(cuInit(0)), SHOW(has_context()), SHOW(cuCtxPopCurrent(&current));
  SHOW(cuDevicePrimaryCtxGetState(0, &flags, &value)), SHOW(value), SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuDevicePrimaryCtxRetain(&primary, 1)), SHOW(cuDevicePrimaryCtxRetain(&primary, 0)), SHOW(has_context());
  SHOW(cuDevicePrimaryCtxGetState(0, &flags, &value)), SHOW(value);
  SHOW(cuCtxSetCurrent(primary)), SHOW(cuCtxCreate(&own, nullptr, 0, 0)), SHOW(own != primary);
  SHOW(cuCtxGetCurrent(&current)), SHOW(current == own), SHOW(cudaFree(nullptr));
  SHOW(cuCtxGetCurrent(&current)), SHOW(current == own);
  SHOW(cuCtxPushCurrent(primary)), SHOW(cuCtxPopCurrent(&current)), SHOW(current == primary);
  SHOW(cuCtxDestroy(own)), SHOW(cuCtxGetCurrent(&current)), SHOW(current == primary);
  SHOW(cuCtxSetCurrent(nullptr)), SHOW(has_context()), SHOW(cuCtxPushCurrent(nullptr));
  SHOW(cudaFree(nullptr)), SHOW(cuCtxGetCurrent(&current)), SHOW(current == primary);
}
