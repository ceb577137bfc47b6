#pragma once

#include <cstdint>

#include "model/events.hpp"

namespace bankshot {

enum class MemoryKind : std::uint8_t {
  device,
  managed,
  pinned,      // cudaMallocHost
  registered,  // the program's own memory, through cudaHostRegister
  variable,    // __device__, __constant__ or __managed__
  heap,        // malloc in a kernel
  internal,    // kernel parameters
};

// What happens to global memory other than through a kernel's instructions. Heap blocks come and go on any thread.
class MemoryObserver {
 public:
  virtual ~MemoryObserver() = default;

  virtual void on_allocate(Region /*region*/, MemoryKind /*kind*/) {}
  virtual void on_release(Region /*region*/) {}
  // A fill, or an operator that ran on the host.
  virtual void on_write(Region /*region*/) {}
  // Either side may be the program's own memory, which is in no allocation.
  virtual void on_copy(Region /*to*/, std::uint64_t /*from*/) {}
};

}  // namespace bankshot
