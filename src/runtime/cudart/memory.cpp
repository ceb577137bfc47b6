// Device, pinned, managed, pitched and stream-ordered memory.

#include <algorithm>
#include <optional>
#include <string_view>

#include "model/python_interpreter.hpp"
#include "runtime/cudart/call.hpp"
#include "runtime/python_hook.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

MemoryKind kind_of_pool(const cudaMemLocation& location, cudaMemAllocationType type) {
  if (type == cudaMemAllocationTypeManaged) return MemoryKind::managed;
  return location.type > cudaMemLocationTypeDevice ? MemoryKind::pinned : MemoryKind::device;
}

cudaError_t allocate(void** result, size_t bytes, MemoryKind kind, std::string_view name, unsigned flags = 0) {
  return call([&](Context& context) {
    pointee(result) = nullptr;
    *result = context.allocations.allocate(bytes, kind, name, flags);
    peak_memory = std::max(peak_memory, context.device.memory().used());
  });
}

void allocate_in_stream(Context& context, void** result, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  pointee(result) = nullptr;
  *result = context.allocations.allocate_in(stream, pool, bytes, "cudaMallocAsync");
}

cudaMemoryType type_of(Context& context, const void* pointer) {
  const auto allocation = context.device.memory().find(address_of(pointer));
  if (!allocation) return cudaMemoryTypeUnregistered;
  if (allocation->kind == MemoryKind::pinned || allocation->kind == MemoryKind::registered) return cudaMemoryTypeHost;
  return context.allocations.is_managed(*allocation) ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
}

// Where managed memory resides makes no difference here, so advice about it is only checked.
// In a stream it still has its place, which orders what comes before and after it.
cudaError_t advise(const void* pointer, size_t bytes, cudaMemLocation location,
                   std::optional<cudaStream_t> stream = {}) {
  return call([&](Context& context) {
    require(bytes != 0 && type_of(context, pointer) == cudaMemoryTypeManaged);
    require(context.device.memory().region_at(address_of(pointer)).holds(address_of(pointer), bytes));
    if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
    if (stream && context.streams.capture_for(*stream) == nullptr) context.submit(*stream, {});
  });
}

cudaMemLocation location_of(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

// The switches are ints, the sizes 64-bit.
bool is_switch(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

std::uint64_t& attribute_of(Context& context, cudaMemPool_t pool, cudaMemPoolAttr attribute, const void* value) {
  require(attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolAttrUsedMemHigh);
  require(value != nullptr);
  return context.allocations.pools[pool].attributes[attribute];
}

}  // namespace

cudaError_t cudaMalloc(void** result, size_t bytes) {
  return allocate(result, bytes, MemoryKind::device, "cudaMalloc");
}

cudaError_t cudaMallocHost(void** result, size_t bytes) {
  return allocate(result, bytes, MemoryKind::pinned, "cudaMallocHost");
}

cudaError_t cudaHostAlloc(void** result, size_t bytes, unsigned flags) {
  if ((flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) != 0)
    return last_error() = cudaErrorInvalidValue;
  return allocate(result, bytes, MemoryKind::pinned, "cudaHostAlloc", flags & cudaHostAllocWriteCombined);
}

cudaError_t cudaMallocManaged(void** result, size_t bytes, unsigned flags) {
  if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) return last_error() = cudaErrorInvalidValue;
  return allocate(result, bytes, MemoryKind::managed, "cudaMallocManaged");
}

