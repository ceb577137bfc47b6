// Ampere's asynchronous copies from global to shared memory.
#pragma once

#include "common/arithmetic.hpp"

namespace bankshot::kernels {

// Writes 16 zeros, and reads nothing, unless `inside`.
BANKSHOT_DEVICE void copy_vector_async(uint32_t target, const void* source, bool inside) {
  asm volatile(
      "{ .reg .pred skip; setp.eq.b32 skip, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, skip; }" ::"r"(
          target),
      "l"(source), "r"(static_cast<int>(inside))
      : "memory");
}

// Reads the first `bytes` of 16, and writes zeros for the others.
BANKSHOT_DEVICE void copy_bytes_async(uint32_t target, const void* source, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source), "r"(bytes) : "memory");
}

BANKSHOT_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all but this thread's last `pending` commits.
template <int pending>
BANKSHOT_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

}  // namespace bankshot::kernels
