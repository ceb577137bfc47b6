// The Hopper kernel's shared memory, which the host lays out for the tile's width:
//
//   | barriers | stage 0: A, B | stage 1 | ... | each consumer warp's patches |
#pragma once

#include "common/arithmetic.hpp"

namespace bankshot::kernels::hopper {

constexpr int tile_k = 64;  // 128 bytes: one row of the widest swizzle
constexpr int row_bytes = tile_k * 2;
constexpr int patch_rows = 16, patch_cols = 64, patch_bytes = patch_rows * patch_cols * 2;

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

// When a block lets the next launch of the stream start.
enum class NextLaunch : std::uint8_t { at_once, at_last_stores, at_exit };

constexpr int most_stages = 24, most_consumer_warps = 12;

// Aligned like a swizzle's period, since the stages follow.
struct alignas(1024) Barriers {
  struct OfStage {
    uint64_t full, empty;
  } stages[most_stages];
  struct OfWarp {
    uint64_t sums_delivered, c_arrived[2];
  } warps[most_consumer_warps];
  uint64_t rings_idle;
};

struct SharedLayout {
  int stages, stage_vectors;
  int patches_per_warp, patches_offset, bytes;
  bool borrows_stage;  // for the patches, once the block's only tile has been multiplied

  int ring_bytes() const { return stages * stage_vectors * vector_bytes; }
};

BANKSHOT_HOST_DEVICE constexpr int warp_sums_bytes(int tile_n) { return patch_rows * tile_n * sizeof(float); }

// What the layers of a cluster send into one block's ring.
constexpr int inbox_bytes(int tile_m, int tile_n, int layers) {
  return ceil_div(tile_m / patch_rows, layers) * (layers - 1) * warp_sums_bytes(tile_n);
}

}  // namespace bankshot::kernels::hopper
