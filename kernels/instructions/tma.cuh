// Hopper's tensor memory accelerator: one thread moves a box between global and shared memory.
#pragma once

#include <cuda.h>

#include "common/arithmetic.hpp"
#include "instructions/l2_policy.hpp"

namespace bankshot::kernels {

struct BoxOrigin {
  int inner, outer, batch;
};

BANKSHOT_DEVICE void tma_prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

BANKSHOT_DEVICE void tma_load(uint32_t target, const CUtensorMap& map, BoxOrigin at, uint32_t barrier,
                              L2Policy policy) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(target),
      "l"(&map), "r"(at.inner), "r"(at.outer), "r"(at.batch), "r"(barrier), "l"(static_cast<uint64_t>(policy))
      : "memory");
}

// One read of L2 fills the same place, and signals the same barrier, in every block whose bit is set in `blocks`.
BANKSHOT_DEVICE void tma_multicast(uint32_t target, const CUtensorMap& map, BoxOrigin at, uint32_t barrier,
                                   L2Policy policy, uint16_t blocks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6, %7;" ::"r"(target),
      "l"(&map), "r"(at.inner), "r"(at.outer), "r"(at.batch), "r"(barrier), "h"(blocks),
      "l"(static_cast<uint64_t>(policy))
      : "memory");
}

// A box of a map whose rows are cut into sections. What moves one is for a whole warp, of which one lane, always the
// same, acts.
struct SectionBox {
  const CUtensorMap* map;
  int inner, outer, section, batch;
};

// Each store is a group of its own.
BANKSHOT_DEVICE void tma_store(const SectionBox& box, uint32_t source, L2Policy policy) {
  asm volatile(
      "{ .reg .pred p; elect.sync _|p, 0xffffffff;\n"
      "@p cp.async.bulk.tensor.4d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%1, %2, %3, %4}], [%5], %6;\n"
      "@p cp.async.bulk.commit_group; }" ::"l"(box.map),
      "r"(box.inner), "r"(box.outer), "r"(box.section), "r"(box.batch), "r"(source), "l"(static_cast<uint64_t>(policy))
      : "memory");
}

// Arrives on `barrier` too, and has it expect the box's `bytes`.
BANKSHOT_DEVICE void tma_load(uint32_t target, const SectionBox& box, uint32_t barrier, int bytes) {
  asm volatile(
      "{ .reg .pred p; elect.sync _|p, 0xffffffff;\n"
      "@p mbarrier.arrive.expect_tx.shared::cta.b64 _, [%6], %7;\n"
      "@p cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%5], [%0, {%1, %2, %3, %4}], "
      "[%6]; }" ::"l"(box.map),
      "r"(box.inner), "r"(box.outer), "r"(box.section), "r"(box.batch), "r"(target), "r"(barrier), "r"(bytes)
      : "memory");
}

// Into L2.
BANKSHOT_DEVICE void tma_prefetch(const SectionBox& box) {
  asm volatile(
      "{ .reg .pred p; elect.sync _|p, 0xffffffff;\n"
      "@p cp.async.bulk.prefetch.tensor.4d.L2.global [%0, {%1, %2, %3, %4}]; }" ::"l"(box.map),
      "r"(box.inner), "r"(box.outer), "r"(box.section), "r"(box.batch)
      : "memory");
}

// Waits until all but this thread's last `pending` stores have read their shared memory.
template <int pending>
BANKSHOT_DEVICE void tma_wait_for_reads() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory");
}

// Makes this thread's writes to shared memory visible to TMA.
BANKSHOT_DEVICE void fence_for_tma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

}  // namespace bankshot::kernels
