// The second half of split-K. Slices are added in their order, so the result is the same on every run.
#include "common/launch.hpp"
#include "gemm/launchers.hpp"
#include "gemm/partials.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels {
namespace {

constexpr int warps = 4, threads = warps * warp_lanes;
constexpr int slices_in_flight = 16;

// A warp takes one 16 x 8 block of a tile.
using Run = TensorCoreFragment<16, 8>;

struct Params {
  Schedule schedule;
  Output d;
  Divisor blocks_per_tile, blocks_per_row;
};

template <class T>
__global__ void __launch_bounds__(threads) reduce_slices(const __grid_constant__ Params params) {
  let_next_kernel_start();
  const Schedule& schedule = params.schedule;
  const auto [tile, block] = params.blocks_per_tile.divide(blockIdx.x * warps + threadIdx.x / warp_lanes);
  const auto [down, across] = params.blocks_per_row.divide(block);
  const TileOrigin at = Run::first(moved(schedule.origin(schedule.whole_tiles + tile), down * 16, across * 8));
  const float* partial =
      schedule.partials + tile * schedule.partial_elements() + (block * warp_lanes + lane_index()) * 4;
  const int64_t slice_stride = schedule.cut_tiles.value() * schedule.partial_elements();
  wait_for_previous_kernel();
  if (tile >= schedule.cut_tiles.value() || at.row >= params.d.m || at.col >= params.d.n) return;

  float sums[Run::size] = {};
#pragma unroll 1
  for (int left = schedule.slices; left > 0; left -= slices_in_flight) {
    float4 slices[slices_in_flight];
#pragma unroll
    for (int i = 0; i < slices_in_flight; ++i, partial += slice_stride) {
      slices[i] = i < left ? __ldcg(reinterpret_cast<const float4*>(partial)) : float4{};
    }
#pragma unroll
    for (const float4& slice : slices) sums[0] += slice.x, sums[1] += slice.y, sums[2] += slice.z, sums[3] += slice.w;
  }
  finish<T, Run>(sums, params.d, at);
  store<T, Run>(sums, params.d, at);
}

}  // namespace

void launch_reduce(const GemmLaunch& gemm) {
  const Schedule& schedule = gemm.schedule;
  const int blocks_per_row = schedule.tile_n / 8;
  const int blocks_per_tile = ceil_div(std::min(schedule.tile_m, gemm.problem.d.m), 16) * blocks_per_row;
  const int64_t warps_needed = int64_t{schedule.cut_tiles.value()} * blocks_per_tile;
  require(warps_needed < INT_MAX - warps, BANKSHOT_TOO_LARGE);
  const Launch launch{.blocks = ceil_div(warps_needed, warps),
                      .threads = threads,
                      .starts_early = gemm.device.is_hopper(),
                      .stream = gemm.stream};
  with_type(gemm.problem.dtype, [&]<class T>(T) {
    enqueue(reduce_slices<T>, launch,
            Params{schedule, gemm.problem.d, Divisor(blocks_per_tile), Divisor(blocks_per_row)});
  });
}

}  // namespace bankshot::kernels
