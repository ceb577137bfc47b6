// The second half of split-K. Slices are added in their order, so the result is the same on every run.
#include "common/launch.hpp"
#include "gemm/epilogue.cuh"
#include "gemm/launchers.hpp"
#include "instructions/sync.cuh"

namespace bankshot::kernels {
namespace {

constexpr int threads = 128;
constexpr int slices_in_flight = 12;

struct Run {
  static constexpr int size = 4, width = 4;
  static BANKSHOT_DEVICE constexpr int row(int) { return 0; }
  static BANKSHOT_DEVICE constexpr int col(int i) { return i; }
};

struct Params {
  Schedule schedule;
  Output d;
  Divisor runs_per_tile, runs_per_row;
};

template <class T>
__global__ void __launch_bounds__(threads) reduce_slices(const __grid_constant__ Params params) {
  let_next_kernel_start();
  const Schedule& schedule = params.schedule;
  const auto [tile, run] = params.runs_per_tile.divide(blockIdx.x * threads + threadIdx.x);
  const auto [row, run_in_row] = params.runs_per_row.divide(run);
  const TileOrigin at = moved(schedule.origin(schedule.whole_tiles + tile), row, run_in_row * Run::width);
  const float* partial = schedule.partials + tile * schedule.partial_elements() + run * Run::width;
  const int64_t slice_stride = schedule.sliced_tiles.value() * schedule.partial_elements();
  wait_for_previous_kernel();
  if (tile >= schedule.sliced_tiles.value() || at.row >= params.d.m || at.col >= params.d.n) return;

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
  const int runs_per_row = schedule.tile_n / Run::width;
  const int runs_per_tile = std::min(schedule.tile_m, gemm.problem.d.m) * runs_per_row;
  const Launch launch{.blocks = ceil_div(schedule.sliced_tiles.value() * runs_per_tile, threads),
                      .threads = threads,
                      .starts_early = gemm.device.is_hopper(),
                      .stream = gemm.stream};
  with_type(gemm.problem.dtype, [&]<class T>(T) {
    enqueue(reduce_slices<T>, launch, Params{schedule, gemm.problem.d, Divisor(runs_per_tile), Divisor(runs_per_row)});
  });
}

}  // namespace bankshot::kernels
