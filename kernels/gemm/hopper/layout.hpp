// The Hopper kernel's shared memory, which the host lays out for the tile's width:
//
//   | stage 0: A, B | stage 1 | ... | each consumer warp's patches | barriers: the ring's, the layers', C's |
#pragma once

#include <algorithm>

#include "common/arithmetic.hpp"
#include "gemm/configs.hpp"

namespace bankshot::kernels::hopper {

constexpr int tile_k = 64;  // 128 bytes: one row of the widest swizzle
constexpr int row_bytes = tile_k * 2;
constexpr int patch_rows = 16, patch_cols = 64, patch_bytes = patch_rows * patch_cols * 2;
constexpr int barrier_pair_bytes = 16;

// A stage holds `rows` x 64 of an operand. K-major, that is `rows` swizzled rows of 128 bytes. Otherwise it is one or
// more slabs, each 64 rows (along K) of this many elements.
constexpr int widest_slab = 64;
BANKSHOT_HOST_DEVICE constexpr int slab_width(int rows) { return rows < widest_slab ? rows : widest_slab; }

constexpr int stage_rows(int rows, bool k_major) { return k_major ? rows : round_up(rows, slab_width(rows)); }

// Of the `blocks` of a cluster that want the same `rows` of an operand, how many share out their load by multicast. A
// share is whole periods of the swizzle. Failing that, each block loads all, and the GPC merges what requests it can.
constexpr int multicast_blocks(int blocks, int rows, bool k_major) {
  return (k_major ? rows : tile_k) % (8 * blocks) == 0 ? blocks : 1;
}

struct SharedLayout {
  int stages, stage_vectors;
  int patches_per_warp;
  int patches_offset, barriers_offset, layer_barriers_offset, c_barriers_offset, bytes;
};

constexpr int layer_barriers_bytes = 128, c_barriers_bytes = 128;
BANKSHOT_HOST_DEVICE constexpr int warp_sums_bytes(int tile_n) { return patch_rows * tile_n * sizeof(float); }

// What the layers of a cluster send into one block's ring.
constexpr int inbox_bytes(int tile_m, int tile_n, int layers) {
  return ceil_div(tile_m / patch_rows, layers) * (layers - 1) * warp_sums_bytes(tile_n);
}

inline SharedLayout lay_out_shared(const Config& config, int tile_n, bool b_k_major, int blocks_per_sm) {
  constexpr int sm_bytes = 228 * 1024, reserved_per_block = 1024, most_stages = 24;
  const int room = sm_bytes / blocks_per_sm - reserved_per_block - layer_barriers_bytes - c_barriers_bytes;
  const int stage_bytes = (config.tile_m + stage_rows(tile_n, b_k_major)) * row_bytes;
  const auto with_patches = [&](int per_warp) {
    const int patches = config.tile_m / patch_rows * per_warp * patch_bytes;
    const int stages = std::min((room - patches) / (stage_bytes + barrier_pair_bytes), most_stages);
    const int ring = stages * stage_bytes, barriers_end = ring + patches + stages * barrier_pair_bytes;
    return SharedLayout{.stages = stages,
                        .stage_vectors = stage_bytes / vector_bytes,
                        .patches_per_warp = per_warp,
                        .patches_offset = ring,
                        .barriers_offset = ring + patches,
                        .layer_barriers_offset = barriers_end,
                        .c_barriers_offset = barriers_end + layer_barriers_bytes,
                        .bytes = barriers_end + layer_barriers_bytes + c_barriers_bytes};
  };
  if (config.family != Family::hopper) return with_patches(0);
  // A second patch lets one be filled while the other leaves, but is not worth a stage of a short ring.
  const SharedLayout one = with_patches(1), two = with_patches(2);
  return tile_n > patch_cols && two.stages >= std::min(one.stages, 6) ? two : one;
}

}  // namespace bankshot::kernels::hopper
