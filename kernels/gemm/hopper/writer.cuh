// The epilogue that overlaps the next tile.
//
// Rounded to 16 bits, a finished tile takes half the registers. It waits there while the accumulators start on the
// next tile, and leaves one patch per step of K. The tensor cores idle only for the rounding, and the stores of all SMs
// reach L2 spread out instead of in one burst.
#pragma once

#include "gemm/hopper/mainloop.cuh"

namespace bankshot::kernels::hopper {

template <class Kernel>
class StagedWriter {
 public:
  BANKSHOT_DEVICE StagedWriter(const Params& params, char* shared, int warp)
      : params_(params), patches_(shared + Kernel::patches_offset + warp * Kernel::patches_per_warp * Patch::bytes) {}

  // `corner` is the warp's first element. The tile before must have left.
  BANKSHOT_DEVICE void take(const Sums<Kernel>& sums, TileOrigin corner) {
#pragma unroll
    for (int i = 0; i < pair_count; ++i) pairs_[i] = round_pair<Element>(sums[2 * i], sums[2 * i + 1]);
    corner_ = corner;
    next_ = 0;
  }

  BANKSHOT_DEVICE bool busy() const { return next_ < patch_count; }

  // Forgets the pairs, so that the compiler may use their registers until the next take().
  BANKSHOT_DEVICE void flush() {
#pragma unroll 1
    while (__builtin_expect(busy(), false)) write_next();
#pragma unroll
    for (uint32_t& pair : pairs_) pair = 0;
  }

  // Shared memory must outlive TMA's reads of it.
  BANKSHOT_DEVICE void close() {
#pragma unroll 1
    while (busy()) write_next();
    tma_wait_for_reads<0>();
  }

  BANKSHOT_DEVICE void write_next() {
    char* patch = patches_ + next_ % Kernel::patches_per_warp * Patch::bytes;
    tma_wait_for_reads<Kernel::patches_per_warp - 1>();
    __syncwarp();
    // Registers cannot be indexed at run time.
#pragma unroll
    for (int i = 0; i < patch_count; ++i) {
      if (i == next_) fill(shared_address(patch), pairs_ + i * pair_count / patch_count);
    }
    const TileOrigin at = moved(corner_, 0, next_++ * Patch::cols);
    if (__builtin_expect(params_.store_by_tma, true)) {
      fence_for_tma();
      __syncwarp();
      if (elect_one()) tma_store(params_.d_map, {at.col, at.row, at.batch}, shared_address(patch));
    } else {
      __syncwarp();
      write_patch<Element>(patch, params_.d, at);
    }
  }

 private:
  using Element = typename Kernel::Element;
  static constexpr int pair_count = Kernel::Fragment::size / 2;
  static constexpr int patch_count = Kernel::tile_n / Patch::cols;

  static BANKSHOT_DEVICE void fill(uint32_t patch, const uint32_t* pairs) {
    const int lane = lane_index();
#pragma unroll
    for (int col = 0; col < Patch::cols; col += 16) {
      store_matrices(patch + Patch::offset(lane % 16, col + lane / 16 * 8), pairs + col / 4);
    }
  }

  const Params& params_;
  char* patches_;
  uint32_t pairs_[pair_count] = {};
  TileOrigin corner_{};
  int next_ = patch_count;
};

// For fp32, whose pairs fill whole sectors as they are, and for tiles narrower than a patch.
template <class Kernel>
class DirectWriter {
 public:
  BANKSHOT_DEVICE DirectWriter(const Params& params, char*, int) : d_(params.d) {}

  BANKSHOT_DEVICE void take(const Sums<Kernel>& sums, TileOrigin corner) {
    store<typename Kernel::Element, typename Kernel::Fragment>(sums, d_, Kernel::Fragment::first(corner));
  }
  BANKSHOT_DEVICE bool busy() const { return false; }
  BANKSHOT_DEVICE void write_next() {}
  BANKSHOT_DEVICE void flush() {}
  BANKSHOT_DEVICE void close() {}

 private:
  const Output& d_;
};

}  // namespace bankshot::kernels::hopper
