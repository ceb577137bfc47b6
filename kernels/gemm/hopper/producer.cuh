// A producer: one thread that loads one operand, keeps the ring full, and runs ahead into the next tile.
#pragma once

#include <climits>

#include "common/elements.cuh"
#include "gemm/hopper/scheduler.cuh"
#include "instructions/sync.cuh"
#include "instructions/tma.cuh"

namespace bankshot::kernels::hopper {

template <class Kernel>
class Producer {
 public:
  // A row of the cluster needs the same rows of A, and a column the same of B.
  BANKSHOT_DEVICE Producer(const Params& params, const Place& place, bool is_b)
      : source_(params.sources[is_b]),
        maps_(params.maps[is_b]),
        is_b_(is_b),
        block_row_((is_b ? place.rank_n : place.rank_m) * source_.tile_rows),
        first_line_(source_.sharers == 1 ? 0 : (is_b ? place.rank_m : place.rank_n) * source_.share_lines),
        sharers_(source_.sharers << (place.first_of_layer() + (is_b ? place.rank - place.rank_m : place.rank_m))),
        k_step_(source_.k_step) {}

  // Works out the boxes of a tile. TMA fills rows with zeros several times slower than it loads them, so those past
  // the operand's end are left out: whatever the stage holds there only reaches sums outside D.
  BANKSHOT_DEVICE void aim(const Work& work) {
    const bool gated = source_.gate_rows > 0, one_box = source_.k_major & !gated;
    const int tile_row = (is_b_ ? work.tile.col : work.tile.row) + block_row_, row = tile_row >> gated;
    const int inside = max(min(gated ? INT_MAX : source_.rows - row, source_.tile_rows), 0);
    const int slabs = static_cast<unsigned>(inside + widest_slab - 1) / widest_slab;
    boxes_ = one_box ? inside > first_line_ : slabs;
    stage_bytes_ = (one_box ? inside : slabs * tile_k) * source_.line_bytes;
    at_edge_ = one_box & (inside < first_line_ + source_.share_lines);
    const int k = work.first_step * Kernel::stages_per_step * tile_k - (work.steps - 1) * min(k_step_, 0);
    at_ = {source_.k_major ? k : row, (source_.k_major ? row : k) + first_line_, source_.batched ? work.tile.batch : 0};
  }

  // A narrow tile's step takes less time than a few dozen instructions of one thread, so the usual cases each have a
  // loop with no decision in it.
  BANKSHOT_DEVICE void load_tile(typename Kernel::Ring& stage, int steps) {
    const L2Policy policy = source_.policy;
    const CUtensorMap& map = at_edge_ ? maps_.edge : maps_.whole;
    const auto alone = [&](uint32_t target, BoxOrigin at) { tma_load(target, map, at, stage.full(), policy); };
    const auto for_all = [&](uint32_t target, BoxOrigin at) {
      tma_multicast(target, map, at, stage.full(), policy, sharers_);
    };
    const bool shares = source_.sharers != 1;
    if (boxes_ == 1) {
      shares ? fill_stages(stage, steps, for_all) : fill_stages(stage, steps, alone);
    } else {
      fill_stages(stage, steps, [&](uint32_t target, BoxOrigin) {
#pragma unroll 1
        for (int box = 0; box < boxes_; ++box, target += widest_slab * row_bytes) {
          shares ? for_all(target, origin_of(box)) : alone(target, origin_of(box));
        }
      });
    }
    // The next wave starts at the end of K that this one has just left in L2. The pieces of path split have an order.
    if (Kernel::stages_per_step == 1) k_step_ = -k_step_;
  }

 private:
  template <class Load>
  BANKSHOT_DEVICE void fill_stages(typename Kernel::Ring& stage, int steps, const Load& load) {
    const uint32_t offset = (is_b_ ? Kernel::a_bytes : 0) + first_line_ * source_.line_bytes;
    const int inner_step = source_.k_major ? k_step_ : 0, outer_step = k_step_ - inner_step;
    int left = steps * Kernel::stages_per_step;
    // The launch before may still be writing the operand. Whatever can be done without it has been done by now.
    if (!source_.constant) wait_for_previous_kernel();
#pragma unroll 1
    do {
      stage.wait_until_empty();
      stage.expect(stage_bytes_);
      load(stage.data() + offset, at_);
      at_.inner += inner_step;
      at_.outer += outer_step;
      stage.advance();
    } while (--left > 0);
  }

  // The boxes of a gated B take turns between its two halves.
  BANKSHOT_DEVICE BoxOrigin origin_of(int box) const {
    static_assert(gate_run == widest_slab);
    const int rows = source_.gate_rows > 0 ? box / 2 * gate_run + box % 2 * source_.gate_rows : box * widest_slab;
    return {at_.inner + (source_.k_major ? 0 : rows), at_.outer + (source_.k_major ? rows : 0), at_.batch};
  }

  const Source& source_;
  const OperandMaps& maps_;
  bool is_b_;
  int block_row_, first_line_;
  uint16_t sharers_;
  int k_step_;

  bool at_edge_ = false;
  BoxOrigin at_{};
  int boxes_ = 0, stage_bytes_ = 0;  // this block's loads, and what all the sharers' loads bring
};

}  // namespace bankshot::kernels::hopper
