// Every compiled GEMM kernel. Layouts, cluster shape, slicing and the epilogue are chosen at run time.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace bankshot::kernels {

enum class Family : std::uint8_t {
  hopper,  // fp16 and bf16: TMA and wgmma
  split,   // fp32 as three bf16 pieces, on the Hopper kernel
  mma,     // fp16 and bf16: cp.async, ldmatrix and mma.sync
  ffma     // fp32 on the ordinary cores
};

struct Config {
  Family family;
  int tile_m, tile_n, tile_k;
  int stages;
  int blocks_per_sm;
  int staging_buffers;  // per warp, on the way to D; with none, sums are stored straight from registers
};

inline constexpr std::array configs = {
    Config{Family::hopper, 128, 256, 64, 4, 1, 2},  //
    Config{Family::hopper, 192, 192, 64, 4, 1, 1},  // the fewest loads for its size
    Config{Family::hopper, 128, 192, 64, 5, 1, 1}, Config{Family::hopper, 128, 128, 64, 6, 1, 2},
    Config{Family::hopper, 128, 64, 64, 8, 1, 1},  Config{Family::hopper, 64, 128, 64, 8, 1, 2},
    Config{Family::hopper, 64, 64, 64, 13, 1, 1},  Config{Family::hopper, 64, 32, 64, 16, 1, 0},
    Config{Family::split, 128, 128, 64, 7, 1, 0},  Config{Family::mma, 128, 256, 64, 3, 1, 1},
    Config{Family::mma, 128, 128, 64, 3, 2, 1},  // 96 KiB: fits consumer cards
    Config{Family::ffma, 128, 256, 32, 2, 1, 0},   Config{Family::ffma, 128, 128, 32, 2, 2, 0},
    Config{Family::ffma, 64, 64, 16, 2, 4, 0},
};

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
