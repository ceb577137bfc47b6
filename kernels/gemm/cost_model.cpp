// How long a plan takes, in microseconds. The constants are fitted to the output of bankshot-tune on an H100, over 200
// random shapes and the benchmark's fixed ones. Time that all plans share, such as packing, is left out.
#include <algorithm>
#include <cmath>

#include "common/region.hpp"
#include "gemm/plan.hpp"

namespace bankshot::kernels {
namespace {

struct KernelCost {
  double step;   // one block's arithmetic for one step of K
  double tile;   // what else a tile takes
  double start;  // once per launch
};

// In the order of `configs`.
constexpr KernelCost kernel_costs[] = {
    {0.516, 1.41, 3.68},  // hopper 128 x 256
    {0.605, 2.07, 2.36},  //        192 x 192
    {0.382, 1.25, 2.74},  //        128 x 192
    {0.258, 0.83, 1.95},  //        128 x 128
    {0.130, 0.58, 1.94},  //        128 x 64
    {0.135, 0.46, 2.00},  //         64 x 128
    {0.088, 0.54, 1.89},  //         64 x 64
    {0.088, 0.29, 1.97},  //         64 x 32
    {1.594, 0.17, 2.09},  // split  128 x 128
    {1.080, 4.53, 4.07},  // mma    128 x 256
    {0.383, 1.53, 5.37},  //        128 x 128
    {5.228, 2.17, 4.61},  // ffma   128 x 256
    {1.906, 0.42, 4.33},  //        128 x 128
    {0.413, 0.26, 2.79},  //         64 x 64
};
static_assert(std::size(kernel_costs) == configs.size());

constexpr double per_line = 0.96e-3;         // that a block's TMA loads
constexpr double per_skewed_line = 1.15e-3;  // on top of that
constexpr double exposed_latency = 1.2;      // of kernels that count on a second block, in steps
constexpr double per_dram_byte = 0.344e-6, per_l2_byte = 0.065e-6, per_partial_byte = 0.351e-6;
constexpr double cluster_start = 0.45, large_cluster_start = 0.2, cluster_step = 0.02;
constexpr double reduce_start = 3.62, reduce_per_slice = 0.124;
constexpr double owner_start = 1.32, owner_per_slice = 0.506, owner_per_sum = 12.2e-6, helper_per_sum = 122e-6;

// Two things that overlap take the longer one's time, and a little more when they are close.
double overlapped(double x, double y) { return std::sqrt(std::sqrt(x * x * x * x + y * y * y * y)); }

double load_time(const Operand& x, int rows, int tile_rows, int sharers) {
  return (per_line + (is_skewed(x) ? per_skewed_line : 0)) * loaded_rows(x, rows, tile_rows, sharers) / sharers;
}

}  // namespace

double estimated_time(const Problem& problem, const Plan& plan, const Device& device) {
  const Config& config = configs[plan.config];
  const KernelCost& cost = kernel_costs[plan.config];
  const Schedule schedule = make_schedule(problem, plan, device);
  const bool is_hopper = config.family == Family::hopper, clustered = plan.cluster_blocks() > 1;
  const double m = problem.d.m, n = problem.d.n, k = problem.k, tile_sums = config.tile_m * config.tile_n;

  const double load = !is_hopper ? 0
                                 : load_time(problem.a, problem.d.m, config.tile_m, plan.cluster_n) +
                                       load_time(problem.b, problem.d.n, config.tile_n, plan.cluster_m);
  // For `blocks` blocks that share an SM, each with a tile of `steps` steps.
  const auto wave = [&](int blocks, int steps) {
    const double arithmetic = cost.step * (blocks + (config.blocks_per_sm > 1 ? exposed_latency : 0));
    return steps * (overlapped(arithmetic, load) + (clustered ? cluster_step : 0)) + blocks * cost.tile;
  };

  const int at_once = workers(plan, device), full_waves = schedule.whole_tiles / at_once;
  const int last_workers = schedule.whole_tiles % at_once + schedule.helpers + schedule.owners;
  const int last_steps = schedule.owners > 0 && schedule.long_slices == 0
                             ? schedule.steps - schedule.slices * schedule.slice_steps
                         : schedule.helpers > 0 ? ceil_div(schedule.steps, plan.slices)
                                                : schedule.steps;
  double last_wave =
      last_workers == 0 ? 0 : wave(ceil_div(last_workers * plan.cluster_blocks(), device.sms), last_steps);
  const double adding = owner_per_slice + owner_per_sum * tile_sums;
  if (schedule.single_tiles > 0) {
    const auto round = [&](int steps) { return wave(1, steps) - cost.tile + helper_per_sum * tile_sums; };
    const int single_rounds = schedule.single_tiles / schedule.helpers;
    const double helping = single_rounds * round(schedule.single_steps) + round(schedule.slice_steps) + cost.tile;
    const double single_owner = wave(1, schedule.steps - schedule.single_steps);
    last_wave = std::max(last_wave, std::max(helping, single_owner) - (schedule.slices - 1) * adding);
  }

  const double dram_bytes = (m * k + n * k + m * n) * element_bytes(problem.dtype);
  const double l2_bytes = is_hopper ? (std::ceil(m / schedule.tile_m) * n + schedule.tiles_n * m) * k * 2 : 0;
  double time = cost.start + overlapped(full_waves * wave(config.blocks_per_sm, schedule.steps) + last_wave,
                                        problem.batch * (dram_bytes * per_dram_byte + l2_bytes * per_l2_byte));
  if (clustered) time += cluster_start + (plan.cluster_blocks() > 2 ? large_cluster_start : 0);
  if (schedule.single_tiles == 0) {
    const int rows = std::min(config.tile_m, round_up(problem.d.m, 16));
    time += per_partial_byte * schedule.partial_count() * plan.cluster_blocks() * rows * config.tile_n * sizeof(float);
  }
  if (schedule.owners > 0) return time + owner_start + schedule.slices * adding;
  return schedule.helpers > 0 ? time + reduce_start + schedule.slices * reduce_per_slice : time;
}

}  // namespace bankshot::kernels
