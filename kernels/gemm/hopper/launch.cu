#include <algorithm>
#include <bit>

#include "common/launch.hpp"
#include "gemm/hopper/kernel.cuh"
#include "gemm/hopper/tensor_map.hpp"
#include "gemm/launchers.hpp"

namespace bankshot::kernels {
namespace hopper {
namespace {

// The box is one block's share of a stage.
CUtensorMap operand_map(const Operand& x, int rows, int k, int batch, int tile_rows, int sharers, int promotion) {
  if (x.k_major)
    return make_tensor_map({x.data, k, rows, batch, x.ld, x.batch_stride}, tile_k, tile_rows / sharers, promotion);
  return make_tensor_map({x.data, rows, k, batch, x.ld, x.batch_stride}, slab_width(tile_rows), tile_k / sharers,
                         promotion);
}

Params make_params(const GemmLaunch& gemm) {
  const auto& [problem, plan, schedule, device, stream] = gemm;
  const Config& config = configs[plan.config];
  const Output& d = problem.d;
  const int k = config.family == Family::split ? schedule.steps * split_pieces * tile_k : problem.k;
  const int promotion = plan.flags & 32 ? 2 : 3;
  Params params{};
  params.a_map = operand_map(problem.a, d.m, k, problem.batch, config.tile_m, plan.cluster_n, promotion);
  params.b_map = operand_map(problem.b, d.n, k, problem.batch, config.tile_n, plan.cluster_m, promotion);
  params.a = {plan.flags & 2     ? L2Policy::evict_first
              : plan.flags & 128 ? L2Policy::evict_last
                                 : L2Policy::normal,
              problem.a.k_major, problem.a.batch_stride != 0};
  params.b = {plan.flags & 4 ? L2Policy::evict_first : L2Policy::normal, problem.b.k_major,
              problem.b.batch_stride != 0};
  params.d_policy = plan.flags & 8 ? L2Policy::evict_first : L2Policy::normal;
  params.flags = plan.flags;
  params.log_cluster_m = std::countr_zero<unsigned>(plan.cluster_m);
  params.log_cluster_n = std::countr_zero<unsigned>(plan.cluster_n);
  // SGEMM's own error grows with K, so a long sum can afford to round less often.
  params.promotion_steps = std::bit_floor<unsigned>(std::clamp(schedule.steps / plan.slices / 16, 1, 8));
  // TMA clips a store to whole vectors only.
  params.store_by_tma = config.staging_buffers > 0 && d.aligned && d.n % 8 == 0 && !(plan.flags & 16);
  if (params.store_by_tma) {
    params.d_map =
        make_tensor_map({d.data, d.n, d.m, problem.batch, d.ld, d.batch_stride}, Patch::cols, Patch::rows, 0);
  }
  params.schedule = schedule;
  params.d = d;
  return params;
}

template <class Kernel>
Launch launch_shape(int clusters, int cluster_blocks) {
  return {int64_t{clusters} * cluster_blocks, Kernel::threads, Kernel::shared_bytes, cluster_blocks};
}

template <class Kernel>
void launch(const GemmLaunch& gemm) {
  int clusters = std::min(gemm.schedule.items, workers(gemm.plan, gemm.device));
  if (gemm.plan.flags & 64 && gemm.plan.slices == 1)
    clusters = ceil_div(gemm.schedule.items, ceil_div(gemm.schedule.items, clusters));
  Launch shape = launch_shape<Kernel>(clusters, gemm.plan.cluster_blocks());
  shape.starts_early = !(gemm.plan.flags & 256);
  shape.stream = gemm.stream;
  enqueue(hopper_gemm<Kernel>, shape, make_params(gemm));
}

}  // namespace
}  // namespace hopper

void launch_hopper(const GemmLaunch& gemm) {
  using namespace hopper;
  with_config<Family::split>(gemm.plan.config, [&](auto index) { launch<Traits<float, index>>(gemm); });
  with_config<Family::hopper>(gemm.plan.config, [&](auto index) {
    with_16_bit_type(gemm.problem.dtype, [&]<class T>(T) { launch<Traits<T, decltype(index)::value>>(gemm); });
  });
}

// Every configuration fills an SM's shared memory, so one stands for all.
int resident_hopper_clusters(int cluster_blocks) {
  using Kernel = hopper::Traits<__half, 0>;
  const void* kernel = reinterpret_cast<const void*>(hopper::hopper_gemm<Kernel>);
  LaunchAttributes attributes{};
  const cudaLaunchConfig_t config = configure(kernel, hopper::launch_shape<Kernel>(1, cluster_blocks), attributes);
  int clusters = 0;
  check(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config));
  return clusters;
}

}  // namespace bankshot::kernels
