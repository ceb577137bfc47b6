#include "machine/device_heap.hpp"

#include "machine/aligned_buffer.hpp"

namespace bankshot::machine {
namespace {

// A GPU's allocator has a header and a least size, so that its heap holds no more small blocks than about this allows.
std::uint64_t footprint(std::uint64_t bytes) { return round_up(bytes, 16) + 64; }

}  // namespace

std::uint64_t DeviceHeap::allocate(std::uint64_t bytes, std::uint64_t limit) {
  const std::scoped_lock lock(mutex_);
  if (bytes > limit || used_ + footprint(bytes) > limit) return 0;
  void* block = memory_.allocate(bytes, MemoryKind::heap, "a block from `malloc`");
  if (block != nullptr) used_ += footprint(bytes);
  return reinterpret_cast<std::uint64_t>(block);
}

bool DeviceHeap::release(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const auto block = memory_.find(address);
  if (!block || block->kind != MemoryKind::heap || !memory_.release(reinterpret_cast<void*>(address))) return false;
  used_ -= footprint(block->region.bytes);
  return true;
}

}  // namespace bankshot::machine
