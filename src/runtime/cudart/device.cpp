// Errors, versions, and the one device.

#include <cstdio>
#include <utility>

#include "runtime/cudart/arrays.hpp"
#include "runtime/cudart/call.hpp"
#include "runtime/error_texts.hpp"
#include "runtime/properties.hpp"

using namespace bankshot::runtime;

namespace {

constexpr const char* unknown_error = "unrecognized error code";

cudaError_t get_properties(cudaDeviceProp* properties, int device, bool cuda12) {
  return query([&](Context& context) {
    require(properties != nullptr);
    require_device(device);
    fill_properties(context.device.profile(), *properties, cuda12);
  });
}

void note_read(cudaError_t error) { note_error_read(code_of(error)); }

template <typename T>
cudaError_t answer(T* result, T value) {
  if (result == nullptr) return last_error() = cudaErrorInvalidValue;
  *result = value;
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetLastError() {
  note_read(last_error());
  return std::exchange(last_error(), cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
  note_read(last_error());
  return last_error();
}

const char* cudaGetErrorName(cudaError_t error) {
  note_read(error);
  const ErrorText* text = find_text(runtime_error_texts(), error);
  return text != nullptr ? text->name : unknown_error;
}

const char* cudaGetErrorString(cudaError_t error) {
  note_read(error);
  const ErrorText* text = find_text(runtime_error_texts(), error);
  return text != nullptr ? text->description : unknown_error;
}

cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }

cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

BANKSHOT_FOR_CUDA12(cudaRuntimeGetVersion);
BANKSHOT_EXPORT cudaError_t cudaRuntimeGetVersion_cuda12(int* version) { return answer(version, 12090); }

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }

cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return answer(device, 0); }

cudaError_t cudaSetDevice(int device) {
  return query([&](Context&) {
    require_device(device);
    CurrentContexts::get().bind_primary();
    CurrentContexts::get().set(CurrentContexts::get().primary());
  });
}

cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
  return query([&](Context&) { require_device(device); });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return query([&](Context&) {
    for (int i = 0; i < count; ++i) require_device(devices[i]);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return get_properties(properties, device, false);
}

// The name that CUDA 12's headers give it.
BANKSHOT_EXPORT cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int device) {
  return get_properties(properties, device, true);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query([&](Context& context) {
    require_device(device);
    pointee(value) = device_attribute(context.device.profile(), attribute);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return query([&](Context& context) {
    require_device(device);
    require(text != nullptr && size > 0);
    std::snprintf(text, size, "0000:00:%02X.0", device_attribute(context.device.profile(), cudaDevAttrPciDeviceId));
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Context& context) {
    const unsigned schedule = flags & cudaDeviceScheduleMask;
    require((flags & ~cudaDeviceMask) == 0 && (schedule & (schedule - 1)) == 0);
    context.settings.flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&](Context& context) { pointee(flags) = context.settings.flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Context& context) {
    context.streams.forbid_capture();
    context.synchronize();
  });
}

cudaError_t cudaDeviceReset() {
  return query([](Context& context) {
    context.reset();
    for (const auto& [handle, texture] : textures()) context.device.destroy_texture(handle);
    arrays().clear();
    textures().clear();
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&](Context& context) { pointee(value) = context.limit(static_cast<CUlimit>(limit)); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&](Context& context) { context.set_limit(static_cast<CUlimit>(limit), value); });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([&](Context& context) { pointee(preference) = static_cast<cudaFuncCache>(context.settings.cache); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([&](Context& context) {
    require(preference <= cudaFuncCachePreferEqual);
    context.settings.cache = static_cast<CUfunc_cache>(preference);
  });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return answer(banks, cudaSharedMemBankSizeFourByte);
}

// Banks have been four bytes wide on every GPU since Maxwell, whatever is asked for.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*banks*/) { return cudaSuccess; }

cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }

BANKSHOT_EXPORT cudaError_t cudaProfilerStart() { return cudaSuccess; }

BANKSHOT_EXPORT cudaError_t cudaProfilerStop() { return cudaSuccess; }

cudaError_t cudaDeviceCanAccessPeer(int* possible, int device, int peer) {
  return query([&](Context&) {
    require_device(device);
    require_device(peer);
    pointee(possible) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return last_error() = peer == 0 ? cudaErrorPeerAccessUnsupported : cudaErrorInvalidDevice;
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return last_error() = peer == 0 ? cudaErrorPeerAccessNotEnabled : cudaErrorInvalidDevice;
}
