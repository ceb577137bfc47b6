// The scheduler of every GEMM kernel: which part of the product is work item i? Worker w, a block or a cluster, takes
// items w, w + workers, ... until one is empty. Whole tiles come first, then the slices of the tiles that are cut.
#pragma once

#include "common/arithmetic.hpp"

namespace bankshot::kernels {

struct TileOrigin {
  int batch, row, col;
};

BANKSHOT_HOST_DEVICE TileOrigin moved(TileOrigin origin, int rows, int cols) {
  return {origin.batch, origin.row + rows, origin.col + cols};
}

enum class Role : int { whole, helper, owner };  // NOLINT(performance-enum-size): it lives in a register

constexpr int flags_per_partial = 96;  // the most consumer warps in a cluster

struct Work {
  TileOrigin tile;
  int first_step, steps;  // along K, `step_stride` apart; no steps, no work
  Role role;
  int partial;  // the slot that a helper fills, or the first that an owner adds
};

// Tiles are numbered down bands of a few tile rows, left to right and then back, so that the tiles in flight together
// form a near-square whose panels of A and B are shared in L2.
struct TileOrder {
  int tiles_n = 0, full_bands = 0;
  Divisor tiles_per_matrix, tiles_per_band, band_rows, last_band_rows;

  // Counted in tiles.
  BANKSHOT_HOST_DEVICE TileOrigin position(int tile) const {
    const auto [batch, in_matrix] = tiles_per_matrix.divide(tile);
    const auto [band, in_band] = tiles_per_band.divide(in_matrix);
    const Divisor::Result full = band_rows.divide(in_band), last = last_band_rows.divide(in_band);
    const auto [col, row] = band < full_bands ? full : last;
    return {batch, band * band_rows.value() + row, band % 2 == 0 ? col : tiles_n - 1 - col};
  }
};

// The tiles of a last, partly filled wave may be cut along K, to give the idle workers something to do. These helpers
// leave fp32 sums in slots of the workspace, which are added in a fixed order: by the tile's owner, which computes the
// rest of K meanwhile, or, if there are no owners, by a second kernel. Unlike stream-K, all owners, and all helpers,
// move through K in step, and so keep sharing their panels.
//
// A fine tile has several helpers. If owners outnumber helpers, the helpers go round several times and take a single
// slice from each of the coarse tiles; only the tiles that would leave a round partly filled are then fine.
//
//   tiles   | fine | coarse |
//   slots   | slice 0 of each fine tile | slice 1 of each | ... | the slice of each coarse tile |
struct Cut {
  int helpers = 0, owners = 0;
  Divisor fine_tiles;
  int slices = 0;                        // that helpers take from a fine tile
  int slice_steps = 0, long_slices = 0;  // the first `long_slices` take one step more
  int coarse_tiles = 0, coarse_steps = 0;
  // Above 1, slices take the steps in turns, so that together they read long runs of a row and DRAM opens fewer pages.
  int step_stride = 1;

  struct Slice {
    int tile, first_step, steps, slot;
  };

  BANKSHOT_HOST_DEVICE int fine_slots() const { return fine_tiles.value() * slices; }
  BANKSHOT_HOST_DEVICE int slots() const { return fine_slots() + coarse_tiles; }

  // An owner adds the slots from `work.partial` up to this one, `fine_tiles` apart.
  BANKSHOT_HOST_DEVICE int partials_end(const Work& work) const {
    return work.partial < fine_slots() ? fine_slots() : work.partial + 1;
  }

  BANKSHOT_HOST_DEVICE int steps_before(int slice) const {
    return slice * slice_steps + (slice < long_slices ? slice : long_slices);
  }

  BANKSHOT_HOST_DEVICE int first_step(int slice) const { return step_stride > 1 ? slice : steps_before(slice); }

  BANKSHOT_HOST_DEVICE Slice of_helper(int slot) const {
    if (slot >= slots()) return {};
    if (slot >= fine_slots()) return {fine_tiles.value() + slot - fine_slots(), 0, coarse_steps, slot};
    const auto [slice, tile] = fine_tiles.divide(slot);
    return {tile, first_step(slice), slice_steps + (slice < long_slices), slot};
  }

  // What the helpers leave of a tile's `steps`.
  BANKSHOT_HOST_DEVICE Slice of_owner(int tile, int steps) const {
    if (tile >= owners) return {};
    const int coarse = tile - fine_tiles.value();
    if (coarse >= 0) return {tile, coarse_steps, steps - coarse_steps, fine_slots() + coarse};
    return {tile, first_step(slices), steps - steps_before(slices), tile};
  }
};

struct Schedule {
  int tile_m = 0, tile_n = 0;  // of a whole cluster
  int steps = 0;
  int whole_tiles = 0, items = 0;
  Divisor workers;
  Divisor layers;  // of a cluster, which take the steps of a whole tile in turns
  TileOrder order;
  Cut cut;
  float* partials = nullptr;
  uint32_t* flags = nullptr;  // a helper warp raises its own when its sums are out

  BANKSHOT_HOST_DEVICE int64_t partial_elements() const { return int64_t{tile_m} * tile_n; }

  BANKSHOT_HOST_DEVICE TileOrigin origin(int tile) const {
    const TileOrigin position = order.position(tile);
    return {position.batch, position.row * tile_m, position.col * tile_n};
  }

  BANKSHOT_HOST_DEVICE Work work(int item, int layer = 0) const {
    if (item >= items) return {};
    Role role = Role::whole;
    Cut::Slice slice{item, layer, layers.divide(steps - layer + layers.value() - 1).quotient, 0};
    if (__builtin_expect(item >= whole_tiles, false)) {
      // Helpers are the first workers: a GPU starts blocks in order, so no owner waits for one that is not running.
      const auto [round, worker] = workers.divide(item - whole_tiles);
      role = worker < cut.helpers ? Role::helper : Role::owner;
      slice = role == Role::helper ? cut.of_helper(round * cut.helpers + worker)
                                   : cut.of_owner(round * cut.owners + worker - cut.helpers, steps);
      slice.tile += whole_tiles;
    }
    return {origin(slice.tile), slice.first_step, slice.steps, role, slice.slot};
  }
};

}  // namespace bankshot::kernels
