// Every compiled GEMM kernel. The width of a Hopper tile, layouts, cluster shape and slicing are chosen at run time.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace bankshot::kernels {

enum class Family : std::uint8_t {
  hopper,      // fp16 and bf16: TMA and wgmma
  wide,        // the same with an fp32 D
  split,       // fp32 as three bf16 pieces, on the Hopper kernel
  mma,         // fp16 and bf16: cp.async, ldmatrix and mma.sync
  tiny,        // the same types, a warp to a tile and with no shared memory
  ffma,        // fp32 on the ordinary cores
  ffma_small,  // the same for few tiles: the warps of a block share out K
};

struct Config {
  Family family;
  int tile_m, tile_n, tile_k;
  int width_step = tile_n;  // a tile is as wide as any multiple of this, up to tile_n
  int blocks_per_sm = 1;    // the most that its registers allow
  int stages = 0;           // 0: as many as fit

  constexpr bool is_hopper() const { return family <= Family::split; }
  // Whether a Hopper kernel has registers for a second tile of 16-bit elements beside the sums.
  constexpr bool has_spare_tile() const { return family == Family::hopper && tile_m <= 128; }
  // Each width and pair of layouts is a loop of its own, so the rarer layouts get fewer widths.
  constexpr int width_step_for(bool a_k_major, bool b_k_major) const {
    return (a_k_major && b_k_major) || width_step >= 16 ? width_step : 32;
  }
};

inline constexpr std::array configs = {
    Config{.family = Family::hopper, .tile_m = 64, .tile_n = 128, .tile_k = 64, .width_step = 8, .blocks_per_sm = 2},
    Config{.family = Family::hopper, .tile_m = 128, .tile_n = 256, .tile_k = 64, .width_step = 8},
    Config{.family = Family::hopper, .tile_m = 192, .tile_n = 192, .tile_k = 64, .width_step = 8},
    Config{.family = Family::wide, .tile_m = 128, .tile_n = 256, .tile_k = 64, .width_step = 64},
    Config{.family = Family::split, .tile_m = 128, .tile_n = 128, .tile_k = 64},
    Config{.family = Family::mma, .tile_m = 128, .tile_n = 256, .tile_k = 64, .stages = 3},
    // 96 KiB: fits consumer cards
    Config{.family = Family::mma, .tile_m = 128, .tile_n = 128, .tile_k = 64, .blocks_per_sm = 2, .stages = 3},
    Config{.family = Family::ffma, .tile_m = 128, .tile_n = 256, .tile_k = 32, .stages = 2},
    Config{.family = Family::ffma, .tile_m = 128, .tile_n = 128, .tile_k = 32, .blocks_per_sm = 2, .stages = 2},
    Config{.family = Family::ffma, .tile_m = 64, .tile_n = 64, .tile_k = 16, .blocks_per_sm = 4, .stages = 2},
    Config{.family = Family::ffma_small, .tile_m = 32, .tile_n = 64, .tile_k = 64, .blocks_per_sm = 2, .stages = 3},
    Config{.family = Family::tiny, .tile_m = 16, .tile_n = 16, .tile_k = 16, .blocks_per_sm = 32},  // warps
};

constexpr int find_config(Family family, int tile_m) {
  int index = 0;
  while (configs.at(index).family != family || configs.at(index).tile_m != tile_m) ++index;
  return index;
}

// Calls `body` with configs[index] as a compile-time index, if that kernel is of `family`.
template <Family family, int candidate = 0, class Body>
void with_config(int index, const Body& body) {
  if constexpr (candidate < configs.size()) {
    if constexpr (configs[candidate].family == family) {
      if (index == candidate) return body(std::integral_constant<int, candidate>{});
    }
    with_config<family, candidate + 1>(index, body);
  }
}

}  // namespace bankshot::kernels
