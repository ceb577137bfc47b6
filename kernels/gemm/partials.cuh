// The fp32 sums of a slice of K, on their way from a helper to whoever finishes the tile.
#pragma once

#include <climits>

#include "gemm/epilogue.cuh"

namespace bankshot::kernels {

// A slot is made of blocks of 128 sums, in which each lane has four: a warp moves one as 512 whole bytes. The block's
// shape suits the kernel that fills it.
struct TensorCoreBlock : TensorCoreFragment<16, 8> {
  static constexpr int rows = 16, cols = 8;
  static BANKSHOT_DEVICE constexpr int place(int row, int col) {
    return row % 8 * 16 + col / 2 * 4 + row / 8 * 2 + col % 2;
  }
};

struct RowBlock {
  static constexpr int rows = 2, cols = 64, size = 4, width = 4;
  static BANKSHOT_DEVICE constexpr int place(int row, int col) { return row * cols + col; }
  static BANKSHOT_DEVICE constexpr int row(int i) { return i / size; }
  static BANKSHOT_DEVICE constexpr int col(int i) { return i % size; }
  static BANKSHOT_DEVICE TileOrigin first(TileOrigin corner) {
    return moved(corner, lane_index() / 16, lane_index() % 16 * 4);
  }
};

template <class Fragment>
BANKSHOT_DEVICE constexpr int partial_offset(int row, int col, int tile_n) {
  using Block = std::conditional_t<Fragment::width == 4, RowBlock, TensorCoreBlock>;
  return row / Block::rows * Block::rows * tile_n + col / Block::cols * 128 +
         Block::place(row % Block::rows, col % Block::cols);
}

template <class Fragment>
BANKSHOT_DEVICE float* first_partial(const Schedule& schedule, const Work& work, int slot, TileOrigin at) {
  return schedule.partials + slot * schedule.partial_elements() +
         partial_offset<Fragment>(at.row - work.tile.row, at.col - work.tile.col, schedule.tile_n);
}

// A tile may use only the first `cols` columns of its fragments.
template <class Fragment>
BANKSHOT_DEVICE void store_partial(const float (&sums)[Fragment::size], const Schedule& schedule, const Work& work,
                                   const Output& d, TileOrigin at, int cols = INT_MAX) {
  float* first = first_partial<Fragment>(schedule, work, work.partial, at);
#pragma unroll
  for (int i = 0; i < Fragment::size; i += 4) {
    float* target = first + partial_offset<Fragment>(Fragment::row(i), Fragment::col(i), schedule.tile_n);
    if (Fragment::row(i) < d.m - at.row && Fragment::col(i) < cols) store_aligned(target, rounded<float, 4>(sums + i));
  }
}

// Helpers and owners meet warp by warp, at flags that the launch before has lowered.
BANKSHOT_DEVICE uint32_t* partial_flag(const Schedule& schedule, int slot, int warp_in_cluster) {
  return schedule.flags + slot * flags_per_partial + warp_in_cluster;
}

BANKSHOT_DEVICE void announce_partial(const Schedule& schedule, const Work& work, int warp_in_cluster) {
  __syncwarp();
  if (lane_index() == 0) raise_flag(partial_flag(schedule, work.partial, warp_in_cluster));
}

// For a fragment of 16 rows.
template <class Fragment>
BANKSHOT_DEVICE void add_partials(float (&sums)[Fragment::size], const Schedule& schedule, const Work& work,
                                  const Output& d, TileOrigin at, int cols, int warp_in_cluster) {
  const int wanted_cols = at.row < d.m ? cols : 0;
#pragma unroll 1
  for (int slot = work.partial; slot < schedule.cut.partials_end(work); slot += schedule.cut.fine_tiles.value()) {
    wait_for_flag(partial_flag(schedule, slot, warp_in_cluster));
    const float* first = first_partial<Fragment>(schedule, work, slot, at);
#pragma unroll
    for (int i = 0; i < Fragment::size; i += 4) {
      const auto* source = reinterpret_cast<const float4*>(first + partial_offset<Fragment>(0, Fragment::col(i), 0));
      const float4 four = Fragment::col(i) < wanted_cols ? __ldcg(source) : float4{};
      sums[i] += four.x, sums[i + 1] += four.y, sums[i + 2] += four.z, sums[i + 3] += four.w;
    }
  }
}

}  // namespace bankshot::kernels
