// The scheduler of every GEMM kernel: which part of the product is work item i? Worker w, a block or a cluster, takes
// items w, w + workers, ... until one is empty.
//
// Tiles are numbered down bands of a few tile rows, left to right and then back, so that the tiles in flight together
// form a near-square whose panels of A and B are shared in L2.
//
// The tiles of a last, partly filled wave may be cut along K, to give the idle workers something to do. These helpers
// leave fp32 sums in the workspace, which are added in a fixed order: by the tile's owner, which computes the rest of K
// meanwhile, or, if there are no owners, by a second kernel. Unlike stream-K, all owners, and all helpers, move through
// K in step, and so keep sharing their panels.
//
// If owners outnumber helpers, the helpers go round several times and take a single slice from each tile. The tiles
// that would leave a round partly filled are cut finer instead, and come first.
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

constexpr int flags_per_partial = 48;  // the most consumer warps in a cluster

struct Work {
  TileOrigin tile;
  int first_step, steps;  // along K, `step_stride` apart; no steps, no work
  Role role;
  int partial;  // the slot that a helper fills, or the first that an owner adds
};

struct Schedule {
  int tile_m = 0, tile_n = 0;  // of a whole cluster
  int tiles_n = 0;
  int steps = 0;
  int whole_tiles = 0, items = 0;
  int helpers = 0, owners = 0;
  int slices = 0, cut_partials = 0;        // that helpers compute, for each of the `cut_tiles` and for all of them
  int slice_steps = 0, long_slices = 0;    // the first `long_slices` take one step more
  int single_tiles = 0, single_steps = 0;  // these follow the `cut_tiles`
  // Above 1, slices take the steps in turns, so that together they read long runs of a row and DRAM opens fewer pages.
  int step_stride = 1;
  int full_bands = 0;
  Divisor workers, tiles_per_matrix, tiles_per_band, band_rows, last_band_rows, cut_tiles;
  float* partials = nullptr;
  uint64_t* flags = nullptr;  // a helper warp writes `token` here when its sums are out
  uint64_t token = 0;

  BANKSHOT_HOST_DEVICE int partial_count() const { return cut_partials + single_tiles; }
  BANKSHOT_HOST_DEVICE int64_t partial_elements() const { return int64_t{tile_m} * tile_n; }

  // An owner adds the slots from `work.partial` up to this one, `cut_tiles` apart.
  BANKSHOT_HOST_DEVICE int partials_end(const Work& work) const {
    return work.partial < cut_partials ? cut_partials : work.partial + 1;
  }

  BANKSHOT_HOST_DEVICE TileOrigin origin(int tile) const {
    const auto [batch, in_matrix] = tiles_per_matrix.divide(tile);
    const auto [band, in_band] = tiles_per_band.divide(in_matrix);
    const Divisor::Result full = band_rows.divide(in_band), last = last_band_rows.divide(in_band);
    const auto [col, row] = band < full_bands ? full : last;
    return {batch, (band * band_rows.value() + row) * tile_m, (band % 2 == 0 ? col : tiles_n - 1 - col) * tile_n};
  }

  BANKSHOT_HOST_DEVICE Work work(int item) const {
    Work work{{}, 0, 0, Role::whole, 0};
    if (item >= items) return work;
    int tile = item;
    work.steps = steps;
    if (__builtin_expect(item >= whole_tiles, false)) {
      // Helpers are the first workers: a GPU starts blocks in order, so no owner waits for one that is not running.
      const auto [round, worker] = workers.divide(item - whole_tiles);
      const bool helps = worker < helpers;
      work.role = helps ? Role::helper : Role::owner;
      const int index = helps ? round * helpers + worker : worker - helpers;
      const int single = index - (helps ? cut_partials : cut_tiles.value());
      const auto [helped_slice, cut_tile] = cut_tiles.divide(index);
      const int slice = helps ? helped_slice : slices;
      const int before = single < 0 ? slice * slice_steps + (slice < long_slices ? slice : long_slices)
                         : helps    ? 0
                                    : single_steps;
      const int helped_steps = single < 0 ? slice_steps + (slice < long_slices) : single_steps;
      const bool exists = helps ? single < single_tiles : round == 0 && index < owners;
      work.partial = single < 0 ? index : cut_partials + single;
      work.first_step = step_stride > 1 ? slice : before;
      work.steps = !exists ? 0 : helps ? helped_steps : steps - before;
      tile = whole_tiles + (single < 0 ? cut_tile : cut_tiles.value() + single);
    }
    work.tile = origin(tile);
    return work;
  }
};

}  // namespace bankshot::kernels
