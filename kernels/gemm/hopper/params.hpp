// The arguments of the Hopper kernel.
#pragma once

#include "gemm/configs.hpp"
#include "gemm/hopper/layout.hpp"
#include "gemm/hopper/tensor_map.hpp"
#include "gemm/problem.hpp"
#include "gemm/schedule.hpp"
#include "instructions/l2_policy.hpp"

namespace bankshot::kernels::hopper {

// How one operand gets into a stage. A line is a row of the swizzle, and a share is the lines of a box: the blocks that
// need the same rows each load one share, for all.
struct Source {
  L2Policy policy = L2Policy::normal;
  int rows, tile_rows;
  int gate_rows;  // of a gated B: from a gate to its value
  int16_t share_lines, line_bytes;
  int k_step;       // from one stage of a block to its next
  uint8_t sharers;  // a bit for each block that shares with the cluster's first
  bool k_major, batched, constant, has_edge;
};

struct OperandMaps {
  CUtensorMap whole;
  CUtensorMap edge;  // its box has only the lines that the last share of a K-major operand has
};

// What the staged epilogue does between steps of K. Chores are numbered: one for each patch of the tile before, then
// the rounds that fetch C, then one for the bias.
struct Chores {
  L2Policy store_policy = L2Policy::normal;
  int patches, c_end, end;
  int first_step, write_interval, fetch_interval;  // in steps
  int other_buffer;                                // its offset, if a warp has two
  Divisor width;                                   // of a tile's part of D
  int sections_end;  // tiles that start before this column are stored through the second map
  bool store_by_tma, c_by_tma, prefetches_c;
};

// What follows the product. Unless it is `any`, alpha is 1 and a bias goes by columns.
enum class Tail : std::uint8_t {
  none,
  bias,
  residual,
  activation,  // perhaps gated, and perhaps after a bias
  any,
};

// What a block needs for its first load comes first, since each line of the constant cache delays it.
struct Params {
  Divisor cluster_m, layer_blocks, cluster_blocks;
  int tile_n;
  NextLaunch next_launch;
  Tail tail;
  SharedLayout layout;
  Source sources[2];
  Schedule schedule;
  int promotion_steps;  // path split: a power of two
  int lag;              // steps by which the first warpgroup lets the last get ahead at the end of a tile
  Chores chores;
  Output d;
  OperandMaps maps[2];
  // A box is a whole patch. The first map clips it to D. Where a tile ends sooner, the second, which has a section for
  // each tile, clips it to that.
  CUtensorMap d_maps[2], c_maps[2];
};

// A compiled kernel. Each has a source file of its own in instances/, so that they compile side by side.
struct Instance {
  void (*kernel)(Params);
  int threads;
};

Instance f16_64_rows(), f16_128_rows(), f16_192_rows(), f16_wide();
Instance bf16_64_rows(), bf16_128_rows(), bf16_192_rows(), bf16_wide();
Instance f32_split();

}  // namespace bankshot::kernels::hopper
