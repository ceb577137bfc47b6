#include "gemm/plan.hpp"

#include <algorithm>

#include "common/status.hpp"

namespace bankshot::kernels {
namespace {

Family family_for(const Problem& problem, const Device& device) {
  if (problem.path == BANKSHOT_PATH_SPLIT) {
    require(device.is_hopper(), BANKSHOT_UNSUPPORTED_DEVICE);
    return Family::split;
  }
  if (problem.dtype == BANKSHOT_F32) return Family::ffma;
  return device.is_hopper() && problem.path == BANKSHOT_PATH_AUTO ? Family::hopper : Family::mma;
}

int tile_count(const Problem& problem, const Plan& plan) {
  const Config& config = configs[plan.config];
  return ceil_div(problem.d.m, config.tile_m * plan.cluster_m) * ceil_div(problem.d.n, config.tile_n * plan.cluster_n) *
         problem.batch;
}

}  // namespace

int workers(const Plan& plan, const Device& device) {
  return device.clusters[plan.cluster_blocks()] * configs[plan.config].blocks_per_sm;
}

Schedule make_schedule(const Problem& problem, const Plan& plan, const Device& device) {
  const Config& config = configs[plan.config];
  Schedule schedule;
  schedule.tile_m = config.tile_m * plan.cluster_m;
  schedule.tile_n = config.tile_n * plan.cluster_n;
  const int tiles_m = ceil_div(problem.d.m, schedule.tile_m);
  const int band = std::min(plan.band, tiles_m);
  schedule.tiles_n = ceil_div(problem.d.n, schedule.tile_n);
  schedule.full_bands = tiles_m / band;
  schedule.tiles_per_matrix = Divisor(tiles_m * schedule.tiles_n);
  schedule.tiles_per_band = Divisor(band * schedule.tiles_n);
  schedule.band_rows = Divisor(band);
  schedule.last_band_rows = Divisor(std::max(tiles_m % band, 1));

  const int tiles = tile_count(problem, plan);
  const int sliced = plan.slices > 1 ? tiles % workers(plan, device) : 0;
  schedule.steps = ceil_div(problem.k, config.tile_k);
  schedule.whole_tiles = tiles - sliced;
  schedule.items = schedule.whole_tiles + sliced * plan.slices;
  schedule.slices = plan.slices;
  schedule.short_slice_steps = schedule.steps / plan.slices;
  schedule.long_slices = schedule.steps % plan.slices;
  schedule.sliced_tiles = Divisor(std::max(sliced, 1));
  return schedule;
}

std::vector<Plan> candidate_plans(const Problem& problem, const Device& device) {
  const Family family = family_for(problem, device);
  const bool has_clusters = family == Family::hopper || family == Family::split;
  std::vector<Plan> plans;
  plans.reserve(64);
  for (int index = 0; index < static_cast<int>(configs.size()); ++index) {
    const Config& config = configs[index];
    if (config.family != family) continue;
    if (family == Family::mma &&
        (config.tile_m + config.tile_n) * config.tile_k * 2 * config.stages > device.shared_bytes)
      continue;
    for (const auto& [cluster_m, cluster_n] : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}}) {
      Plan plan{index, cluster_m, cluster_n};
      if (plan.cluster_blocks() > 1 && (!has_clusters || workers(plan, device) == 0)) continue;
      if (config.tile_m * (cluster_m - 1) >= problem.d.m || config.tile_n * (cluster_n - 1) >= problem.d.n) continue;
      plan.band = 2048 / (config.tile_m * cluster_m);
      plans.push_back(plan);
      const int last_wave = tile_count(problem, plan) % workers(plan, device);
      if (last_wave == 0) continue;
      const int most_slices = std::min(workers(plan, device) / last_wave, ceil_div(problem.k, config.tile_k) / 2);
      for (plan.slices = most_slices; plan.slices > 1 && 4 * plan.slices > most_slices; plan.slices /= 2) {
        plans.push_back(plan);
      }
    }
  }
  return plans;
}

Plan best_plan(const Problem& problem, const Device& device) {
  Plan best;
  double best_time = 1e300;
  for (const Plan& plan : candidate_plans(problem, device)) {
    const double time = estimated_time(problem, plan, device);
    if (time < best_time) best = plan, best_time = time;
  }
  return best;
}

double estimated_time(const Problem& problem, const Plan& plan, const Device& device) {
  const Config& config = configs[plan.config];
  const int tiles = tile_count(problem, plan), at_once = workers(plan, device);
  const double steps = ceil_div(problem.k, config.tile_k);
  const double math = config.tile_m * config.tile_n / 32.0 * config.blocks_per_sm;
  const double load =
      (config.tile_m / (0.5 + 0.5 * plan.cluster_n) + config.tile_n / (0.5 + 0.5 * plan.cluster_m)) * 3.2;
  const double step = (std::max(math, load) + 0.15 * load + 20) / 1700;
  double time = (tiles / at_once) * (steps * step + 0.3) + 0.15 * plan.cluster_blocks();
  if (tiles % at_once != 0) time += ceil_div(static_cast<int>(steps), plan.slices) * step + 0.3;
  if (plan.slices > 1)
    time += 2.5 + (tiles % at_once) * plan.slices * plan.cluster_blocks() * config.tile_m * config.tile_n * 4 / 2.5e6;
  return time;
}

}  // namespace bankshot::kernels
