#pragma once

#include "show.cuh"

inline constexpr const char* adding_ptx = R"(
  .version 8.0
  .target sm_90
  .address_size 64
  .visible .global .u32 total = 5;
  .visible .entry add(.param .u8 unused, .param .u32 amount) {
    .reg .u32 value;
    ld.param.u32 value, [amount];
    red.global.add.u32 [total], value;
  })";

inline unsigned word_at(CUdeviceptr address) {
  unsigned value = 0;
  cuMemcpyDtoH(&value, address, sizeof value);
  return value;
}

inline void driver_modules() {
  CUmodule module;
  CUlibrary library;
  CUkernel kernel;
  CUfunction function;
  CUdeviceptr total = 0;
  size_t bytes = 0;
  int amount = 3, value = 0, block = 0;
  void* arguments[] = {&amount, &amount};
  cudaFree(nullptr);
  SHOW(cuModuleLoad(&module, "absent")), SHOW(cuModuleLoadData(&module, adding_ptx));
  SHOW(cuModuleGetFunction(&function, module, "absent")), SHOW(cuModuleGetFunction(&function, module, "add"));
  SHOW(cuModuleGetGlobal(&total, &bytes, module, "absent")), SHOW(cuModuleGetGlobal(&total, &bytes, module, "total"));
  SHOW(cuLaunchKernel(function, 2, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr)), SHOW(word_at(total));
  int packed[] = {0, 100};
  bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra)), SHOW(word_at(total));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 2000, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 60000, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
  SHOW(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 1));
  for (const int id : {0, 1, 3, 5, 6, 7, 8, 9, 10, 11, 14, 15})
    SHOW(cuFuncGetAttribute(&value, CUfunction_attribute(id), function)), SHOW(value);
  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, function, 256, 0)), SHOW(value);
  SHOW(cuOccupancyMaxPotentialBlockSize(&value, &block, function, nullptr, 0, 0)), SHOW(value), SHOW(block);
  SHOW(cuModuleUnload(module));

  SHOW(cuLibraryLoadData(&library, adding_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuLibraryGetKernel(&kernel, library, "add")), SHOW(cuKernelGetFunction(&function, kernel));
  const CUlaunchConfig config{1, 1, 1, 2, 1, 1};
  SHOW(cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(kernel), arguments, nullptr));
  SHOW(cuLibraryGetGlobal(&total, &bytes, library, "total")), SHOW(word_at(total)), SHOW(cuLibraryUnload(library));
}

inline void driver_memory() {
  CUdeviceptr data = 0, base = 0, managed = 0;
  size_t bytes = 0;
  unsigned host[4] = {1, 2, 3, 4}, value = 0;
  void* pinned = nullptr;
  cudaFree(nullptr);
  SHOW(cuMemAlloc(&data, 0)), SHOW(cuMemAlloc(&data, 1ULL << 50)), SHOW(cuMemAlloc(&data, 64));
  SHOW(cuMemcpyHtoD(data, host, 16)), SHOW(cuMemcpyDtoD(data + 16, data + 4, 4)), SHOW(word_at(data + 16));
  SHOW(cuMemsetD16(data, 0x102, 2)), SHOW(word_at(data)), SHOW(cuMemsetD32(data + 1, 0, 1));
  SHOW(cuMemsetD32(data, 0, 17)), SHOW(cuMemcpyDtoH(host, data + 60, 8)), SHOW(cuMemcpyDtoH(host, 0, 4));
  SHOW(cuMemGetAddressRange(&base, &bytes, data + 5)), SHOW(base == data), SHOW(bytes);
  SHOW(cuMemAllocHost(&pinned, 16)), SHOW(cuMemAllocManaged(&managed, 16, CU_MEM_ATTACH_GLOBAL));
  const auto plain = reinterpret_cast<CUdeviceptr>(host);
  for (const CUdeviceptr address : {data, managed, reinterpret_cast<CUdeviceptr>(pinned), plain}) {
    value = 0;
    SHOW(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)), SHOW(value);
    SHOW(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address)), SHOW(base == address);
    SHOW(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_HOST_POINTER, address));
    CUpointer_attribute ids[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = 9, is_managed = 0, device = 9;
    void* answers[] = {&type, &is_managed, &device};
    SHOW(cuPointerGetAttributes(3, ids, answers, address)), SHOW(type), SHOW(is_managed), SHOW(device);
  }
  SHOW(cuMemFree(data + 4)), SHOW(cuMemFree(data)), SHOW(cuMemFree(0)), SHOW(cuMemFreeHost(pinned));

  void *old_version = nullptr, *new_version = nullptr;
  CUdriverProcAddressQueryResult status;
  SHOW(cuGetProcAddress("cuCtxGetDevice", &old_version, 12000, 0, &status));
  SHOW(cuGetProcAddress("cuCtxGetDevice", &new_version, 13000, 0, &status)), SHOW(old_version != new_version);
  SHOW(cuGetProcAddress("cuLaunchKernelEx", &old_version, 11000, 0, &status)), SHOW(status);
  SHOW(cuGetProcAddress("cuNoSuchCall", &old_version, 13000, 0, &status)), SHOW(status);
}
