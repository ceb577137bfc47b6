// The part of the driver API that programs use beside the runtime, and what becomes of every call that is not
// supported.

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

#include "model/error.hpp"
#include "model/text.hpp"
#include "runtime/call_site.hpp"
#include "runtime/context.hpp"
#include "runtime/error_texts.hpp"
#include "runtime/properties.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

// The stand-in's own function of that name, in the version that has a _v2 if there is one.
void* entry_point(const char* name) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(entry_point), &own);
  void* library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* newer = dlsym(library, format("{}_v2", name).c_str());
  return newer != nullptr ? newer : dlsym(library, name);
}

std::string refusal_of(std::string_view name) {
  if (const auto [function, library] = vendor_call(); !library.empty())
    return format("{} is in {}, which Bankshot cannot run: of NVIDIA's libraries it has only cuBLAS's GEMM",
                  function.empty() ? "a function that the program calls" : format("`{}`", function), library);
  if (name == "cuGetExportTable")
    return "code linked with the static CUDA runtime cannot be run; link it with -cudart shared";
  if (name.starts_with("cuda") || name.starts_with("__cuda")) return format("`{}` is not supported", name);
  if (name.starts_with("cu") && name.size() > 2 && std::isupper(name[2]) != 0)
    return format("`{}` is not supported: Bankshot runs programs that use the runtime API, not the driver's", name);
  return format("`{}` is not supported: of NVIDIA's libraries Bankshot has only cuBLAS's GEMM", name);
}

}  // namespace

// Every function that has no implementation leads here.
BANKSHOT_EXPORT __attribute__((noreturn)) void bankshot_refuse_call(const char* name) {
  const std::scoped_lock lock(Context::mutex());
  refuse(refusal_of(name));
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* status) {
  return query([&](Context&) {
    require(version / 1000 <= CUDA_VERSION / 1000);
    pointee(function) = entry_point(&pointee(name));
    if (status != nullptr)
      *status = *function != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDA_VERSION, flags, status);
}

CUresult cuGetProcAddress(const char* name, void** function, int /*version*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* status) {
  return driver_call([&](Context&) {
    pointee(function) = entry_point(&pointee(name));
    if (status != nullptr)
      *status = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  const ErrorText* text = find_text(driver_error_texts(), error);
  *name = text != nullptr ? text->name : nullptr;
  return text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** description) {
  const CUresult result = cuGetErrorName(error, description);
  if (const ErrorText* text = find_text(runtime_error_texts(), error); text != nullptr && result == CUDA_SUCCESS)
    *description = text->description;
  return result;
}

CUresult cuInit(unsigned flags) {
  return driver_call([&](Context&) { require(flags == 0); });
}

CUresult cuDriverGetVersion(int* version) {
  return driver_call([&](Context&) { pointee(version) = CUDA_VERSION; });
}

CUresult cuDeviceGetCount(int* count) {
  return driver_call([&](Context&) { pointee(count) = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call([&](Context&) {
    require_device(ordinal);
    pointee(device) = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return driver_call([&](Context& context) {
    require_device(device);
    require(name != nullptr && size > 0);
    name[context.device.profile().product.copy(name, size - 1)] = '\0';
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return driver_call([&](Context& context) {
    require_device(device);
    pointee(bytes) = context.device.profile().memory_bytes;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return driver_call([&](Context& context) {
    require_device(device);
    pointee(value) = device_attribute(context.device.profile(), static_cast<cudaDeviceAttr>(attribute));
  });
}
