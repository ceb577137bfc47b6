// What the parts of the mma kernel share: its sizes, and the layout of its ring of stages.
#pragma once

#include <cute/tensor.hpp>

#include "gemm/configs.hpp"
#include "gemm/epilogue.cuh"

namespace bankshot::kernels::mma {

constexpr int warp_tile = 64;
constexpr int tile_k = 64;
using Fragment = TensorCoreFragment<warp_tile, warp_tile>;

// Moving data needs only its width, so one set of layouts serves both types.
using Bits = cute::half_t;

// A stage holds an operand as slabs of 64 rows x 64 of K, contiguous in the direction that global memory is. XOR-ing
// the 16-byte column with the 128-byte line spreads the eight lines of an ldmatrix over all banks.
template <bool k_major>
using Slab = decltype(cute::composition(
    cute::Swizzle<3, 3, 3>{},
    cute::Layout<cute::Shape<cute::_64, cute::_64>,
                 std::conditional_t<k_major, cute::Stride<cute::_64, cute::_1>, cute::Stride<cute::_1, cute::_64>>>{}));
constexpr int slab_elements = warp_tile * tile_k;
constexpr int line_bytes = tile_k * sizeof(Bits);

template <class T, int index>
struct Traits {
  using Element = T;
  static constexpr Config config = configs[index];
  static constexpr int tile_m = config.tile_m, tile_n = config.tile_n;
  static constexpr int stages = config.stages, blocks_per_sm = config.blocks_per_sm;
  static constexpr int warps_m = tile_m / warp_tile, threads = warps_m * tile_n / warp_tile * warp_lanes;
  static constexpr int stage_bytes = (tile_m + tile_n) * line_bytes, shared_bytes = stages * stage_bytes;
  static constexpr int last_stage = shared_bytes - stage_bytes;
  static_assert(config.tile_k == tile_k);
};

// Read afresh each time. Otherwise all that follows from it is computed before the loop over tiles, and takes registers
// from the main loop.
BANKSHOT_DEVICE int thread_index() {
  int index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  __builtin_assume(index >= 0);
  return index;
}

// The byte offsets of two stages: the next to be multiplied, and the one before it, which is free.
template <class Kernel>
struct Cursor {
  int reading = 0, loading = Kernel::last_stage;

  BANKSHOT_DEVICE void turn() {
    loading = reading;
    reading = reading == Kernel::last_stage ? 0 : reading + Kernel::stage_bytes;
  }
};

}  // namespace bankshot::kernels::mma
