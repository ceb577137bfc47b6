// The producers: one thread for A and one for B, which keep the ring full and run ahead into the next tile.
#pragma once

#include "gemm/hopper/params.cuh"

namespace bankshot::kernels::hopper {

// TMA has to fetch its map before it can read anything. Plain prefetches get the first box under way meanwhile.
BANKSHOT_DEVICE void prefetch_box(const Source& source, BoxOrigin at) {
  const TensorShape& shape = source.shape;
  const auto* first = static_cast<const uint16_t*>(shape.data) + at.batch * shape.batch_stride + at.inner;
  const int end = at.inner < shape.inner ? min(at.outer + source.share_lines, shape.outer) : 0;
#pragma unroll 1
  for (int line = at.outer + lane_index(); line < end; line += warp_lanes) prefetch_line(first + line * shape.ld);
}

// For a whole warp. It finds its first tile while the barriers are being set up, and calls `start` before using them.
template <class Kernel, class Start>
BANKSHOT_DEVICE void produce(const Params& params, bool is_b, const Place& place, uint32_t shared, const Start& start) {
  // A row of the cluster needs the same rows of A, and a column the same of B. Each block loads one share, for all.
  const Source& source = params.sources[is_b];
  const int share = is_b ? place.rank_m : place.rank_n;
  const auto sharers = static_cast<uint16_t>(source.sharers << (is_b ? place.rank - place.rank_m : place.rank_m));
  const uint32_t offset = (is_b ? Kernel::a_bytes : 0) + share * source.share_bytes;
  const int skipped = share * source.share_lines;

  Stage<Kernel> stage{shared};
  Work work = params.schedule.work(place.cluster);
  int k_step = params.schedule.step_stride * tile_k;
  const auto first_box = [&] {
    const int row =
        is_b ? work.tile.col + place.rank_n * Kernel::tile_n : work.tile.row + place.rank_m * Kernel::tile_m;
    const int k = work.first_step * Kernel::stages_per_step * tile_k - (work.steps - 1) * min(k_step, 0);
    return BoxOrigin{source.k_major ? k : row, (source.k_major ? row : k) + skipped,
                     source.batched ? work.tile.batch : 0};
  };
  BoxOrigin at = first_box();
  prefetch_box(source, at);
  start();
  if (!elect_one()) return;
  for (int item = place.cluster; work.steps > 0;
       work = params.schedule.work(item += place.clusters), at = first_box()) {
    const int inner_step = source.k_major ? k_step : 0, outer_step = k_step - inner_step;
#pragma unroll 1
    for (int left = work.steps * Kernel::stages_per_step; left > 0; --left) {
      stage.wait_until_empty();
      mbarrier_arrive_expecting(stage.full(), source.stage_bytes);
      int slab = 0;
#pragma unroll 1
      do {
        const uint32_t target = stage.data() + offset + slab * row_bytes;
        const BoxOrigin box{at.inner + slab, at.outer, at.batch};
        source.sharers == 1 ? tma_load(target, source.map, box, stage.full(), source.policy)
                            : tma_multicast(target, source.map, box, stage.full(), source.policy, sharers);
      } while ((slab += widest_slab) < source.slabs_end);
      at.inner += inner_step;
      at.outer += outer_step;
      stage = stage.next();
    }
    // The next wave starts at the end of K that this one has just left in L2. The pieces of path split have an order.
    if (!Kernel::split) k_step = -k_step;
  }
  // The block must outlive the last arrivals from its neighbours.
  if (place.cluster_blocks == 1 || is_b) return;
#pragma unroll 1
  for (int i = 0; i < Kernel::stages; ++i, stage = stage.next()) stage.wait_until_empty();
}

}  // namespace bankshot::kernels::hopper
