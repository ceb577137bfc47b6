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
  BANKSHOT_DEVICE StagedEpilogue(const Params& params, Barriers* barriers, int warp)
      : params_(params),
        chores_(params.chores),
        d_(params.d),
        buffers_(reinterpret_cast<char*>(barriers) + params.layout.patches_offset +
                 warp * params.layout.patches_per_warp * Patch::bytes),
        c_barriers_(shared_address(barriers->warps[warp].c_arrived)),
        chore_(chores_.patches),
        end_(chores_.patches) {}

  // For one thread of each consumer warp.
  static BANKSHOT_DEVICE void init(Barriers::OfWarp& barriers) {
    if constexpr (Kernel::has_spare_tile) {
      for (uint64_t& barrier : barriers.c_arrived) mbarrier_init(shared_address(&barrier), 1);
    }
  }

  static BANKSHOT_DEVICE void prefetch_maps(const Params& params) {
    if (!elect_one()) return;
    const Chores& chores = params.chores;
    const int sections = chores.sections_end > 0;
    if (chores.store_by_tma) tma_prefetch_map(params.d_maps[sections]);
    if (chores.c_by_tma) tma_prefetch_map(params.c_maps[sections]);
  }

  // Has the chores fetch what take() will add to a tile. `corner` is the warp's first element.
  BANKSHOT_DEVICE void expect(TileOrigin corner) {
    corner_ = corner;
    end_ = chores_.end;
  }

  // INT_MAX if there is none.
  BANKSHOT_DEVICE int steps_until_chore(int steps_done) const {
    if (chore_ == end_) return INT_MAX;
    if (steps_done == 0) return chores_.first_step;
    return chore_ > chores_.patches ? chores_.fetch_interval : chores_.write_interval;
  }

  BANKSHOT_DEVICE void do_chore() {
    const int chore = chore_++;
    if (Kernel::has_spare_tile && chore < chores_.patches) {
      write(chore);
      // All SMs would ask for C at the same moment, and hold up the operands. So L2 gets it beforehand, bit by bit.
      if (chores_.prefetches_c && end_ > chores_.patches) tma_prefetch(box_of_c(chore));
    } else if (Kernel::has_spare_tile && chore < chores_.c_end) {
      wait_for_previous_kernel();
      fetch_c(chore - chores_.patches);
    } else {
      wait_for_previous_kernel();
      claim_buffers();
      request_bias<Element>(buffers_, d_, corner_);
    }
  }

  BANKSHOT_DEVICE void take(typename Kernel::Sums& sums, TileOrigin corner) {
#pragma unroll 1
    while (__builtin_expect(chore_ < end_, false)) do_chore();
    finish_sums<Element, Kernel::has_spare_tile>(sums, spare_, params_, buffers_);
    corner.col >>= d_.gated;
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
    if (Kernel::has_spare_tile && chores_.store_by_tma && chore_ == 0) return write_last();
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

  // The block's last tile has nothing to hide behind. The lanes' own stores start sooner than TMA's, and the block need
  // not wait for them.
  BANKSHOT_DEVICE void write_last() {
    const int row = lane_index() / 8, col = lane_index() % 8 * 8;
    const int rows = d_.m - d_corner_.row - row, cols = min(chores_.width.value(), d_.n - d_corner_.col) - col;
    Element* first = element_at<Element>(d_, moved(d_corner_, row, col));
    claim_buffers();
    for_each_patch<most_patches>(chores_.width.value(), [&](int patch) {
      for_each_matrix(patch, buffers_, [](uint32_t address, uint32_t* pairs) { store_matrices(address, pairs); });
      __syncwarp();
      Vector<Element> runs[Patch::rows / 4];
#pragma unroll
      for (int i = 0; i < Patch::rows / 4; ++i) {
        runs[i] = load_aligned<8>(reinterpret_cast<const Element*>(buffers_ + Patch::offset(4 * i + row, col)));
      }
      __syncwarp();
#pragma unroll
      for (int i = 0; i < Patch::rows / 4; ++i) {
        store_whole(first + 4 * i * d_.ld + patch * Patch::cols, runs[i], 4 * i < rows && patch * Patch::cols < cols);
      }
    });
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
    fence_for_tma();
    __syncwarp();
    tma_store(box_of(params_.d_maps, d_corner_, patch), shared_address(buffer), chores_.store_policy);
  }

  BANKSHOT_DEVICE SectionBox box_of(const CUtensorMap (&maps)[2], TileOrigin corner, int patch) const {
    const bool by_tiles = corner.col < chores_.sections_end;
    return {&maps[by_tiles], patch * Patch::cols + (by_tiles ? 0 : corner.col), corner.row,
            by_tiles ? chores_.width.divide(corner.col).quotient : 0, corner.batch};
  }

  BANKSHOT_DEVICE SectionBox box_of_c(int patch) const {
    return box_of(params_.c_maps, {d_.c().batch_stride != 0 ? corner_.batch : 0, corner_.row, corner_.col}, patch);
  }

  // Waits until neither TMA nor a lane is reading them.
  static BANKSHOT_DEVICE void claim_buffers() {
    tma_wait_for_reads<0>();
    __syncwarp();
  }

  // Each round takes in the patches of C that the round before asked for, and asks for as many more.
  BANKSHOT_DEVICE void fetch_c(int round) {
    const int per_round = params_.layout.patches_per_warp, first = round * per_round;
    __syncwarp();
#pragma unroll 1
    for (int patch = max(first - per_round, 0), i = 0; patch < min(first, chores_.patches); ++patch, ++i) {
      if (chores_.c_by_tma) mbarrier_wait(c_barrier(i), c_parities_ >> i & 1);
      c_parities_ ^= 1 << i;
      for_each_matrix(patch, buffers_ + i * Patch::bytes,
                      [](uint32_t address, uint32_t* pairs) { load_matrices(address, pairs); });
    }
    if (first >= chores_.patches) return;
    fence_for_tma();
    claim_buffers();
#pragma unroll 1
    for (int patch = first, i = 0; patch < min(first + per_round, chores_.patches); ++patch, ++i) {
      char* buffer = buffers_ + i * Patch::bytes;
      if (__builtin_expect(chores_.c_by_tma, true)) {
        tma_load(shared_address(buffer), box_of_c(patch), c_barrier(i), Patch::bytes);
      } else {
        const TileOrigin at = moved(corner_, 0, patch * Patch::cols);
        read_patch<Element>(buffer, d_.c(), at, d_.m - at.row, cols_of(patch, at.col));
      }
    }
  }

  BANKSHOT_DEVICE uint32_t c_barrier(int buffer) const { return c_barriers_ + buffer * sizeof(uint64_t); }

  const Params& params_;
  const Chores& chores_;
  const Output& d_;
  char* buffers_;
  uint32_t c_barriers_;  // one for each buffer
  int c_parities_ = 0;
  uint32_t spare_[most_patches * patch_pairs] = {};
  TileOrigin d_corner_{}, corner_{};  // of the spare tile, and of the one being multiplied
  int chore_, end_;
  int turn_ = 0;  // the offset of the next buffer
};

}  // namespace bankshot::kernels::hopper
