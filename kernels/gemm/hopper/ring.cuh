// The ring policy: how stages of shared memory pass between producers and consumers.
#pragma once

#include "gemm/hopper/scheduler.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels::hopper {

// A position in the ring. TMA completes a stage's "full" barrier. Every consumer warpgroup of the layer arrives on
// its "empty" barrier, since a multicast overwrites the stage in other blocks too.
class BarrierRing {
 public:
  BANKSHOT_DEVICE BarrierRing(const SharedLayout& layout, Barriers* barriers)
      : barriers_(shared_address(barriers->stages)),
        data_(shared_address(barriers + 1)),
        stages_(layout.stages),
        stage_vectors_(layout.stage_vectors) {}

  // For one thread of each of so many warps, which share the stages out.
  template <int warps>
  BANKSHOT_DEVICE void init(int warp, int producers, int warpgroups) const {
#pragma unroll
    for (int first = 0; first < most_stages; first += warps) {
      const uint32_t offset = (first + warp) * sizeof(Barriers::OfStage);
      mbarrier_init_if(first + warp < stages_, full() + offset, producers);
      mbarrier_init_if(first + warp < stages_, empty() + offset, warpgroups);
    }
  }

  BANKSHOT_DEVICE uint32_t data() const { return data_ + index_ * stage_vectors_ * vector_bytes; }
  // The same as wgmma counts it: within the block, and in vectors.
  BANKSHOT_DEVICE uint32_t vector() const { return (data_ & 0x3FFFF) / vector_bytes + index_ * stage_vectors_; }
  BANKSHOT_DEVICE uint32_t full() const { return barriers_ + index_ * sizeof(Barriers::OfStage); }

  BANKSHOT_DEVICE void advance() {
    if (++index_ == stages_) index_ = 0, parity_ ^= 1;
  }

  // A producer's side. On the first lap it waits for the phase before the first, which counts as complete.
  BANKSHOT_DEVICE void wait_until_empty() const { mbarrier_wait(empty(), parity_ ^ 1); }
  BANKSHOT_DEVICE void expect(int bytes) const { mbarrier_arrive_expecting(full(), bytes); }

  // A consumer warp's side.
  BANKSHOT_DEVICE void wait_until_full() const { mbarrier_wait(full(), parity_); }
  // A wgmma completes for its whole warpgroup, so the four warps share out the blocks that they have to tell.
  BANKSHOT_DEVICE void release(const Place& place) const {
    const int rank = lane_index() * 4 + threadIdx.x / warp_lanes % 4;
    if (rank < place.layer_blocks) mbarrier_arrive_at(empty(), place.first_of_layer() + rank);
  }

 private:
  BANKSHOT_DEVICE uint32_t empty() const { return full() + offsetof(Barriers::OfStage, empty); }

  uint32_t barriers_, data_;
  int stages_, stage_vectors_;
  int index_ = 0, parity_ = 0;
};

}  // namespace bankshot::kernels::hopper