cudaError_t cudaMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
  return call([&](Context& context) {
    require(result != nullptr && pitch != nullptr);
    const Rows rows = context.allocations.allocate_rows({width, height, 1}, "cudaMallocPitch");
    *result = rows.data;
    *pitch = rows.pitch;
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* result, cudaExtent extent) {
  return call([&](Context& context) {
    require(result != nullptr);
    const Rows rows = context.allocations.allocate_rows({extent.width, extent.height, extent.depth}, "cudaMalloc3D");
    *result = {rows.data, rows.pitch, extent.width, extent.height};
  });
}

cudaError_t cudaFree(void* pointer) {
  // A framework would have freed to its cache, had that not been turned off, and aborts if its destructors fail. So in
  // a capture the memory stays, as the graph may use it.
  const cudaError_t error = call([&](Context& context) {
    if (!python::is_this_process() || context.streams.own_capture() == nullptr)
      context.allocations.free_device(pointer);
  });
  const Context* context = Context::existing();
  return python::is_this_process() && context != nullptr && context->faulted() ? cudaSuccess : error;
}

cudaError_t cudaFreeHost(void* pointer) {
  return call([&](Context& context) {
    if (pointer != nullptr) context.allocations.free_host(pointer, MemoryKind::pinned);
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return call([&](Context& context) { context.allocations.register_host(pointer, bytes, flags, "cudaHostRegister"); });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([&](Context& context) { context.allocations.free_host(pointer, MemoryKind::registered); });
}

cudaError_t cudaHostGetDevicePointer(void** result, void* pointer, unsigned flags) {
  return call([&](Context& context) {
    const cudaMemoryType type = type_of(context, pointer);
    require(flags == 0 && (type == cudaMemoryTypeHost || type == cudaMemoryTypeManaged));
    pointee(result) = pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return call(
      [&](Context& context) { pointee(flags) = context.allocations.host_flags(pointer) | cudaHostAllocMapped; });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* result, const void* pointer) {
  return call_unbound([&](Context& context) {
    // Field by field: in CUDA 12 the structure ends after these.
    const cudaMemoryType type = pointee(result).type = type_of(context, pointer);
    result->device = type == cudaMemoryTypeUnregistered ? cudaInvalidDeviceId : 0;
    result->devicePointer = type == cudaMemoryTypeUnregistered ? nullptr : const_cast<void*>(pointer);
    result->hostPointer = type == cudaMemoryTypeDevice ? nullptr : const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([&](Context& context) {
    const machine::GlobalMemory& memory = context.device.memory();
    if (free != nullptr) *free = memory.capacity() - memory.used();
    if (total != nullptr) *total = memory.capacity();
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location, unsigned /*flags*/,
                                 cudaStream_t stream) {
  return advise(pointer, bytes, location, stream);
}

BANKSHOT_FOR_CUDA12_WITH_PTSZ(cudaMemPrefetchAsync);
BANKSHOT_EXPORT cudaError_t cudaMemPrefetchAsync_cuda12(const void* pointer, size_t bytes, int device,
                                                        cudaStream_t stream) {
  return advise(pointer, bytes, location_of(device), stream);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  const bool located = advice >= cudaMemAdviseSetAccessedBy || advice == cudaMemAdviseSetPreferredLocation;
  return advise(pointer, bytes, located ? location : cudaMemLocation{});
}

BANKSHOT_FOR_CUDA12(cudaMemAdvise);
BANKSHOT_EXPORT cudaError_t cudaMemAdvise_cuda12(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                                 int device) {
  return cudaMemAdvise(pointer, bytes, advice, location_of(device));
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t /*bytes*/, unsigned /*flags*/) {
  return advise(pointer, 1, {}, stream);
}

cudaError_t cudaMallocAsync(void** result, size_t bytes, cudaStream_t stream) {
  return call_unbound(
      [&](Context& context) { allocate_in_stream(context, result, bytes, context.allocations.current_pool, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** result, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return call_unbound([&](Context& context) { allocate_in_stream(context, result, bytes, pool, stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call_unbound([&](Context& context) { context.allocations.free_in(stream, pointer); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([&](Context& context) {
    require_device(device);
    pointee(pool) = context.allocations.default_pool;
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return call([&](Context& context) {
    require_device(device);
    pointee(pool) = context.allocations.current_pool;
  });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return call([&](Context& context) {
    const MemoryKind kind = kind_of_pool(pointee(location), type);
    pointee(pool) = kind == MemoryKind::managed  ? context.allocations.managed_pool
                    : kind == MemoryKind::pinned ? context.allocations.pinned_pool
                                                 : context.allocations.default_pool;
  });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  const bool of_device = location != nullptr && kind_of_pool(*location, type) == MemoryKind::device;
  return of_device ? cudaDeviceGetMemPool(pool, location->id) : cudaMemGetDefaultMemPool(pool, location, type);
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return call([&](Context& context) {
    require_device(device);
    require(context.allocations.pools.contains(pool));
    context.allocations.current_pool = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([&](Context& context) {
    require(pool != nullptr && properties != nullptr);
    context.streams.forbid_strict_capture();
    *pool = context.allocations.pools.add({.kind = kind_of_pool(properties->location, properties->allocType)});
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([&](Context& context) {
    Allocations& allocations = context.allocations;
    require(pool != allocations.default_pool && pool != allocations.pinned_pool && pool != allocations.managed_pool);
    allocations.pools.remove(pool);
    if (allocations.current_pool == pool) allocations.current_pool = allocations.default_pool;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes_to_keep*/) {
  return call([&](Context& context) {
    require(context.allocations.pools.contains(pool));
    context.streams.forbid_strict_capture();
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* /*access*/, size_t /*count*/) {
  return call([&](Context& context) { require(context.allocations.pools.contains(pool)); });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return call([&](Context& context) {
    require(context.allocations.pools.contains(pool));
    const bool is_device = pointee(location).type == cudaMemLocationTypeDevice;
    pointee(flags) = is_device ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&](Context& context) {
    const std::uint64_t stored = attribute_of(context, pool, attribute, value);
    if (is_switch(attribute))
      *static_cast<int*>(value) = static_cast<int>(stored);
    else
      *static_cast<std::uint64_t*>(value) = stored;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&](Context& context) {
    require(attribute != cudaMemPoolAttrReservedMemCurrent && attribute != cudaMemPoolAttrUsedMemCurrent);
    context.streams.forbid_strict_capture();
    std::uint64_t& stored = attribute_of(context, pool, attribute, value);
    stored = is_switch(attribute) ? *static_cast<int*>(value) : *static_cast<std::uint64_t*>(value);
  });
}
