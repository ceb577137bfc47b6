#include <algorithm>
#include <bit>

#include "common/launch.hpp"
#include "gemm/hopper/kernel.cuh"
#include "gemm/hopper/tensor_map.hpp"
#include "gemm/launchers.hpp"

namespace bankshot::kernels {
namespace hopper {
namespace {

// `rank_stride` is the distance in the cluster between blocks that share the operand.
Source make_source(const Operand& x, int rows, int k, int batch, int tile_rows, int sharers, int rank_stride) {
  const int loaded = loaded_rows(x, rows, tile_rows, sharers);
  const int line_elements = x.k_major ? tile_k : slab_width(tile_rows);
  Source source{};
  source.share_lines = (x.k_major ? loaded : tile_k) / sharers;
  source.share_bytes = source.share_lines * line_elements * 2;
  source.shape = {x.data, x.k_major ? k : rows, x.k_major ? rows : k, batch, x.ld, x.batch_stride};
  source.map = make_tensor_map(source.shape, line_elements, source.share_lines);

  source.stage_bytes = loaded * row_bytes;
  source.slabs_end = x.k_major ? 1 : tile_rows;
  for (int i = 0; i < sharers; ++i) source.sharers |= 1 << i * rank_stride;
  source.k_major = x.k_major;
  source.batched = x.batch_stride != 0;
  return source;
}

Params make_params(const GemmLaunch& gemm) {
  const auto& [problem, plan, schedule, device, stream] = gemm;
  const Config& config = configs[plan.config];
  const Output& d = problem.d;
  const int k = config.family == Family::split ? schedule.steps * split_pieces * tile_k : problem.k;
  Params params{};  // NOLINT(bugprone-invalid-enum-default-initialization): the policies have initialisers
  Source &a = params.sources[0], &b = params.sources[1];
  a = make_source(problem.a, d.m, k, problem.batch, config.tile_m, plan.cluster_n, plan.cluster_m);
  b = make_source(problem.b, d.n, k, problem.batch, config.tile_n, plan.cluster_m, 1);
  const Streaming streaming = streamed_operands(problem, plan, device);
  if (streaming.a) a.policy = L2Policy::evict_first;
  if (streaming.b) b.policy = L2Policy::evict_first;
  params.a_k_major = a.k_major;
  params.b_k_major = b.k_major;

  params.log_cluster_m = std::countr_zero<unsigned>(plan.cluster_m);
  params.log_cluster_n = std::countr_zero<unsigned>(plan.cluster_n);
  // SGEMM's own error grows with K, so a long sum can afford to round less often.
  params.promotion_steps = std::bit_floor<unsigned>(std::clamp(schedule.steps / plan.slices / 16, 1, 8));
  params.patch_interval = std::clamp(schedule.steps * Patch::cols / config.tile_n, 1, 4);
  params.addend_lead = d.addend_count > 0 ? 8 : 0;
  // TMA clips a store to whole vectors only, and would write past a ragged row.
  params.store_by_tma = config.staging_buffers > 0 && d.aligned && d.n % 8 == 0;
  if (params.store_by_tma) {
    params.d_map = make_tensor_map({d.data, d.n, d.m, problem.batch, d.ld, d.batch_stride}, Patch::cols, Patch::rows);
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
  Launch shape = launch_shape<Kernel>(gemm.schedule.workers.value(), gemm.plan.cluster_blocks());
  shape.starts_early = true;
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
