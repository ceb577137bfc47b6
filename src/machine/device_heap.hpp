#pragma once

#include <cstdint>
#include <mutex>

#include "machine/global_memory.hpp"

namespace bankshot::machine {

// malloc and free in kernels. Each block is an allocation of its own, so that its bounds are checked. Thread-safe.
class DeviceHeap {
 public:
  explicit DeviceHeap(GlobalMemory& memory) : memory_(memory) {}

  // 0 when the heap would grow past `limit`.
  std::uint64_t allocate(std::uint64_t bytes, std::uint64_t limit);
  // False unless `address` came from allocate().
  bool release(std::uint64_t address);

 private:
  GlobalMemory& memory_;
  std::mutex mutex_;
  std::uint64_t used_ = 0;
};

}  // namespace bankshot::machine
