// Synchronisation between warps, the blocks of a cluster, and kernels. Shared memory goes by 32-bit address.
#pragma once

#include "common/arithmetic.hpp"

namespace bankshot::kernels {

BANKSHOT_DEVICE uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// The shuffle tells the compiler that the warp agrees, so that what follows from it stays in uniform registers.
BANKSHOT_DEVICE int warp_index() { return __shfl_sync(~0U, threadIdx.x / warp_lanes, 0); }
BANKSHOT_DEVICE int lane_index() { return threadIdx.x % warp_lanes; }

// True in one lane of a converged warp, the same one each time.
BANKSHOT_DEVICE bool elect_one() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

// The hardware takes one address at a time. Lanes with addresses of their own would take turns, each behind a fence,
// and so would calls with a branch between them.
BANKSHOT_DEVICE void mbarrier_init(uint32_t barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

BANKSHOT_DEVICE void mbarrier_init_if(bool wanted, uint32_t barrier, int arrivals) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p mbarrier.init.shared::cta.b64 [%0], %1; }" ::"r"(barrier),
               "r"(arrivals), "r"(static_cast<int>(wanted))
               : "memory");
}

BANKSHOT_DEVICE void fence_mbarrier_init() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

BANKSHOT_DEVICE void mbarrier_arrive_expecting(uint32_t barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

// The same place in the shared memory of block `rank` of the cluster.
BANKSHOT_DEVICE uint32_t address_at(uint32_t address, int rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

BANKSHOT_DEVICE void mbarrier_arrive_at(uint32_t barrier, int rank) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_at(barrier, rank)) : "memory");
}

// Stores into another block, and counts the bytes on a barrier of that block.
BANKSHOT_DEVICE void send_four(uint32_t target, const float* values, uint32_t barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(target),
      "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(barrier)
      : "memory");
}

// Returns once the phase of this parity is complete.
BANKSHOT_DEVICE void mbarrier_wait(uint32_t barrier, int parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra retry; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

// Warps may reach these from different places in the code.
BANKSHOT_DEVICE void named_barrier_arrive(int barrier, int threads) {
  asm volatile("barrier.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

BANKSHOT_DEVICE void named_barrier_sync(int barrier, int threads) {
  asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

BANKSHOT_DEVICE void raise_flag(uint32_t* flag) {
  asm volatile("st.release.gpu.global.u32 [%0], 1;" ::"l"(flag) : "memory");
}

// For a whole warp; the vote shows the compiler that it stays converged.
BANKSHOT_DEVICE void wait_for_flag(const uint32_t* flag) {
  uint32_t raised;
  do {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(raised) : "l"(flag) : "memory");
  } while (__any_sync(~0U, raised == 0));
}

// The halves of the cluster's barrier. It orders only what a fence before it has released.
BANKSHOT_DEVICE void cluster_arrive_relaxed() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
BANKSHOT_DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

template <int registers>
BANKSHOT_DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(registers));
}

template <int registers>
BANKSHOT_DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(registers));
}

// The two halves of Launch::starts_early. Before sm_90 kernels do not overlap, and there is nothing to do.
BANKSHOT_DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

BANKSHOT_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace bankshot::kernels
