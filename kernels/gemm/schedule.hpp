// The scheduler of every GEMM kernel: which part of the product is work item i?
//
// Tiles are numbered down bands of a few tile rows, left to right and then back, so that the tiles in flight together
// form a near-square whose panels of A and B are shared in L2. The tiles of a last, partly filled wave may be cut into
// slices of K; each slice leaves fp32 sums in the workspace, and a second kernel adds them in a fixed order.
#pragma once

#include "common/arithmetic.hpp"

namespace bankshot::kernels {

struct TileOrigin {
  int batch, row, col;
};

BANKSHOT_HOST_DEVICE TileOrigin moved(TileOrigin origin, int rows, int cols) {
  return {origin.batch, origin.row + rows, origin.col + cols};
}

struct Work {
  TileOrigin tile;
  int first_step, steps;  // along K
  int partial;            // the slot for this slice's sums; negative for a whole tile
};

struct Schedule {
  int tile_m = 0, tile_n = 0;  // of a whole cluster
  int tiles_n = 0;
  int steps = 0;
  int items = 0;
  int whole_tiles = 0;
  int slices = 1;
  int short_slice_steps = 0, long_slices = 0;  // the first `long_slices` take one step more
  int full_bands = 0;
  Divisor tiles_per_matrix, tiles_per_band, band_rows, last_band_rows, sliced_tiles;
  float* partials = nullptr;

  BANKSHOT_HOST_DEVICE int partial_count() const { return items - whole_tiles; }
  BANKSHOT_HOST_DEVICE int64_t partial_elements() const { return int64_t{tile_m} * tile_n; }

  BANKSHOT_HOST_DEVICE TileOrigin origin(int tile) const {
    const auto [batch, in_matrix] = tiles_per_matrix.divide(tile);
    const auto [band, in_band] = tiles_per_band.divide(in_matrix);
    const auto [col, row] = band < full_bands ? band_rows.divide(in_band) : last_band_rows.divide(in_band);
    return {batch, (band * band_rows.value() + row) * tile_m, (band % 2 == 0 ? col : tiles_n - 1 - col) * tile_n};
  }

  BANKSHOT_HOST_DEVICE Work work(int item) const {
    const int partial = item - whole_tiles;
    // Neighbouring items take the same slice of different tiles, and so still share panels.
    const auto [slice, tile] = sliced_tiles.divide(partial < 0 ? 0 : partial);
    const bool is_long = slice < long_slices;
    return {origin(partial < 0 ? item : whole_tiles + tile),
            slice * short_slice_steps + (is_long ? slice : long_slices),
            partial < 0 ? steps : short_slice_steps + is_long, partial};
  }
};

}  // namespace bankshot::kernels
