#include "gemm/plan.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "common/status.hpp"

namespace bankshot::kernels {
namespace {

constexpr int band_rows = 2048;  // of D: about the side of the square that one wave of large tiles covers
constexpr int max_owned_slices = 8;
constexpr size_t remembered_plans = 4096;

Family family_for(const Problem& problem, const Device& device) {
  if (problem.path == BANKSHOT_PATH_SPLIT) {
    require(device.is_hopper(), BANKSHOT_UNSUPPORTED_DEVICE);
    return Family::split;
  }
  if (problem.dtype == BANKSHOT_F32) return Family::ffma;
  return device.is_hopper() && problem.path == BANKSHOT_PATH_AUTO ? Family::hopper : Family::mma;
}

// How many steps of K a helper could do in the time that it takes to hand over its sums.
int handover_steps(const Config& config) { return config.family == Family::split ? 1 : 5; }

int tile_count(const Problem& problem, const Plan& plan) {
  const Config& config = configs[plan.config];
  return ceil_div(problem.d.m, config.tile_m * plan.cluster_m) * ceil_div(problem.d.n, config.tile_n * plan.cluster_n) *
         problem.batch;
}

// Of `owners` tiles, those that whole rounds of the other workers take a single slice from.
int single_tiles(int owners, int at_once) { return round_up(owners, at_once - owners) - (at_once - owners); }

void cut_last_wave(Schedule& schedule, const Plan& plan, int tiles, int at_once) {
  const Config& config = configs[plan.config];
  schedule.owners = plan.owned ? tiles : 0;
  schedule.single_tiles = plan.owned ? single_tiles(tiles, at_once) : 0;
  schedule.cut_tiles = Divisor(tiles - schedule.single_tiles);
  schedule.slices = plan.owned ? plan.slices - 1 : plan.slices;
  schedule.cut_partials = schedule.cut_tiles.value() * schedule.slices;
  schedule.helpers = std::min(schedule.partial_count(), at_once - schedule.owners);
  const int single_rounds = schedule.single_tiles / schedule.helpers;
  schedule.items += single_rounds * at_once + schedule.helpers + schedule.owners;

  // Helpers should have their sums out by the time that the owners are done.
  const int handover = handover_steps(config), slices = schedule.slices;
  if (single_rounds > 0) {
    const int more_adding = (slices - 1) * (handover / 2);  // which the owner of a finely cut tile needs time for
    const int spare = schedule.steps - (single_rounds + 1) * handover;
    schedule.single_steps = std::max(ceil_div(spare * slices - more_adding, (single_rounds + 1) * slices + 1), 1);
    schedule.slice_steps = ceil_div(schedule.single_steps + more_adding, slices);
  } else if (plan.owned && schedule.whole_tiles > 0) {
    schedule.slice_steps = std::max((schedule.steps - handover) / plan.slices, 1);
  } else {
    schedule.slice_steps = schedule.steps / plan.slices;
    schedule.long_slices = schedule.steps % plan.slices;
    if (config.family == Family::hopper && schedule.whole_tiles == 0) schedule.step_stride = plan.slices;
  }
}

// Blocks in a cluster start later and wait for one another. A single short wave is over before that is won back.
bool multicast_may_pay(const Problem& problem, const Plan& plan, const Device& device) {
  constexpr int short_k = 1024;
  const int at_once = workers(plan, device);
  return at_once > 0 && (problem.k > short_k || tile_count(problem, plan) >= 2 * at_once || is_skewed(problem.a) ||
                         is_skewed(problem.b));
}

}  // namespace

bool fits(const Config& config, const Device& device) {
  return config.family != Family::mma ||
         (config.tile_m + config.tile_n) * config.tile_k * 2 * config.stages <= device.shared_bytes;
}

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
  const int at_once = workers(plan, device);
  const int cut = plan.slices > 1 ? tiles % at_once : 0;
  schedule.steps = ceil_div(problem.k, config.tile_k);
  schedule.whole_tiles = schedule.items = tiles - cut;
  if (cut > 0) cut_last_wave(schedule, plan, cut, at_once);
  // Without helpers, the fewest workers that need no more waves: that many share their panels best.
  const int most_in_a_wave = tiles > at_once ? at_once : schedule.helpers + schedule.owners;
  schedule.workers = Divisor(cut == 0 ? ceil_div(tiles, ceil_div(tiles, at_once)) : most_in_a_wave);
  return schedule;
}

