// Errors, versions, and the one device.

#include <cstdio>

#include "runtime/context.hpp"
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

template <typename T>
cudaError_t answer(T* result, T value) {
  if (result == nullptr) return last_error() = cudaErrorInvalidValue;
  *result = value;
  return cudaSuccess;
}

std::size_t& limit_of(Context& context, cudaLimit limit) {
  switch (limit) {
    case cudaLimitStackSize: return context.device.limits().stack_bytes;
    case cudaLimitPrintfFifoSize: return context.device.limits().printf_bytes;
    case cudaLimitMallocHeapSize: return context.device.limits().heap_bytes;
    case cudaLimitDevRuntimePendingLaunchCount: return context.preferences.pending_launches;
    case cudaLimitMaxL2FetchGranularity: return context.preferences.l2_fetch_bytes;
    case cudaLimitPersistingL2CacheSize: return context.preferences.persisting_l2_bytes;
    case cudaLimitDevRuntimeSyncDepth: throw Failure{cudaErrorUnsupportedLimit};
  }
  throw Failure{cudaErrorInvalidValue};
}

}  // namespace

cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return last_error(); }

const char* cudaGetErrorName(cudaError_t error) {
  const ErrorText* text = find_text(runtime_error_texts(), error);
  return text != nullptr ? text->name : unknown_error;
}

const char* cudaGetErrorString(cudaError_t error) {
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
  return query([&](Context&) { require_device(device); });
}

cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) { return cudaSetDevice(device); }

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
    context.preferences.device_flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&](Context& context) { pointee(flags) = context.preferences.device_flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Context& context) {
    context.streams.forbid_capture();
    context.synchronize();
  });
}

cudaError_t cudaDeviceReset() {
  return query([](Context& context) { context.reset(); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&](Context& context) { pointee(value) = limit_of(context, limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  constexpr std::size_t max_stack_bytes = 512 << 10;
  return call([&](Context& context) {
    require(limit != cudaLimitStackSize || value <= max_stack_bytes);
    limit_of(context, limit) = value;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([&](Context& context) { pointee(preference) = context.preferences.cache; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([&](Context& context) { context.preferences.cache = preference; });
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
