#include "common/launch.hpp"

#include <algorithm>
#include <bit>

#include "gemm/hopper/params.hpp"
#include "gemm/launchers.hpp"
#include "gemm/pack.hpp"

namespace bankshot::kernels {
namespace hopper {
namespace {

Instance find_instance(const Config& config, int dtype) {
  const bool half = dtype == BANKSHOT_F16;
  if (config.family == Family::split) return f32_split();
  if (config.family == Family::wide) return half ? f16_wide() : bf16_wide();
  if (config.tile_m == 64) return half ? f16_64_rows() : bf16_64_rows();
  if (config.tile_m == 128) return half ? f16_128_rows() : bf16_128_rows();
  return half ? f16_192_rows() : bf16_192_rows();
}

// The rows of one operand that a block multiplies, and the blocks of its cluster that multiply the same.
struct Sharing {
  int rows, tile_rows, gate_rows;
  int sharers, rank_stride;
};

void describe_operand(Source& source, OperandMaps& maps, const Operand& x, const Sharing& sharing,
                      const GemmLaunch& gemm) {
  const bool split = configs[gemm.plan.config].family == Family::split;
  const int k = split ? gemm.schedule.steps * split_pieces * tile_k : gemm.problem.k;
  const int k_major_lines = sharing.gate_rows > 0 ? gate_run : sharing.tile_rows;
  const int sharers = multicast_blocks(sharing.sharers, k_major_lines, x.k_major);
  source = {.rows = sharing.rows,
            .tile_rows = sharing.tile_rows,
            .gate_rows = sharing.gate_rows,
            .share_lines = static_cast<int16_t>((x.k_major ? k_major_lines : tile_k) / sharers),
            .line_bytes = static_cast<int16_t>(x.k_major ? row_bytes : slab_width(sharing.tile_rows) * 2),
            .k_step = gemm.schedule.cut.step_stride * tile_k,
            .k_major = x.k_major,
            .batched = x.batch_stride != 0,
            .constant = x.constant};
  for (int i = 0; i < sharers; ++i) source.sharers |= 1 << i * sharing.rank_stride;

  const TensorShape shape{
      x.data, x.k_major ? k : sharing.rows, x.k_major ? sharing.rows : k, gemm.problem.batch, x.ld, x.batch_stride};
  const int edge_lines = x.k_major && sharing.gate_rows == 0 ? source.rows % source.share_lines : 0;
  maps.whole = make_tensor_map(shape, source.line_bytes / 2, source.share_lines);
  source.has_edge = edge_lines > 0;
  if (source.has_edge) maps.edge = make_tensor_map(shape, source.line_bytes / 2, edge_lines);
}

void describe_operands(Params& params, const GemmLaunch& gemm) {
  const auto& [problem, plan, schedule, device, stream] = gemm;
  const int gate_rows = problem.d.gated ? problem.d.n : 0;
  Source &a = params.sources[0], &b = params.sources[1];
  describe_operand(a, params.maps[0], problem.a, {problem.d.m, plan.tile_m(), 0, plan.cluster_n, plan.cluster_m}, gemm);
  describe_operand(b, params.maps[1], problem.b, {problem.b_rows(), plan.tile_n, gate_rows, plan.cluster_m, 1}, gemm);
  const Streaming streaming = streamed_operands(problem, plan, device);
  if (streaming.a) a.policy = L2Policy::evict_first;
  if (streaming.b) b.policy = L2Policy::evict_first;
}

Chores plan_chores(const Output& d, const SharedLayout& layout, int tile_n, int steps) {
  const int width = d.gated ? tile_n / 2 : tile_n, patches = ceil_div(width, patch_cols);
  const int c_rounds = d.c().data != nullptr ? ceil_div(patches, layout.patches_per_warp) + 1 : 0;
  // TMA clips a store to whole vectors only, and would write past a ragged row.
  const bool store_by_tma = d.aligned && d.n % 8 == 0, c_by_tma = store_by_tma && c_rounds > 0 && d.c().vectorised;
  const int end = patches + c_rounds + (d.bias().data != nullptr);
  const bool c_is_urgent = c_rounds > 0 && steps < 16;  // and a large part of the traffic
  // Stores and loads queue for the same TMA unit, so the patches are spaced out.
  const int write_interval = std::clamp(steps / (c_rounds > 0 ? 3 : 1) / (patches + 1), 1, 4);
  return {.patches = patches,
          .c_end = patches + c_rounds,
          .end = end,
          // A tile's first steps run while the other warpgroup finishes its sums, and nothing would fill a gap.
          .first_step = c_is_urgent ? 1 : std::clamp(steps - write_interval * end - 1, 1, 3),
          .write_interval = write_interval,
          .fetch_interval = ceil_div(steps <= 24 ? 8 : 12, patches),  // about as long as DRAM takes
          .other_buffer = (layout.patches_per_warp - 1) * patch_bytes,
          .width = Divisor(width),
          .sections_end = store_by_tma && width % patch_cols != 0 ? d.n - width : 0,
          .store_by_tma = store_by_tma,
          .c_by_tma = c_by_tma,
          .prefetches_c = c_by_tma && c_is_urgent};
}

Tail tail_of(const Output& d) {
  const bool has_c = d.c().data != nullptr, has_bias = d.bias().data != nullptr;
  const bool activates = d.activation != BANKSHOT_IDENTITY || d.gated;
  if (d.alpha != 1 || (has_bias && d.bias().col_stride == 0)) return Tail::any;
  if (has_c) return has_bias || activates ? Tail::any : Tail::residual;
  if (activates) return Tail::activation;
  return has_bias ? Tail::bias : Tail::none;
}

void describe_staging(Params& params, const GemmLaunch& gemm) {
  const Output& d = gemm.problem.d;
  params.tail = tail_of(d);
  const Chores& chores = params.chores =
      plan_chores(d, params.layout, params.tile_n, gemm.schedule.steps / gemm.plan.layers);
  if (streamed_operands(gemm.problem, gemm.plan, gemm.device).d) params.chores.store_policy = L2Policy::evict_first;
  const auto make_maps = [&](CUtensorMap(&maps)[2], const void* data, int64_t ld, int64_t batch_stride) {
    const TensorShape shape{data, d.n, d.m, gemm.problem.batch, ld, batch_stride};
    maps[0] = make_sectioned_map(shape, d.n, patch_cols, patch_rows);
    if (chores.sections_end > 0) maps[1] = make_sectioned_map(shape, params.tile_n, patch_cols, patch_rows);
  };
  if (chores.store_by_tma) make_maps(params.d_maps, d.data, d.ld, d.batch_stride);
  if (chores.c_by_tma) make_maps(params.c_maps, d.c().data, d.c().row_stride, d.c().batch_stride);
}

Params make_params(const GemmLaunch& gemm) {
  const Plan& plan = gemm.plan;
  Params params{};  // NOLINT(bugprone-invalid-enum-default-initialization): the policies have initialisers
  params.cluster_m = Divisor(plan.cluster_m);
  params.layer_blocks = Divisor(plan.layer_blocks());
  params.cluster_blocks = Divisor(plan.cluster_blocks());
  params.tile_n = plan.tile_n;
  params.next_launch = next_launch(gemm.problem, plan);
  params.layout = lay_out_shared(gemm.problem, plan, gemm.device);
  params.schedule = gemm.schedule;
  // SGEMM's own error grows with K, so a long sum can afford to round less often.
  params.promotion_steps = std::bit_floor<unsigned>(std::clamp(gemm.schedule.steps / plan.slices / 32, 1, 4));
  params.lag = plan.tile_n >= 80 && plan.layers == 1 ? std::min(params.layout.stages - 1, 4) : 0;
  describe_operands(params, gemm);
  params.d = gemm.problem.d;
  if (configs[plan.config].family == Family::hopper) describe_staging(params, gemm);
  return params;
}

}  // namespace
}  // namespace hopper

void launch_hopper(const GemmLaunch& gemm) {
  const hopper::Instance instance = hopper::find_instance(configs[gemm.plan.config], gemm.problem.dtype);
  const hopper::Params params = hopper::make_params(gemm);
  enqueue(instance.kernel,
          {.blocks = int64_t{gemm.schedule.workers.value()} * gemm.plan.cluster_blocks(),
           .threads = instance.threads,
           .shared_bytes = params.layout.bytes,
           .shared_limit = gemm.device.shared_bytes,
           .cluster_blocks = gemm.plan.cluster_blocks(),
           .starts_early = true,
           .stream = gemm.stream},
          params);
}

// With a block to an SM. Each then fills its shared memory, so one kernel stands for all.
int resident_hopper_clusters(int cluster_blocks, int shared_bytes) {
  const hopper::Instance instance = hopper::f32_split();
  const void* kernel = reinterpret_cast<const void*>(instance.kernel);
  LaunchAttributes attributes{};
  const cudaLaunchConfig_t config = configure(kernel,
                                              {.blocks = cluster_blocks,
                                               .threads = instance.threads,
                                               .shared_bytes = shared_bytes,
                                               .cluster_blocks = cluster_blocks},
                                              attributes);
  int clusters = 0;
  check(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config));
  return clusters;
}

}  // namespace bankshot::kernels
