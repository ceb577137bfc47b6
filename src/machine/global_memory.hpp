#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "machine/address_space.hpp"
#include "model/host_stack.hpp"
#include "model/memory_events.hpp"

namespace bankshot::machine {

using bankshot::MemoryKind;

struct Allocation {
  Region region{};
  MemoryKind kind = MemoryKind::device;
  std::string name{};  // for findings: "cudaMalloc #3", "`table`"
  bool freed = false;
  HostStack made_by{};
};

// The memory that kernels may touch. A device address is also the host address of the same bytes. Allocations lie far
// apart and addresses are not reused for long, so an overrun or a use after free hits nothing. Thread-safe.
class GlobalMemory {
 public:
  static constexpr std::uint64_t alignment = 512;

  explicit GlobalMemory(std::uint64_t capacity) : capacity_(capacity) {}
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;

  // Zeroed memory, or nullptr when the device has no more. Throws Error when this machine gives no more addresses.
  void* allocate(std::uint64_t bytes, MemoryKind kind, std::string name, HostStack made_by = {});
  // Lets kernels reach memory that the caller owns. False if it overlaps an allocation.
  bool adopt(void* address, std::uint64_t bytes, MemoryKind kind, std::string name, HostStack made_by = {});
  // Undoes either. False unless `address` is the start of a live allocation.
  bool release(void* address);

  // Zeroes bytes of an allocation. A large range is given back to the system instead, and so takes no memory.
  void clear(Region region);

  // Observers are added before the first allocation. Whoever copies or fills tells them with the other two.
  void add_observer(MemoryObserver& observer) { observers_.push_back(&observer); }
  void note_write(Region region) const;
  void note_copy(Region to, std::uint64_t from) const;

  // The pages around an allocation of kind `device`, which hold nothing that the host may touch; empty for others.
  Region device_mapping_at(std::uint64_t address) const;
  std::vector<Region> device_mappings() const;

  // The live allocation that holds `address`.
  std::optional<Allocation> find(std::uint64_t address) const;
  // The same, without its name: what a running kernel asks. Empty if there is none.
  Region region_at(std::uint64_t address) const;
  // The allocation, live or recently freed, that a stray `address` was most likely meant for.
  std::optional<Allocation> nearest(std::uint64_t address) const;

  // Calls `visit(allocation)` for each live allocation, by address.
  template <typename Visit>
  void for_each(Visit visit) const {
    const std::scoped_lock lock(mutex_);
    for (const auto& [address, entry] : entries_)
      if (!entry.freed) visit(static_cast<const Allocation&>(entry));
  }

  std::uint64_t capacity() const { return capacity_; }
  std::uint64_t used() const;

 private:
  struct Entry : Allocation {
    bool owned = true;
  };

  const Entry* live_entry_at(std::uint64_t address) const;
  AddressSpace& space_for(MemoryKind kind) { return kind == MemoryKind::device ? device_space_ : open_space_; }
  std::uint64_t take_addresses(std::uint64_t bytes, MemoryKind kind);
  void forget_oldest_free();

  const std::uint64_t capacity_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;
  std::deque<std::uint64_t> freed_;  // oldest first
  std::uint64_t freed_bytes_ = 0;
  AddressSpace device_space_;
  AddressSpace open_space_;
  std::vector<MemoryObserver*> observers_;
  std::uint64_t used_ = 0;
};

}  // namespace bankshot::machine
