// The second half of split-K. Slices are added in their order, so the result is the same on every run.
#include "common/launch.hpp"
#include "gemm/launchers.hpp"
#include "gemm/partials.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels {
namespace {

constexpr int warps = 4, threads = warps * warp_lanes;
constexpr int slices_in_flight = 16;

struct Params {
  Schedule schedule;
  Output d;
  Divisor blocks_per_tile, blocks_per_row;
};

// A warp takes one block of a tile.
template <class T, class Out, class Block>
__global__ void __launch_bounds__(threads) reduce_slices(const __grid_constant__ Params params) {
  let_next_kernel_start();
  const Schedule& schedule = params.schedule;
  const auto [tile, block] = params.blocks_per_tile.divide(blockIdx.x * warps + threadIdx.x / warp_lanes);
  const auto [down, across] = params.blocks_per_row.divide(block);
  const TileOrigin at =
      Block::first(moved(schedule.origin(schedule.whole_tiles + tile), down * Block::rows, across * Block::cols));
  const float* partial =
      schedule.partials + tile * schedule.partial_elements() + (block * warp_lanes + lane_index()) * 4;
  const int64_t slice_stride = schedule.cut.fine_tiles.value() * schedule.partial_elements();
  wait_for_previous_kernel();
  if (tile >= schedule.cut.fine_tiles.value() || at.row >= params.d.m || at.col >= params.d.n) return;

  float sums[Block::size] = {};
#pragma unroll 1
  for (int left = schedule.cut.slices; left > 0; left -= slices_in_flight) {
    float4 slices[slices_in_flight];
#pragma unroll
    for (int i = 0; i < slices_in_flight; ++i, partial += slice_stride) {
      slices[i] = i < left ? __ldcg(reinterpret_cast<const float4*>(partial)) : float4{};
    }
#pragma unroll
    for (const float4& slice : slices) sums[0] += slice.x, sums[1] += slice.y, sums[2] += slice.z, sums[3] += slice.w;
  }
  finish<T, Block, Out>(sums, params.d, at);
  store<Out, Block>(sums, params.d, at);
}

template <class T, class Out, class Block>
void reduce(const GemmLaunch& gemm) {
  const Schedule& schedule = gemm.schedule;
  const int blocks_per_row = schedule.tile_n / Block::cols;
  const int blocks_per_tile = ceil_div(std::min(schedule.tile_m, gemm.problem.d.m), Block::rows) * blocks_per_row;
  const int64_t warps_needed = int64_t{schedule.cut.fine_tiles.value()} * blocks_per_tile;
  require(warps_needed < INT_MAX - warps, BANKSHOT_TOO_LARGE);
  enqueue(reduce_slices<T, Out, Block>,
          {.blocks = ceil_div(warps_needed, warps),
           .threads = threads,
           .starts_early = gemm.device.is_hopper(),
           .stream = gemm.stream},
          Params{schedule, gemm.problem.d, Divisor(blocks_per_tile), Divisor(blocks_per_row)});
}

struct Flags {
  uint32_t* first;
  int count;
};

// A kernel rather than a memset, since the GEMM can set itself up while a kernel runs.
__global__ void __launch_bounds__(threads) lower_flags(const __grid_constant__ Flags flags) {
  let_next_kernel_start();
  wait_for_previous_kernel();
  for (int i = threadIdx.x * 4; i < flags.count; i += threads * 4) *reinterpret_cast<uint4*>(flags.first + i) = {};
}

}  // namespace

void launch_lower_flags(const GemmLaunch& gemm) {
  enqueue(lower_flags, {.threads = threads, .starts_early = true, .stream = gemm.stream},
          Flags{gemm.schedule.flags, gemm.schedule.cut.slots() * flags_per_partial});
}

void launch_reduce(const GemmLaunch& gemm) {
  const Family family = configs[gemm.plan.config].family;
  if (family == Family::ffma || family == Family::ffma_small) return reduce<float, float, RowBlock>(gemm);
  with_type(gemm.problem.dtype, [&]<class T>(T) {
    gemm.problem.d.wide ? reduce<T, float, TensorCoreBlock>(gemm) : reduce<T, T, TensorCoreBlock>(gemm);
  });
}

}  // namespace bankshot::kernels
