#include "runtime/allocations.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace bankshot::runtime {

using machine::MemoryKind;

void MemoryPool::add_use(std::int64_t bytes) {
  // Nothing is kept for reuse, so what is reserved is what is used.
  const std::uint64_t used = attributes[cudaMemPoolAttrUsedMemCurrent] += bytes;
  attributes[cudaMemPoolAttrReservedMemCurrent] = used;
  for (const cudaMemPoolAttr high : {cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReservedMemHigh})
    attributes[high] = std::max(attributes[high], used);
}

std::string Allocations::next_name(std::string_view call) { return format("{} #{}", call, ++calls_[call]); }

void* Allocations::allocate(std::size_t bytes, MemoryKind kind, std::string_view call, unsigned flags) {
  if (bytes == 0) return nullptr;
  require(bytes <= memory_.capacity(), cudaErrorMemoryAllocation);
  void* address = memory_.allocate(bytes, kind, next_name(call));
  require(address != nullptr, cudaErrorMemoryAllocation);
  entries_.emplace(address, Entry{kind, bytes, flags});
  return address;
}

void* Allocations::allocate_from(cudaMemPool_t pool, std::size_t bytes) {
  MemoryPool& source = pools[pool];
  void* address = allocate(bytes, MemoryKind::device, "cudaMallocAsync");
  if (address != nullptr) entries_.at(address).pool = pool;
  source.add_use(bytes);
  return address;
}

cudaPitchedPtr Allocations::allocate_rows(std::size_t width, std::size_t height, std::size_t depth,
                                          std::string_view call) {
  constexpr std::size_t alignment = machine::GlobalMemory::alignment;
  const std::size_t pitch = (width + alignment - 1) / alignment * alignment;
  require(1.0 * width * height * depth <= memory_.capacity(), cudaErrorMemoryAllocation);
  return {allocate(pitch * height * depth, MemoryKind::device, call), pitch, width, height};
}

void Allocations::register_host(void* address, std::size_t bytes, unsigned flags) {
  require(address != nullptr && bytes != 0);
  const auto existing = memory_.find(address_of(address));
  require(!existing || existing->kind == MemoryKind::registered);
  require(memory_.adopt(address, bytes, MemoryKind::registered, next_name("cudaHostRegister")),
          cudaErrorHostMemoryAlreadyRegistered);
  entries_.emplace(address, Entry{MemoryKind::registered, bytes, flags});
}

GraphAllocation Allocations::allocate_for_graph(const cudaMemAllocNodeParams& parameters) {
  require(parameters.bytesize != 0);
  void* address = allocate(parameters.bytesize, MemoryKind::device, "graph allocation");
  entries_.erase(address);
  const auto bytes = static_cast<std::int64_t>(parameters.bytesize);
  graph_pool.add_use(bytes);
  const auto give_back = [this, bytes](void* start) {
    graph_pool.add_use(-bytes);
    memory_.release(start);
  };
  GraphAllocation allocation{{address, give_back}, parameters};
  allocation.parameters.dptr = address;
  return allocation;
}

void Allocations::release(void* address) {
  const Entry entry = entries_.extract(address).mapped();
  if (pools.contains(entry.pool)) pools[entry.pool].add_use(-static_cast<std::int64_t>(entry.bytes));
  memory_.release(address);
}

void Allocations::free_device(void* address) {
  if (address == nullptr || held_.erase(address) == 1) return;
  const auto found = entries_.find(address);
  require(found != entries_.end());
  require(found->second.kind == MemoryKind::device || found->second.kind == MemoryKind::managed);
  release(address);
}

void Allocations::free_host(void* address, MemoryKind kind) {
  const auto found = entries_.find(address);
  const bool unknown = kind == MemoryKind::registered && !memory_.find(address_of(address));
  require(found != entries_.end() && found->second.kind == kind,
          unknown ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue);
  release(address);
}

unsigned Allocations::host_flags(const void* address) const {
  const auto allocation = memory_.find(address_of(address));
  require(allocation && (allocation->kind == MemoryKind::pinned || allocation->kind == MemoryKind::registered));
  return entries_.at(reinterpret_cast<void*>(allocation->region.begin)).flags;
}

bool Allocations::any_shared_with_host() const {
  return std::ranges::any_of(entries_, [](const auto& entry) { return entry.second.kind != MemoryKind::device; });
}

void Allocations::reset() {
  for (const auto& [address, entry] : entries_) memory_.release(address);
  entries_.clear();
  held_.clear();
  arrays.clear();
  pools.clear();
  current_pool = default_pool = pools.add({});
}

}  // namespace bankshot::runtime
