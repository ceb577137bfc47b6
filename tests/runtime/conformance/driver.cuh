#pragma once

#include "show.cuh"

struct MapArguments {
  char* address;
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  cuuint32_t rank = 2;
  cuuint64_t extent[6] = {256, 256, 2, 2, 2, 2};
  cuuint64_t stride[5] = {512, 1 << 17, 1 << 18, 1 << 19, 1 << 20};
  cuuint32_t box[6] = {64, 64, 1, 1, 1, 1};
  cuuint32_t step[6] = {1, 1, 1, 1, 1, 1};
  CUtensorMapInterleave interleave = CU_TENSOR_MAP_INTERLEAVE_NONE;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapL2promotion promotion = CU_TENSOR_MAP_L2_PROMOTION_NONE;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  int misalign = 0;

  CUresult encode() const {
    alignas(128) char bytes[256];
    return cuTensorMapEncodeTiled(reinterpret_cast<CUtensorMap*>(bytes + misalign), type, rank, address, extent, stride,
                                  box, step, interleave, swizzle, promotion, fill);
  }
};

// Encodes a valid map with one thing changed.
#define SHOW_MAP(...)               \
  do {                              \
    MapArguments m{data};           \
    __VA_ARGS__;                    \
    show(#__VA_ARGS__, m.encode()); \
  } while (false)

inline void tensor_maps() {
  char *data = device_array<char>(1 << 21), host[32];
  for (const int rank : {0, 1, 2, 5, 6}) SHOW_MAP(SHOW(m.rank = rank));
  for (const int offset : {8, 16}) SHOW_MAP(m.address += offset);
  for (const int offset : {16, 64}) SHOW_MAP(m.misalign = offset);
  for (const cuuint64_t extent : {0ULL, 1ULL, 1ULL << 32, (1ULL << 32) + 1}) SHOW_MAP(SHOW(m.extent[1] = extent));
  for (const cuuint64_t stride : {0ULL, 16ULL, 520ULL, (1ULL << 40) - 16, 1ULL << 40})
    SHOW_MAP(SHOW(m.stride[0] = stride));
  for (const int box : {0, 4, 8, 256, 264}) SHOW_MAP(SHOW(m.box[0] = box));
  for (const int box : {0, 256, 257}) SHOW_MAP(SHOW(m.box[1] = box));
  for (const int box : {227, 228, 229, 256}) SHOW_MAP(m.rank = 3, m.box[0] = 256, m.box[2] = 2, SHOW(m.box[1] = box));
  for (const int step : {0, 2, 8, 9}) SHOW_MAP(SHOW(m.step[1] = step));
  for (const int step : {0, 2, 9}) SHOW_MAP(SHOW(m.step[0] = step));
  for (const int swizzle : {1, 2, 3, 4, 7}) SHOW_MAP(SHOW(m.swizzle = CUtensorMapSwizzle(swizzle)));
  for (const int type : {12, 13, 16}) SHOW_MAP(SHOW(m.type = CUtensorMapDataType(type)));
  SHOW_MAP(m.swizzle = CU_TENSOR_MAP_SWIZZLE_128B, m.box[0] = 8);
  SHOW_MAP(m.swizzle = CU_TENSOR_MAP_SWIZZLE_128B, m.address += 16);
  SHOW_MAP(m.address = nullptr);
  SHOW_MAP(m.address = host + 16 - reinterpret_cast<size_t>(host) % 16);
  SHOW_MAP(m.promotion = CUtensorMapL2promotion(4));
  SHOW_MAP(m.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  SHOW_MAP(m.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, m.type = CU_TENSOR_MAP_DATA_TYPE_UINT16);
  SHOW_MAP(m.interleave = CU_TENSOR_MAP_INTERLEAVE_16B);
}

inline void libraries() {
  const char* ptx = R"(
    .version 8.0
    .target sm_90
    .address_size 64
    .visible .global .u32 total = 5;
    .visible .entry add(.param .u32 amount) {
      .reg .u32 value;
      ld.param.u32 value, [amount];
      red.global.add.u32 [total], value;
    })";
  cudaLibrary_t library;
  cudaKernel_t kernel;
  int amount = 3;
  void *arguments[] = {&amount}, *total = nullptr;
  size_t bytes = 0;
  SHOW(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cudaLibraryGetKernel(&kernel, library, "absent")), SHOW(cudaLibraryGetKernel(&kernel, library, "add"));
  SHOW(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  SHOW(cudaLaunchKernel(kernel, 2, 4, arguments, 60000));
  SHOW(cudaLibraryGetGlobal(&total, &bytes, library, "absent")),
      SHOW(cudaLibraryGetGlobal(&total, &bytes, library, "total"));
  SHOW(bytes), SHOW(fetch(static_cast<int*>(total))), SHOW(cudaLibraryUnload(library));
}

inline void driver() {
  void* function = nullptr;
  cudaDriverEntryPointQueryResult status;
  const auto look_up = [&](const char* name, int version) {
    return cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault, &status);
  };
  SHOW(look_up("cuTensorMapEncodeTiled", 12000)), SHOW(status), SHOW(function != nullptr);
  SHOW(look_up("cuNoSuchCall", 12000)), SHOW(status), SHOW(function != nullptr);
  SHOW(look_up("cuTensorMapEncodeTiled", 99000));
  int value = 0;
  char name[64];
  CUdevice device;
  SHOW(cuInit(0)), SHOW(cuInit(1)), SHOW(cuDeviceGetCount(&value)), SHOW(value);
  SHOW(cuDeviceGet(&device, 1)), SHOW(cuDeviceGet(&device, 0)), SHOW(cuDeviceGetName(name, 12, device)), SHOW(name);
  SHOW(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device)), SHOW(value);
}
