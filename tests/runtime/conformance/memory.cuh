#pragma once

#include <cstdint>
#include <vector>

#include "show.cuh"

inline int type_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, pointer);
  std::printf("  device %d, device pointer %d, host pointer %d\n", attributes.device,
              attributes.devicePointer == pointer, attributes.hostPointer == pointer);
  return attributes.type;
}

inline void allocation() {
  char *device = nullptr, *pinned = nullptr, *managed = nullptr, *none = reinterpret_cast<char*>(1);
  void* mapped = nullptr;
  unsigned flags = 0;
  std::vector<char> own(1 << 16);
  SHOW(cudaMalloc(&device, 1000)), SHOW(reinterpret_cast<uintptr_t>(device) % 512);
  SHOW(cudaMalloc(&none, 0)), SHOW(none == nullptr), SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaMalloc(&none, 1ULL << 40)), SHOW(cudaMalloc(&none, ~0ULL));
  SHOW(cudaMallocHost(&pinned, 1000)), SHOW(cudaMallocHost(&none, 0)), SHOW(cudaHostAlloc(&none, 4, 0x100));
  SHOW(cudaMallocManaged(&managed, 1000)), SHOW(cudaMallocManaged(&none, 0)), SHOW(cudaMallocManaged(&none, 4, 0));
  SHOW(type_of(device + 4)), SHOW(type_of(pinned)), SHOW(type_of(managed)), SHOW(type_of(own.data()));
  SHOW(cudaHostGetDevicePointer(&mapped, pinned + 8, 0)), SHOW(mapped == pinned + 8);
  SHOW(cudaHostGetDevicePointer(&mapped, own.data(), 0)), SHOW(cudaHostGetDevicePointer(&mapped, device, 0));
  SHOW(cudaHostGetFlags(&flags, pinned)), SHOW(flags), SHOW(cudaHostGetFlags(&flags, own.data()));
  SHOW(cudaHostAlloc(&none, 4, cudaHostAllocPortable)), SHOW(cudaHostGetFlags(&flags, none)), SHOW(flags);

  SHOW(cudaHostRegister(own.data(), own.size(), 0)), SHOW(type_of(own.data()));
  SHOW(cudaHostRegister(own.data() + 8, 8, 0)), SHOW(cudaHostRegister(nullptr, 8, 0));
  SHOW(cudaHostRegister(pinned, 8, 0)), SHOW(cudaHostRegister(&flags, 0, 0));
  SHOW(cudaFreeHost(own.data())), SHOW(cudaHostUnregister(own.data() + 8)), SHOW(cudaHostUnregister(pinned));
  SHOW(cudaHostUnregister(own.data())), SHOW(cudaHostUnregister(own.data()));

  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, absent{cudaMemLocationTypeDevice, 3};
  SHOW(cudaMemPrefetchAsync(managed, 1000, gpu, 0)), SHOW(cudaMemPrefetchAsync(device, 1000, gpu, 0));
  SHOW(cudaMemPrefetchAsync(managed, 1000, absent, 0)), SHOW(cudaMemPrefetchAsync(managed, 0, gpu, 0));
  SHOW(cudaMemAdvise(managed, 1000, cudaMemAdviseSetReadMostly, gpu));
  SHOW(cudaMemAdvise(device, 1000, cudaMemAdviseSetReadMostly, gpu));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(nullptr, device, 0, cudaMemAttachGlobal));

  SHOW(cudaFree(nullptr)), SHOW(cudaFree(device + 4)), SHOW(cudaFree(pinned)), SHOW(cudaFree(own.data()));
  SHOW(cudaFreeHost(nullptr)), SHOW(cudaFreeHost(device)), SHOW(cudaFreeHost(managed));
  SHOW(cudaFree(device)), SHOW(cudaFree(device)), SHOW(cudaFree(managed)), SHOW(cudaFreeHost(pinned));
}

inline void copies() {
  char *device = device_array<char>(1000), *pinned = nullptr, *managed = nullptr, host[2000] = "abcdefgh";
  cudaMallocHost(&pinned, 1000), cudaMallocManaged(&managed, 1000);
  const struct {
    const char* name;
    char* data;
  } places[] = {{"host", host}, {"pinned", pinned}, {"managed", managed}, {"device", device}};
  for (const auto& to : places)
    for (const auto& from : places) {
      std::printf("%s from %s, by kind:", to.name, from.name);
      for (int kind = 0; kind <= 5; ++kind)
        std::printf(" %d", cudaMemcpy(to.data + 100, from.data, 8, cudaMemcpyKind(kind)));
      std::printf("\n");
    }
  SHOW(cudaMemcpy(device, host, 1000, to_device)), SHOW(cudaMemcpy(device, host, 1001, to_device));
  SHOW(cudaMemcpy(host, device + 1, 1000, to_host)), SHOW(cudaMemcpy(pinned + 1, device, 1000, to_host));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, to_device)), SHOW(cudaMemcpy(nullptr, host, 4, to_device));
  SHOW(cudaMemcpy(device, nullptr, 4, to_device)), SHOW(cudaMemcpy(nullptr, device, 4, to_host));
  SHOW(cudaMemcpyPeer(device + 8, 0, device, 0, 4)), SHOW(fetch(device + 9));
  SHOW(cudaMemcpyPeer(device + 8, 1, device, 0, 4));
  SHOW(cudaMemset(device, 0x141, 1000)), SHOW(fetch(device + 999)), SHOW(cudaMemset(device, 0, 1001));
  SHOW(cudaMemset(host, 0, 4)), SHOW(cudaMemset(pinned, 0, 4)), SHOW(cudaMemset(managed, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0)), SHOW(cudaMemset(nullptr, 0, 4));
  SHOW(cudaFree(device)), SHOW(cudaMemcpy(host, device, 4, to_host)), SHOW(cudaMemcpy(device, host, 4, to_device));
}

