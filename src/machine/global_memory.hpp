#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "model/events.hpp"

namespace bankshot::machine {

enum class MemoryKind : std::uint8_t {
  device,
  managed,
  pinned,      // cudaMallocHost
  registered,  // the program's own memory, through cudaHostRegister
  variable,    // __device__, __constant__ or __managed__
  heap,        // malloc in a kernel
  internal,    // kernel parameters
};

struct Allocation {
  Region region{};
  MemoryKind kind = MemoryKind::device;
  std::string name{};  // for findings: "cudaMalloc #3", "`table`"
  bool freed = false;
};

// The memory that kernels may touch. A device address is also the host address of the same bytes. Allocations lie far
// apart and addresses are never reused, so an overrun or a use after free hits nothing. Thread-safe.
class GlobalMemory {
 public:
  static constexpr std::uint64_t alignment = 512;

  explicit GlobalMemory(std::uint64_t capacity) : capacity_(capacity) {}
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  // Zeroed memory, or nullptr when the device or the host has no more.
  void* allocate(std::uint64_t bytes, MemoryKind kind, std::string name);
  // Lets kernels reach memory that the caller owns. False if it overlaps an allocation.
  bool adopt(void* address, std::uint64_t bytes, MemoryKind kind, std::string name);
  // Undoes either. False unless `address` is the start of a live allocation.
  bool release(void* address);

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
  std::uint64_t take_addresses(std::uint64_t bytes);

  const std::uint64_t capacity_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;
  std::deque<std::uint64_t> freed_;  // oldest first
  std::deque<Region> reservations_;
  std::uint64_t next_ = 0;  // within the last reservation
  std::uint64_t used_ = 0;
};

}  // namespace bankshot::machine
