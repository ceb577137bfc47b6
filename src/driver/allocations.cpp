#include "driver/allocations.hpp"

#include <algorithm>
#include <utility>

#include "driver/context.hpp"
#include "driver/describe.hpp"
#include "machine/aligned_buffer.hpp"
#include "model/text.hpp"

namespace bankshot::driver {

void MemoryPool::add_use(std::int64_t bytes) {
  // Nothing is kept for reuse, so what is reserved is what is used.
  const std::uint64_t used = attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += bytes;
  attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = used;
  for (const auto high : {CU_MEMPOOL_ATTR_USED_MEM_HIGH, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH})
    attributes[high] = std::max(attributes[high], used);
}

Allocations::Allocations(Context& context) : context_(context), memory_(context.device.memory()) {}

std::string Allocations::next_name(std::string_view call) { return format("{} #{}", call, ++calls_[call]); }

void Allocations::release(void* address) {
  context_.checks.on_release(memory_.region_at(address_of(address)));
  memory_.release(address);
}

std::shared_ptr<void> Allocations::take_memory(std::size_t bytes, MemoryKind kind, std::string_view call,
                                               std::function<void()> on_release) {
  require(bytes <= memory_.capacity(), CUDA_ERROR_OUT_OF_MEMORY);
  void* address = memory_.allocate(bytes, kind, next_name(call), HostStack::here());
  require(address != nullptr, CUDA_ERROR_OUT_OF_MEMORY);
  context_.checks.on_allocate({address_of(address), bytes}, kind);
  return {address, [this, on_release = std::move(on_release)](void* start) {
            if (on_release) on_release();
            release(start);
          }};
}

void* Allocations::allocate(std::size_t bytes, MemoryKind kind, std::string_view call, unsigned flags) {
  context_.streams.forbid_strict_capture();
  if (bytes == 0) return nullptr;
  const std::shared_ptr<void> memory = take_memory(bytes, kind, call);
  entries_[memory.get()] = {memory, kind, flags};
  return memory.get();
}

void* Allocations::allocate_in(CUstream stream, CUmemoryPool pool, std::size_t bytes, std::string_view call) {
  MemoryPool& source = pools[pool];
  const bool captured = context_.streams.capture_for(stream) != nullptr;
  if (!captured) context_.streams.forbid_strict_capture();
  if (bytes == 0) return nullptr;
  const auto give_back = [this, pool, bytes] {
    if (pools.contains(pool)) pools[pool].add_use(-static_cast<std::int64_t>(bytes));
  };
  Allocate work = captured ? allocate_for_graph(bytes)
                           : Allocate{take_memory(bytes, source.kind, call, give_back), bytes, HostStack::here()};
  if (!captured) source.add_use(static_cast<std::int64_t>(bytes));
  void* address = work.memory.get();
  context_.submit(stream, std::move(work));
  return address;
}

Rows Allocations::allocate_rows(Extent extent, std::string_view call) {
  const std::size_t pitch = machine::round_up(extent.x, machine::GlobalMemory::alignment);
  require(1.0 * extent.x * extent.y * extent.z <= memory_.capacity(), CUDA_ERROR_OUT_OF_MEMORY);
  return {allocate(pitch * extent.y * extent.z, MemoryKind::device, call), pitch, extent.y};
}

Allocate Allocations::allocate_for_graph(std::size_t bytes) {
  require(bytes != 0);
  const auto size = static_cast<std::int64_t>(bytes);
  auto memory = take_memory(bytes, MemoryKind::device, "graph allocation", [this, size] { graph_pool.add_use(-size); });
  graph_pool.add_use(size);
  return {std::move(memory), bytes, HostStack::here()};
}

void Allocations::register_host(void* address, std::size_t bytes, unsigned flags, std::string_view call) {
  require(address != nullptr && bytes != 0);
  context_.streams.forbid_strict_capture();
  const auto existing = memory_.find(address_of(address));
  require(!existing || existing->kind == MemoryKind::registered);
  require(memory_.adopt(address, bytes, MemoryKind::registered, next_name(call), HostStack::here()),
          CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  entries_[address] = {{address, [this](void* start) { release(start); }}, MemoryKind::registered, flags};
}

void Allocations::hand_over(const Allocate& allocate) {
  entries_[allocate.memory.get()] = {.memory = allocate.memory, .pooled = true};
}

void Allocations::fail_free(const void* address, CUresult error) {
  using enum facts::FailedCall::Problem;
  const facts::Span span = span_of(memory_, {address_of(address), 0});
  // One that is not freed yet may be waiting in a stream for that.
  const auto problem = !span.buffer                                    ? not_allocated
                       : span.offset != 0                              ? not_the_start
                       : entries_.contains(const_cast<void*>(address)) ? other_kind
                                                                       : freed;
  context_.checks.fail_call({facts::Deed::Kind::free, problem, false, span}, error);
}

void Allocations::free_in(CUstream stream, void* address) {
  if (context_.streams.capture_for(stream) == nullptr) context_.streams.forbid_strict_capture();
  if (address != nullptr) context_.submit(stream, Free{address, HostStack::here()});
}

std::shared_ptr<void> Allocations::take_back(void* address) {
  const auto found = entries_.find(address);
  if (found == entries_.end() ||
      (found->second.kind != MemoryKind::device && found->second.kind != MemoryKind::managed))
    fail_free(address);
  any_freed_ = true;
  return entries_.extract(found).mapped().memory;
}

void Allocations::free_device(void* address) {
  context_.streams.forbid_strict_capture();
  if (address == nullptr) return;
  context_.synchronize();
  take_back(address);
}

void Allocations::free_host(void* address, MemoryKind kind) {
  context_.streams.forbid_strict_capture();
  context_.synchronize();
  const auto found = entries_.find(address);
  if (found == entries_.end() || found->second.kind != kind) {
    const bool unknown = kind == MemoryKind::registered && !memory_.find(address_of(address));
    fail_free(address, unknown ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED : CUDA_ERROR_INVALID_VALUE);
  }
  entries_.erase(found);
}

bool Allocations::is_managed(const machine::Allocation& allocation) const {
  return allocation.kind == MemoryKind::managed || managed_variables_.contains(allocation.region.begin);
}

bool Allocations::is_shared_with_host(const machine::Allocation& allocation) const {
  return allocation.kind == MemoryKind::pinned || allocation.kind == MemoryKind::registered || is_managed(allocation);
}

unsigned Allocations::host_flags(const void* address) const {
  const auto allocation = memory_.find(address_of(address));
  require(allocation && (allocation->kind == MemoryKind::pinned || allocation->kind == MemoryKind::registered));
  return entries_.at(pointer_to(allocation->region.begin)).flags;
}

std::vector<machine::Allocation> Allocations::outstanding() const {
  std::vector<machine::Allocation> found;
  for (const auto& [address, entry] : entries_)
    if (entry.kind != MemoryKind::registered && !overlooks_leaks_) found.push_back(*memory_.find(address_of(address)));
  return found;
}

void Allocations::reset() {
  std::erase_if(entries_, [](const auto& entry) { return !entry.second.pooled; });
  current_pool = default_pool;
}

}  // namespace bankshot::driver
