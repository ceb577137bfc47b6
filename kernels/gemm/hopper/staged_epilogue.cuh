// The epilogue policy for a 16-bit D, which hides behind the main loop.
//
// Rounded to 16 bits, a tile takes half the registers of its sums. Such a spare tile serves twice in each main loop:
//
//   steps of K    | first few                | next few    | next       | ...  | end
//   spare tile    | the tile before leaves   | C arrives   |            |      | takes the finished tile
//   patches       | D on its way             | C           | the bias arrives, and waits
//
// All of it moves through the warp's own patches of shared memory, as chores between steps. The tensor cores idle only
// for the arithmetic, and the traffic of all SMs reaches L2 spread out instead of in bursts. A kernel without registers
// for a spare tile writes each tile at once, and takes no C.
//
// No branch here depends on the lane. One that did would cost the whole main loop its uniform registers.
#pragma once

#include <climits>

#include "gemm/hopper/finish.cuh"
#include "gemm/hopper/params.hpp"
#include "instructions/tma.cuh"

namespace bankshot::kernels::hopper {

template <class Kernel>
class StagedEpilogue {
 public:
  BANKSHOT_DEVICE StagedEpilogue(const Params& params, char* shared, int warp)
      : params_(params),
        chores_(params.chores),
        d_(params.d),
        buffers_(shared + params.layout.patches_offset + warp * params.layout.patches_per_warp * Patch::bytes),
        chore_(chores_.patches),
        end_(chores_.patches) {}

  // Has the chores fetch what take() will add to a tile. `corner` is the warp's first element.
  BANKSHOT_DEVICE void expect(TileOrigin corner) {
    corner_ = corner;
    end_ = chores_.end;
  }

  // INT_MAX if there is none.
  BANKSHOT_DEVICE int steps_until_chore(int steps_done) const {
    if (chore_ == end_) return INT_MAX;
    return steps_done == 0 ? 1 : chore_ > chores_.patches ? chores_.fetch_interval : chores_.write_interval;
  }

  BANKSHOT_DEVICE void do_chore() {
    const int chore = chore_++;
    if (Kernel::has_spare_tile && chore < chores_.patches) {
      write(chore);
      if (chores_.prefetches_c && end_ > chores_.patches) prefetch_c(chore);
    } else if (Kernel::has_spare_tile && chore < chores_.c_end) {
      fetch_c(chore - chores_.patches);
    } else {
      claim_buffers();
      request_bias<Element>(buffers_, d_, corner_);
    }
  }

  BANKSHOT_DEVICE void take(typename Kernel::Sums& sums, TileOrigin corner) {
#pragma unroll 1
    while (__builtin_expect(chore_ < end_, false)) do_chore();
    if (__builtin_expect(!d_.plain, false)) {
      finish_sums<Element>(sums, d_, params_.tile_n, Kernel::has_spare_tile && d_.c().data != nullptr, spare_,
                           buffers_);
      if (d_.gated) corner.col /= 2;
    }
#pragma unroll
    for (int i = 0; i < most_patches * patch_pairs; ++i) spare_[i] = round_pair<Element>(sums[2 * i], sums[2 * i + 1]);
    d_corner_ = corner;
    end_ = chores_.patches;
    chore_ = corner.row < d_.m ? 0 : end_;
    if (!Kernel::has_spare_tile) write_rest();
  }

  // Writes what is left of the tile before, and forgets it, so that the compiler may use its registers.
  BANKSHOT_DEVICE void flush() {
    if (Kernel::has_spare_tile) write_rest();
#pragma unroll
    for (uint32_t& pair : spare_) pair = 0;
  }

  // Shared memory must outlive TMA's reads of it.
  BANKSHOT_DEVICE void close() {
    flush();
    tma_wait_for_reads<0>();
  }

 private:
  using Element = typename Kernel::Element;
  static_assert(Patch::bytes == patch_bytes && Patch::cols == gate_run);
  static constexpr int most_patches = Kernel::widest / Patch::cols;

