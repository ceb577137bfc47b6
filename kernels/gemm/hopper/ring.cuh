// The ring policy: how stages of shared memory pass between producers and consumers.
#pragma once

#include "gemm/hopper/scheduler.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels::hopper {

// A position in the ring. TMA completes a stage's "full" barrier. Every consumer warp of the layer arrives on its
// "empty" barrier, since a multicast overwrites the stage in other blocks too.
class BarrierRing {
 public:
  BANKSHOT_DEVICE BarrierRing(const SharedLayout& layout, uint32_t shared)
      : shared_(shared),
        barriers_(shared + layout.barriers_offset),
        stages_(layout.stages),
        stage_vectors_(layout.stage_vectors) {}

  // For a whole warp.
  BANKSHOT_DEVICE void init(int producers, int consumer_warps) const {
    const uint32_t barrier = full() + lane_index() * barrier_pair_bytes;
    if (lane_index() < stages_) {
      mbarrier_init(barrier, producers);
      mbarrier_init(barrier + sizeof(uint64_t), consumer_warps);
    }
    fence_mbarrier_init();
  }

  BANKSHOT_DEVICE uint32_t data() const { return shared_ + index_ * stage_vectors_ * vector_bytes; }
  // The same as wgmma counts it: within the block, and in vectors.
  BANKSHOT_DEVICE uint32_t vector() const { return (shared_ & 0x3FFFF) / vector_bytes + index_ * stage_vectors_; }
  BANKSHOT_DEVICE uint32_t full() const { return barriers_ + index_ * barrier_pair_bytes; }

  BANKSHOT_DEVICE void advance() {
    if (++index_ == stages_) index_ = 0, parity_ ^= 1;
  }

  // A producer's side. On the first lap it waits for the phase before the first, which counts as complete.
  BANKSHOT_DEVICE void wait_until_empty() const { mbarrier_wait(empty(), parity_ ^ 1); }
  BANKSHOT_DEVICE void expect(int bytes) const { mbarrier_arrive_expecting(full(), bytes); }

  // A consumer warp's side.
  BANKSHOT_DEVICE void wait_until_full() const { mbarrier_wait(full(), parity_); }
  BANKSHOT_DEVICE void release(const Place& place) const {
    if (lane_index() < place.layer_blocks) mbarrier_arrive_at(empty(), place.first_of_layer() + lane_index());
  }

 private:
  BANKSHOT_DEVICE uint32_t empty() const { return full() + sizeof(uint64_t); }

  uint32_t shared_, barriers_;
  int stages_, stage_vectors_;
  int index_ = 0, parity_ = 0;
};

}  // namespace bankshot::kernels::hopper
