// Errors, the one device, and contexts.

#include <cstdio>

#include "runtime/error_texts.hpp"
#include "runtime/libcuda/call.hpp"
#include "runtime/properties.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

CUresult on_device(CUdevice device, const auto& body) {
  return attempt([&](Context& context) {
    require_device(device);
    body(context);
  });
}

// Null stands for the thread's own.
CUresult in_given(CUcontext given, const auto& body) {
  return attempt_unless_faulted([&](Context& context) {
    CurrentContexts::get().require_valid(given != nullptr ? given : CurrentContexts::current());
    body(context);
  });
}

}  // namespace

CUresult cuGetErrorName(CUresult error, const char** name) {
  note_error_read(error);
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

// Nothing is ever logged: what goes wrong is in the report.
CUresult cuLogsRegisterCallback(CUlogsCallback /*callback*/, void* /*data*/, CUlogsCallbackHandle* handle) {
  if (handle != nullptr) *handle = reinterpret_cast<CUlogsCallbackHandle>(handle);
  return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle /*handle*/) { return CUDA_SUCCESS; }

BANKSHOT_EXPORT CUresult cuProfilerStart() { return CUDA_SUCCESS; }

BANKSHOT_EXPORT CUresult cuProfilerStop() { return CUDA_SUCCESS; }

CUresult cuInit(unsigned flags) {
  return attempt([&](Context&) { require(flags == 0); });
}

CUresult cuDriverGetVersion(int* version) {
  if (version == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return attempt([&](Context&) { pointee(count) = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return on_device(ordinal, [&](Context&) { pointee(device) = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return on_device(device, [&](Context& context) {
    require(name != nullptr && size > 0);
    name[context.device.profile().product.copy(name, size - 1)] = '\0';
  });
}

CUresult cuDeviceGetUuid(CUuuid* id, CUdevice device) {
  return on_device(device, [&](Context&) { pointee(id) = {}; });
}

CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
  return on_device(device, [&](Context& context) {
    require(text != nullptr && size > 0);
    std::snprintf(text, size, "0000:00:%02X.0", device_attribute(context.device.profile(), cudaDevAttrPciDeviceId));
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return on_device(device, [&](Context& context) { pointee(bytes) = context.device.profile().memory_bytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return on_device(device, [&](Context& context) {
    pointee(value) = device_attribute(context.device.profile(), static_cast<cudaDeviceAttr>(attribute));
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return on_device(device, [&](Context& context) {
    pointee(major) = context.device.profile().compute_capability / 10;
    pointee(minor) = context.device.profile().compute_capability % 10;
  });
}

CUresult cuDeviceCanAccessPeer(int* possible, CUdevice device, CUdevice peer) {
  return on_device(device | peer, [&](Context&) { pointee(possible) = 0; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* primary, CUdevice device) {
  return on_device(device, [&](Context&) { pointee(primary) = CurrentContexts::get().retain_primary(); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return on_device(device, [](Context&) { CurrentContexts::get().release_primary(); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return on_device(device, [](Context& context) { context.reset(); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return on_device(device, [&](Context& context) { context.settings.flags = flags; });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return on_device(device, [&](Context& context) {
    pointee(flags) = context.settings.flags;
    pointee(active) = CurrentContexts::get().primary_is_active();
  });
}

BANKSHOT_EXPORT CUresult cuCtxCreate_v2(CUcontext* created, unsigned /*flags*/, CUdevice device) {
  return on_device(device, [&](Context&) {
    require(created != nullptr);
    *created = CurrentContexts::get().create();
  });
}

CUresult cuCtxCreate(CUcontext* created, CUctxCreateParams* /*parameters*/, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(created, flags, device);
}

BANKSHOT_EXPORT CUresult cuCtxCreate_v3(CUcontext* created, void* /*affinity*/, int /*count*/, unsigned flags,
                                        CUdevice device) {
  return cuCtxCreate_v2(created, flags, device);
}

CUresult cuCtxDestroy(CUcontext destroyed) {
  return attempt([&](Context& context) {
    CurrentContexts::get().destroy(destroyed);
    context.queue.wait_for_all();
    context.allocations.overlook_leaks();
  });
}

CUresult cuCtxGetCurrent(CUcontext* current) {
  return attempt([&](Context&) { pointee(current) = CurrentContexts::current(); });
}

CUresult cuCtxSetCurrent(CUcontext current) {
  return attempt([&](Context&) { CurrentContexts::get().set(current); });
}

CUresult cuCtxPushCurrent(CUcontext current) {
  return attempt([&](Context&) { CurrentContexts::get().push(current); });
}

CUresult cuCtxPopCurrent(CUcontext* popped) {
  return attempt([&](Context&) {
    CUcontext top = CurrentContexts::pop();
    if (popped != nullptr) *popped = top;
  });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext given) {
  return attempt([&](Context&) {
    CurrentContexts::get().require_valid(given != nullptr ? given : CurrentContexts::current());
    pointee(device) = 0;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxSynchronize_v2(CUcontext given) {
  return in_given(given, [](Context& context) {
    context.streams.forbid_capture();
    context.synchronize();
  });
}

CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUresult cuCtxGetId(CUcontext given, unsigned long long* id) {
  return in_given(given,
                  [&](Context&) { pointee(id) = address_of(given != nullptr ? given : CurrentContexts::current()); });
}

CUresult cuCtxGetApiVersion(CUcontext given, unsigned* version) {
  return in_given(given, [&](Context&) { pointee(version) = 3020; });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return in_context([&](Context& context) { pointee(flags) = context.settings.flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return in_context([&](Context& context) { context.settings.flags = flags; });
}

// Banks have had 4 bytes since Maxwell, whatever is asked for.
CUresult cuCtxGetSharedMemConfig(CUsharedconfig* banks) {
  return in_context([&](Context&) { pointee(banks) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE; });
}

CUresult cuCtxSetSharedMemConfig(CUsharedconfig /*banks*/) {
  return in_context([](Context&) {});
}

CUresult cuCtxResetPersistingL2Cache() {
  return in_context([](Context&) {});
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return in_context([&](Context& context) { pointee(value) = context.limit(limit); });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return in_context([&](Context& context) { context.set_limit(limit, value); });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* preference) {
  return in_context([&](Context& context) { pointee(preference) = context.settings.cache; });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
  return in_context([&](Context& context) {
    require(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
    context.settings.cache = preference;
  });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Context&) {
    if (least != nullptr) *least = Streams::least_priority;
    if (greatest != nullptr) *greatest = Streams::greatest_priority;
  });
}
