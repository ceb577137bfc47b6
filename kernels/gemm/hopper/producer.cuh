// The producer: one thread that keeps the ring full, running ahead of the consumers into the next tile.
#pragma once

#include "gemm/hopper/params.cuh"

namespace bankshot::kernels::hopper {

// The blocks of a cluster that need the same `rows` x 64 of an operand each load one share, for all of them.
template <int rows>
struct OperandLoader {
  const CUtensorMap& map;
  const Source& source;
  int log_sharers, share;
  uint16_t sharers;  // a bit for each block

  BANKSHOT_DEVICE void load(uint32_t target, uint32_t barrier, int row, int k, int matrix) const {
    const int batch = source.batched ? matrix : 0;
    if (source.k_major) {
      const int skipped = share * (rows >> log_sharers);
      return load_box(target + skipped * row_bytes, barrier, {k, row + skipped, batch});
    }
    constexpr int width = slab_width(rows);
    const int skipped = share * (tile_k >> log_sharers);
#pragma unroll 1
    for (int slab = 0; slab < rows; slab += width) {
      load_box(target + slab * row_bytes + skipped * width * 2, barrier, {row + slab, k + skipped, batch});
    }
  }

  BANKSHOT_DEVICE void load_box(uint32_t target, uint32_t barrier, BoxOrigin at) const {
    if (log_sharers == 0) return tma_load(target, map, at, barrier, source.policy);
    tma_multicast(target, map, at, barrier, source.policy, sharers);
  }
};

template <class Kernel>
BANKSHOT_DEVICE void produce(const Params& params, const Place& place, uint32_t shared) {
  // Ranks count down the cluster's columns. A row of blocks shares A, and a column shares B.
  const int cluster_m = 1 << params.log_cluster_m;
  const int first_column = (1 << cluster_m) - 1;
  const int first_row = (cluster_m == 1   ? 0b1111
                         : cluster_m == 2 ? 0b0101
                                          : 0b0001) &
                        ((1 << place.cluster_blocks) - 1);
  const OperandLoader<Kernel::tile_m> a{params.a_map, params.a, params.log_cluster_n, place.rank_n,
                                        static_cast<uint16_t>(first_row << place.rank_m)};
  const OperandLoader<Kernel::tile_n> b{params.b_map, params.b, params.log_cluster_m, place.rank_m,
                                        static_cast<uint16_t>(first_column << place.rank_n * cluster_m)};
  Stage<Kernel> stage{shared};
  bool backwards = false;
  for (int item = place.cluster; item < params.schedule.items; item += place.clusters) {
    const Work work = params.schedule.work(item);
    const TileOrigin tile = moved(work.tile, place.rank_m * Kernel::tile_m, place.rank_n * Kernel::tile_n);
#pragma unroll 1
    for (int i = 0; i < work.steps; ++i) {
      const int step = work.first_step + (backwards ? work.steps - 1 - i : i);
#pragma unroll 1
      for (int piece = 0; piece < Kernel::stages_per_step; ++piece, stage = stage.next()) {
        const int k = (step * Kernel::stages_per_step + piece) * tile_k;
        stage.wait_until_empty();
        mbarrier_arrive_expecting(stage.full(), Kernel::stage_bytes);
        a.load(stage.a(), stage.full(), tile.row, k, tile.batch);
        b.load(stage.b(), stage.full(), tile.col, k, tile.batch);
      }
    }
    // The next wave starts at the end of K that this one has just left in L2.
    if (params.flags & 1) backwards = !backwards;
  }
  // The block must outlive the last arrivals from its neighbours.
  if (place.cluster_blocks == 1) return;
#pragma unroll 1
  for (int i = 0; i < Kernel::stages; ++i, stage = stage.next()) stage.wait_until_empty();
}

}  // namespace bankshot::kernels::hopper
