// The fp32 sums of a slice of K, on their way from a helper to whoever finishes the tile.
#pragma once

#include "gemm/epilogue.cuh"

namespace bankshot::kernels {

// A slot is made of 16 x 8 blocks, each in the order of a tensor-core fragment: a warp moves one as 512 whole bytes.
BANKSHOT_DEVICE constexpr int partial_offset(int row, int col, int tile_n) {
  return row / 16 * 16 * tile_n + col / 8 * 128 + row % 8 * 16 + col % 8 / 2 * 4 + row / 8 % 2 * 2 + col % 2;
}

BANKSHOT_DEVICE float* first_partial(const Schedule& schedule, const Work& work, int slot, TileOrigin at) {
  return schedule.partials + slot * schedule.partial_elements() +
         partial_offset(at.row - work.tile.row, at.col - work.tile.col, schedule.tile_n);
}

template <class Fragment>
BANKSHOT_DEVICE void store_partial(const float (&sums)[Fragment::size], const Schedule& schedule, const Work& work,
                                   const Output& d, TileOrigin at) {
  constexpr int run = Fragment::row(2) == 8 ? 4 : 2;
  float* first = first_partial(schedule, work, work.partial, at);
#pragma unroll
  for (int i = 0; i < Fragment::size; i += run) {
    float* target = first + partial_offset(Fragment::row(i), Fragment::col(i), schedule.tile_n);
    if (Fragment::row(i) < d.m - at.row) store_aligned(target, rounded<float, run>(sums + i));
  }
}

// Helpers and owners meet warp by warp. Clearing the flags beforehand would cost a launch; instead a raised flag is a
// 64-bit token that no stale data holds, and the owner lowers it again for the next replay of a graph.
BANKSHOT_DEVICE uint64_t* partial_flag(const Schedule& schedule, int slot, int warp_in_cluster) {
  return schedule.flags + slot * flags_per_partial + warp_in_cluster;
}

BANKSHOT_DEVICE void announce_partial(const Schedule& schedule, const Work& work, int warp_in_cluster) {
  __syncwarp();
  if (lane_index() == 0) store_release(partial_flag(schedule, work.partial, warp_in_cluster), schedule.token);
}

// For a fragment of 16 rows.
template <class Fragment>
BANKSHOT_DEVICE void add_partials(float (&sums)[Fragment::size], const Schedule& schedule, const Work& work,
                                  const Output& d, TileOrigin at, int warp_in_cluster) {
#pragma unroll 1
  for (int slot = work.partial; slot < schedule.partials_end(work); slot += schedule.cut_tiles.value()) {
    uint64_t* flag = partial_flag(schedule, slot, warp_in_cluster);
    wait_for_value(flag, schedule.token);
    __syncwarp();
    if (lane_index() == 0) *flag = 0;
    const float* first = first_partial(schedule, work, slot, at);
#pragma unroll
    for (int i = 0; i < Fragment::size; i += 4) {
      const auto* source = reinterpret_cast<const float4*>(first + partial_offset(0, Fragment::col(i), 0));
      const float4 four = at.row < d.m ? __ldcg(source) : float4{};
      sums[i] += four.x, sums[i + 1] += four.y, sums[i + 2] += four.z, sums[i + 3] += four.w;
    }
  }
}

}  // namespace bankshot::kernels
