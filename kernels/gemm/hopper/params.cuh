// What the parts of the Hopper kernel share: its sizes, its arguments and its ring of stages.
#pragma once

#include <cstddef>

#include "gemm/configs.hpp"
#include "gemm/hopper/tensor_map.hpp"
#include "gemm/pack.hpp"
#include "gemm/partials.cuh"
#include "gemm/staging.cuh"
#include "instructions/tma.cuh"
#include "instructions/wgmma.cuh"

namespace bankshot::kernels::hopper {

constexpr int tile_k = 64;  // 128 bytes: one row of the widest swizzle
constexpr int row_bytes = tile_k * 2;

// A stage holds `rows` x 64 of an operand. K-major, that is `rows` swizzled rows of 128 bytes. Otherwise it is one or
// more slabs, each 64 rows (along K) of this many elements.
constexpr int widest_slab = 64;
BANKSHOT_HOST_DEVICE constexpr int slab_width(int rows) { return rows < widest_slab ? rows : widest_slab; }

template <class T, int index>
struct Traits {
  static constexpr Config config = configs[index];
  static constexpr bool split = config.family == Family::split;
  using Element = T;
  using Input = std::conditional_t<split, __nv_bfloat16, T>;

  static constexpr int tile_m = config.tile_m, tile_n = config.tile_n;
  static constexpr int stages = config.stages, stages_per_step = split ? split_pieces : 1;
  static constexpr int patches_per_warp = config.staging_buffers;
  static constexpr int consumer_warps = tile_m / 16;
  static constexpr int threads = consumer_warps * warp_lanes + warpgroup_threads;
  using Fragment = TensorCoreFragment<16, tile_n>;

  // The warpgroups start with equal shares of the registers. Wide tiles need more, which the producers can spare.
  static constexpr bool trades_registers = split || tile_n > 128;
  static constexpr int producer_registers = tile_m == 128 ? 40 : 32, consumer_registers = tile_m == 128 ? 232 : 160;
  // Whether there are registers for a finished tile to wait in, beside the next one's sums.
  static constexpr bool defers_writes = patches_per_warp > 0 && tile_m <= 128;
  // By how many steps the last warpgroup lets the first get ahead at the end of a tile; see start_accumulating.
  static constexpr int lag = tile_m > wgmma_m&& tile_n >= 128 ? (stages <= 4 ? stages - 1 : 4) : 0;

  // Shared memory: stages of A and B, patches, "full" barriers, "empty" barriers.
  static constexpr int a_bytes = tile_m * row_bytes, stage_bytes = a_bytes + tile_n * row_bytes;
  static constexpr int patches_offset = stages * stage_bytes;
  static constexpr int barriers_offset = patches_offset + consumer_warps * patches_per_warp * Patch::bytes;
  static constexpr int shared_bytes = barriers_offset + 2 * stages * sizeof(uint64_t);
  static_assert(config.tile_k == tile_k && shared_bytes <= 227 * 1024);
};

// How one operand gets into a stage. A line is a row of the swizzle, and a share is what one block loads.
struct Source {
  CUtensorMap map;
  TensorShape shape;
  L2Policy policy = L2Policy::normal;
  int stage_bytes, share_bytes;
  uint16_t share_lines;
  uint16_t slabs_end;  // one box for each slab that starts before this row
  uint16_t sharers;    // a bit for each block that shares with the cluster's first
  bool k_major, batched;
};
static_assert(offsetof(Source, batched) < sizeof(CUtensorMap) + 64, "each line of constant cache delays the start");

struct Params {
  Source sources[2];
  CUtensorMap d_map;
  int log_cluster_m, log_cluster_n;
  int promotion_steps;  // path split: a power of two
  int patch_interval;   // steps from one patch of D to the next
  int addend_lead;      // steps before the end of a tile at which C and the bias are prefetched; 0 without them

  bool a_k_major, b_k_major;
  bool store_by_tma;
  Schedule schedule;
  Output d;
};

// A block's place in its cluster, whose ranks count down the columns, and the cluster's place in the grid.
struct Place {
  int cluster_blocks, rank, rank_m, rank_n;
  int cluster, clusters;

  BANKSHOT_DEVICE explicit Place(const Params& params) {
    const int log_blocks = params.log_cluster_m + params.log_cluster_n;
    cluster_blocks = 1 << log_blocks;
    rank_m = blockIdx.x & ((1 << params.log_cluster_m) - 1);
    rank = blockIdx.x & (cluster_blocks - 1);
    rank_n = rank >> params.log_cluster_m;
    cluster = blockIdx.x >> log_blocks;
    clusters = gridDim.x >> log_blocks;
  }
};

// One stage of the ring. TMA completes its "full" barrier. Every consumer warp of the cluster arrives on its "empty"
// barrier, since a multicast overwrites the stage in other blocks too.
template <class Kernel>
struct Stage {
  uint32_t shared;
  int index = 0, parity = 0;

  BANKSHOT_DEVICE uint32_t data() const { return shared + index * Kernel::stage_bytes; }
  BANKSHOT_DEVICE uint32_t full() const { return shared + Kernel::barriers_offset + index * sizeof(uint64_t); }
  BANKSHOT_DEVICE uint32_t empty() const { return full() + Kernel::stages * sizeof(uint64_t); }

  BANKSHOT_DEVICE Stage next() const {
    return index + 1 < Kernel::stages ? Stage{shared, index + 1, parity} : Stage{shared, 0, parity ^ 1};
  }

  BANKSHOT_DEVICE void wait_until_full() const { mbarrier_wait(full(), parity); }
  // On the first lap this waits for the phase before the first, which counts as complete.
  BANKSHOT_DEVICE void wait_until_empty() const { mbarrier_wait(empty(), parity ^ 1); }
  BANKSHOT_DEVICE void release(const Place& place) const {
    if (lane_index() < place.cluster_blocks) mbarrier_arrive_at(empty(), lane_index());
  }
};

}  // namespace bankshot::kernels::hopper
