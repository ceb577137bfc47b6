// Allocations, and what a pointer points to.

#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/libcuda/call.hpp"

using namespace bankshot;
using namespace bankshot::runtime;

namespace {

template <typename Pointer>
CUresult allocate(Pointer* result, size_t bytes, MemoryKind kind, std::string_view name, unsigned flags = 0) {
  return in_context([&](Context& context) {
    require(result != nullptr && (bytes != 0 || kind == MemoryKind::pinned));
    *result = reinterpret_cast<Pointer>(context.allocations.allocate(bytes, kind, name, flags));
  });
}

// The program's own memory has no allocation, and gets zeros.
void describe(Context& context, const std::optional<machine::Allocation>& allocation, CUdeviceptr address,
              CUpointer_attribute attribute, void* answer) {
  const auto give = [&](auto value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    std::memcpy(&pointee(static_cast<std::byte*>(answer)), bytes.data(), bytes.size());
  };
  const bool known = allocation.has_value();
  const bool managed = known && context.allocations.is_managed(*allocation);
  const bool shared = known && context.allocations.is_shared_with_host(*allocation);
  const Region region = known ? allocation->region : Region{};
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return give(known ? CurrentContexts::get().primary() : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(!known ? 0 : shared && !managed ? +CU_MEMORYTYPE_HOST : +CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return give(shared || !known ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(managed);
    case CU_POINTER_ATTRIBUTE_MAPPED: return give(known);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(known ? 0 : static_cast<int>(CU_DEVICE_INVALID));
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(region.begin);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(region.bytes);
    default: throw Failure{CUDA_ERROR_NOT_SUPPORTED};
  }
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* result, size_t bytes) {
  return allocate(result, bytes, MemoryKind::device, "cuMemAlloc");
}

CUresult cuMemAllocManaged(CUdeviceptr* result, size_t bytes, unsigned flags) {
  if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST) return CUDA_ERROR_INVALID_VALUE;
  return allocate(result, bytes, MemoryKind::managed, "cuMemAllocManaged");
}

CUresult cuMemAllocHost(void** result, size_t bytes) {
  return allocate(result, bytes, MemoryKind::pinned, "cuMemAllocHost");
}

CUresult cuMemHostAlloc(void** result, size_t bytes, unsigned flags) {
  return allocate(result, bytes, MemoryKind::pinned, "cuMemHostAlloc", flags & CU_MEMHOSTALLOC_WRITECOMBINED);
}

CUresult cuMemAllocPitch(CUdeviceptr* result, size_t* pitch, size_t width, size_t height, unsigned /*element_bytes*/) {
  return in_context([&](Context& context) {
    require(result != nullptr && pitch != nullptr);
    const Rows rows = context.allocations.allocate_rows({width, height, 1}, "cuMemAllocPitch");
    *result = address_of(rows.data);
    *pitch = rows.pitch;
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* result, size_t bytes, CUmemoryPool pool, CUstream stream) {
  return in_stream(stream, [&](Context& context) {
    require(result != nullptr);
    *result = address_of(context.allocations.allocate_in(stream, pool, bytes, "cuMemAllocAsync"));
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* result, size_t bytes, CUstream stream) {
  CUmemoryPool pool = nullptr;
  cuDeviceGetMemPool(&pool, 0);
  return cuMemAllocFromPoolAsync(result, bytes, pool, stream);
}

CUresult cuMemFree(CUdeviceptr address) {
  return attempt_unless_faulted([&](Context& context) { context.allocations.free_device(pointer_to(address)); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return in_stream(stream, [&](Context& context) { context.allocations.free_in(stream, pointer_to(address)); });
}

CUresult cuMemFreeHost(void* pointer) {
  return attempt_unless_faulted([&](Context& context) {
    if (pointer != nullptr) context.allocations.free_host(pointer, MemoryKind::pinned);
  });
}

CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return in_context(
      [&](Context& context) { context.allocations.register_host(pointer, bytes, flags, "cuMemHostRegister"); });
}

CUresult cuMemHostUnregister(void* pointer) {
  return attempt_unless_faulted(
      [&](Context& context) { context.allocations.free_host(pointer, MemoryKind::registered); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* result, void* pointer, unsigned flags) {
  return in_context([&](Context& context) {
    const auto allocation = context.device.memory().find(address_of(pointer));
    require(flags == 0 && allocation && context.allocations.is_shared_with_host(*allocation));
    pointee(result) = address_of(pointer);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return in_context(
      [&](Context& context) { pointee(flags) = context.allocations.host_flags(pointer) | CU_MEMHOSTALLOC_DEVICEMAP; });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return in_context([&](Context& context) {
    const machine::GlobalMemory& memory = context.device.memory();
    if (free != nullptr) *free = memory.capacity() - memory.used();
    if (total != nullptr) *total = memory.capacity();
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return in_context([&](Context& context) {
    const Region region = context.device.memory().region_at(address);
    require(region.bytes != 0, CUDA_ERROR_NOT_FOUND);
    if (base != nullptr) *base = region.begin;
    if (bytes != nullptr) *bytes = region.bytes;
  });
}

CUresult cuPointerGetAttribute(void* answer, CUpointer_attribute attribute, CUdeviceptr address) {
  return attempt([&](Context& context) {
    const auto allocation = context.device.memory().find(address);
    require(allocation.has_value());
    require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || context.allocations.is_shared_with_host(*allocation));
    describe(context, allocation, address, attribute, answer);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** answers, CUdeviceptr address) {
  return attempt([&](Context& context) {
    require(attributes != nullptr && answers != nullptr);
    const auto allocation = context.device.memory().find(address);
    for (unsigned index = 0; index < count; ++index)
      describe(context, allocation, address, attributes[index], answers[index]);
  });
}