  // Of a patch that starts at column `col` of D, those inside both the tile and D.
  BANKSHOT_DEVICE int cols_of(int patch, int col) const {
    return min(min(chores_.width.value() - patch * Patch::cols, Patch::cols), d_.n - col);
  }

  // Calls move(address, pairs) for each 16 columns of a patch of the spare tile.
  template <class Move>
  BANKSHOT_DEVICE void for_each_matrix(int patch, const char* buffer, const Move& move) {
    const uint32_t first = shared_address(buffer) + Patch::offset(lane_index() % 16, lane_index() / 16 * 8);
    with_patch<most_patches>(patch, [&](int constant) {
#pragma unroll
      for (int col = 0; col < Patch::cols; col += 16) move(first ^ col * 2, spare_ + constant * patch_pairs + col / 4);
    });
  }

  BANKSHOT_DEVICE void write_rest() {
#pragma unroll 1
    while (chore_ < chores_.patches) write(chore_++);
  }

  BANKSHOT_DEVICE void write(int patch) {
    // Take the buffer that was used longest ago.
    char* buffer = buffers_ + turn_;
    turn_ ^= chores_.other_buffer;
    chores_.other_buffer != 0 ? tma_wait_for_reads<1>() : tma_wait_for_reads<0>();
    __syncwarp();
    for_each_matrix(patch, buffer, [](uint32_t address, uint32_t* pairs) { store_matrices(address, pairs); });

    const TileOrigin at = moved(d_corner_, 0, patch * Patch::cols);
    if (__builtin_expect(!chores_.store_by_tma, false)) {
      __syncwarp();
      return write_patch<Element>(buffer, d_, at, cols_of(patch, at.col));
    }
    const bool by_tiles = d_corner_.col < chores_.sections_end;
    const int section = by_tiles ? chores_.width.divide(d_corner_.col).quotient : 0;
    fence_for_tma();
    __syncwarp();
    tma_store(params_.d_maps[by_tiles], section, {by_tiles ? patch * Patch::cols : at.col, at.row, at.batch},
              shared_address(buffer));
  }

  // Waits until neither TMA nor a lane is reading them.
  static BANKSHOT_DEVICE void claim_buffers() {
    tma_wait_for_reads<0>();
    __syncwarp();
  }

  // All SMs would ask for C at the same moment, and hold up the operands. So L2 gets it a patch at a time, beforehand.
  BANKSHOT_DEVICE void prefetch_c(int patch) const {
    const TileOrigin at = moved(corner_, lane_index() / 2, patch * Patch::cols + lane_index() % 2 * Patch::cols / 2);
    prefetch_line(element_at<Element>(d_.c(), {at.batch, min(at.row, d_.m - 1), min(at.col, d_.n - 1)}));
  }

  // Each round takes in the patches of C that the round before asked for, and asks for as many more.
  BANKSHOT_DEVICE void fetch_c(int round) {
    const int per_round = params_.layout.patches_per_warp, first = round * per_round;
    wait_for_copies<0>();
    __syncwarp();
#pragma unroll 1
    for (int patch = max(first - per_round, 0), i = 0; patch < min(first, chores_.patches); ++patch, ++i) {
      for_each_matrix(patch, buffers_ + i * Patch::bytes,
                      [](uint32_t address, uint32_t* pairs) { load_matrices(address, pairs); });
    }
    claim_buffers();
#pragma unroll 1
    for (int patch = first; patch < min(first + per_round, chores_.patches); ++patch) {
      const TileOrigin at = moved(corner_, 0, patch * Patch::cols);
      request_patch<Element>(buffers_ + (patch - first) * Patch::bytes, d_.c(), at, d_.m - at.row,
                             cols_of(patch, at.col));
    }
  }

  const Params& params_;
  const Chores& chores_;
  const Output& d_;
  char* buffers_;
  uint32_t spare_[most_patches * patch_pairs] = {};
  TileOrigin d_corner_{}, corner_{};  // of the spare tile, and of the one being multiplied
  int chore_, end_;
  int turn_ = 0;  // the offset of the next buffer
};

}  // namespace bankshot::kernels::hopper