inline void pitched() {
  char *rows = nullptr, host[64] = "0123456789abcdefghijklmnopqrstuvwxyz", back[64] = "";
  size_t pitch = 0;
  SHOW(cudaMallocPitch(&rows, &pitch, 513, 1)), SHOW(pitch), SHOW(cudaMallocPitch(&rows, &pitch, 0, 4)), SHOW(pitch);
  SHOW(cudaMallocPitch(&rows, &pitch, 10, 4)), SHOW(pitch);
  SHOW(cudaMemcpy2D(rows, pitch, host, 6, 5, 4, to_device)), SHOW(cudaMemset2D(rows + 1, pitch, '-', 2, 3));
  SHOW(cudaMemcpy2D(back, 5, rows, pitch, 5, 4, to_host)), SHOW(back);
  SHOW(cudaMemcpy2D(back, 4, rows, pitch, 5, 4, to_host)), SHOW(cudaMemcpy2D(back, 5, rows, pitch, 5, 5, to_host));
  SHOW(cudaMemcpy2D(back, 4, rows, pitch, 5, 1, to_host)), SHOW(cudaMemcpy2D(back, 5, rows, pitch, 0, 4, to_host));
  SHOW(cudaMemset2D(rows, 4, 0, 5, 2)), SHOW(cudaMemset2D(rows, pitch, 0, 5, 5));

  cudaPitchedPtr cube{};
  SHOW(cudaMalloc3D(&cube, {4, 3, 2})), SHOW(cube.pitch), SHOW(cube.xsize), SHOW(cube.ysize);
  SHOW(cudaMemset3D(cube, '.', {4, 3, 2}));
  cudaMemcpy3DParms in{.srcPos = {1, 1, 0}, .srcPtr = {host, 4, 4, 4}, .dstPos = {2, 1, 0}, .dstPtr = cube};
  in.extent = {2, 2, 2}, in.kind = to_device;
  const cudaMemcpy3DParms out{.srcPtr = cube, .dstPtr = {back, 4, 4, 3}, .extent = {4, 3, 2}, .kind = to_host};
  SHOW(cudaMemcpy3D(&in)), SHOW(cudaMemcpy3D(&out)), SHOW(back);
  in.extent.depth = 3;
  SHOW(cudaMemcpy3D(&in));
}

__device__ int counter = 7;
__constant__ int table[4] = {1, 2, 3, 4};
__device__ __managed__ int shared_total = 5;
__global__ void add_table() { shared_total += counter += table[2]; }

inline void symbols() {
  int value = 0, values[5] = {10, 20, 30, 40, 50};
  size_t size = 0;
  int* address = nullptr;
  SHOW(shared_total), SHOW(cudaMemcpyFromSymbol(&value, counter, 4)), SHOW(value);
  SHOW(cudaMemcpyToSymbol(table, values, 8, 4));
  SHOW_LAUNCH(add_table<<<1, 1>>>());
  SHOW(cudaDeviceSynchronize()), SHOW(shared_total), SHOW(type_of(&shared_total));
  SHOW(cudaMemcpyFromSymbol(&value, shared_total, 4)), SHOW(value);
  SHOW(cudaGetSymbolSize(&size, table)), SHOW(size);
  SHOW(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), counter)), SHOW(fetch(address)), SHOW(type_of(address));
  SHOW(cudaFree(address)), SHOW(cudaMemcpyToSymbol(table, values, 20)), SHOW(cudaMemcpyToSymbol(table, values, 4, 16));
  SHOW(cudaMemcpyToSymbol(table, values, 4, 0, to_host)), SHOW(cudaMemcpyFromSymbol(values, table, 4, 0, to_device));
  SHOW(cudaMemcpyToSymbol(value, values, 4)), SHOW(cudaMemcpyToSymbol("table", values, 4));
  SHOW(cudaMemcpyToSymbol(value, values, 0)), SHOW(cudaGetSymbolSize(&size, value));

  int* data = device_array<int>(1);
  SHOW(cudaDeviceReset()), SHOW(cudaFree(data)), SHOW(cudaMemcpyFromSymbol(&value, counter, 4)), SHOW(value);
}

inline void pools() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMemPool_t pool, current, own;
  int *data = nullptr, *none = nullptr;
  uint64_t bytes = 1 << 20;
  SHOW(cudaDeviceGetDefaultMemPool(&pool, 0)), SHOW(cudaDeviceGetMemPool(&current, 0)), SHOW(pool == current);
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
  SHOW(cudaMallocAsync(&data, 4096, stream)), SHOW(type_of(data)), SHOW(cudaMallocAsync(&none, 0, stream));
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes)), SHOW(bytes);
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes)), SHOW(bytes);
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
  SHOW(cudaFreeAsync(data, stream)), SHOW(cudaFreeAsync(nullptr, stream)), SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes)), SHOW(bytes);
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes)), SHOW(bytes);
  SHOW(cudaFreeAsync(device_array<int>(1), stream)), SHOW(cudaMemPoolTrimTo(pool, 0)), SHOW(cudaMemPoolDestroy(pool));
  const cudaMemPoolProps props{.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice, 0}};
  SHOW(cudaMemPoolCreate(&own, &props)), SHOW(cudaMallocFromPoolAsync(&data, 64, own, stream));
  SHOW(cudaStreamSynchronize(stream)), SHOW(cudaFree(data)), SHOW(cudaMemPoolDestroy(own));
}