Streaming streamed_operands(const Problem& problem, const Plan& plan, const Device& device) {
  const Config& config = configs[plan.config];
  const auto readers = [&](const Operand& x, int tiles) {
    return int64_t{tiles} * (x.batch_stride == 0 ? problem.batch : 1);
  };
  const int64_t of_a = readers(problem.a, ceil_div(problem.d.n, config.tile_n * plan.cluster_n));
  const int64_t of_b = readers(problem.b, ceil_div(problem.d.m, config.tile_m * plan.cluster_m));
  if (of_a <= 2 && of_b <= 2) return {true, true};
  // Beside a large operand, streamed lines are evicted before their last readers have come.
  const auto is_small = [&](int rows) { return int64_t{rows} * problem.k * 2 < device.l2_bytes / 8; };
  return {of_a <= 4 && is_small(problem.d.n), of_b <= 4 && is_small(problem.d.m)};
}

std::vector<Plan> candidate_plans(const Problem& problem, const Device& device) {
  const Family family = family_for(problem, device);
  const bool has_clusters = family == Family::hopper || family == Family::split;
  std::vector<Plan> plans;
  plans.reserve(64);
  for (int index = 0; index < static_cast<int>(configs.size()); ++index) {
    const Config& config = configs[index];
    if (config.family != family || !fits(config, device)) continue;
    for (const auto& [cluster_m, cluster_n] : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}}) {
      Plan plan{index, cluster_m, cluster_n};
      if (plan.cluster_blocks() > 1 && (!has_clusters || !multicast_may_pay(problem, plan, device))) continue;
      if (config.tile_m * (cluster_m - 1) >= problem.d.m || config.tile_n * (cluster_n - 1) >= problem.d.n) continue;
      plan.band = band_rows / (config.tile_m * cluster_m);
      plans.push_back(plan);
      const int at_once = workers(plan, device), last_wave = tile_count(problem, plan) % at_once;
      const int steps = ceil_div(problem.k, config.tile_k);
      if (last_wave == 0) continue;
      const int most_slices = std::min(at_once / last_wave, steps / 2);
      for (plan.slices = most_slices; plan.slices > 1 && 4 * plan.slices > most_slices; plan.slices /= 2) {
        plans.push_back(plan);
      }
      // Owners need all their helpers resident, which only the persistent kernel ensures.
      if (!has_clusters || steps < 4 * handover_steps(config)) continue;
      plan.owned = true;
      const int singles = single_tiles(last_wave, at_once);
      const int helpers_each = (at_once - last_wave) / (last_wave - singles);
      for (plan.slices = std::min({helpers_each + 1, steps / 2, max_owned_slices}); plan.slices > 1;
           plan.slices = singles > 0 ? plan.slices - 1 : plan.slices / 2) {
        plans.push_back(plan);
      }
    }
  }
  return plans;
}

Plan best_plan(const Problem& problem, const Device& device) {
  // Programs repeat a few shapes, and weighing all candidates takes as long as a small GEMM.
  using Key = std::tuple<const Device*, int, int, int, int, int, int, int, int>;
  thread_local std::map<Key, Plan> known;
  const auto traits = [](const Operand& x) { return x.k_major + 2 * is_skewed(x); };
  const Key key{&device,   problem.dtype, problem.path,      problem.d.m,      problem.d.n,
                problem.k, problem.batch, traits(problem.a), traits(problem.b)};
  if (const auto found = known.find(key); found != known.end()) return found->second;

  Plan best;
  double best_time = std::numeric_limits<double>::infinity();
  for (const Plan& plan : candidate_plans(problem, device)) {
    const double time = estimated_time(problem, plan, device);
    if (time < best_time) best = plan, best_time = time;
  }
  if (known.size() == remembered_plans) known.clear();
  return known[key] = best;
}

}  // namespace bankshot::kernels
