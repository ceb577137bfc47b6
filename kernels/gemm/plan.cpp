#include "gemm/plan.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "common/status.hpp"
#include "gemm/cost_model.hpp"

namespace bankshot::kernels {
namespace {

constexpr int max_owned_slices = 8, most_layers = 4;
constexpr size_t remembered_plans = 4096;

Family family_for(const Problem& problem, const Device& device) {
  if (problem.path == BANKSHOT_PATH_SPLIT) {
    require(device.is_hopper(), BANKSHOT_UNSUPPORTED_DEVICE);
    return Family::split;
  }
  if (problem.dtype == BANKSHOT_F32) return Family::ffma;
  if (!device.is_hopper() || problem.path == BANKSHOT_PATH_MMA) return Family::mma;
  return problem.d.wide ? Family::wide : Family::hopper;
}

bool is_tiny(const Problem& problem) {
  constexpr int longest_side = 64, most_matrices = 1 << 24;
  return std::max({problem.d.m, problem.d.n, problem.k}) <= longest_side && problem.batch <= most_matrices &&
         problem.dtype != BANKSHOT_F32 && problem.path == BANKSHOT_PATH_AUTO && !problem.d.wide && !problem.d.gated;
}

bool can_run(const Config& config, const Problem& problem, const Device& device) {
  const Family family = family_for(problem, device);
  if (config.family == Family::tiny) return is_tiny(problem);
  if (config.family == Family::ffma_small) return family == Family::ffma && problem.a.aligned && problem.b.aligned;
  if (config.family == Family::hopper && problem.d.c().data != nullptr && !config.has_spare_tile()) return false;
  return config.family == family && fits(config, device);
}

// Each block has something to do. Clusters of over two blocks leave some SMs idle, which only a short launch wins back.
bool can_cluster(const Problem& problem, const Plan& plan, const Device& device) {
  const bool is_short = tile_count(problem, plan) <= 2 * workers(plan, device);
  const bool loads_are_slow = is_skewed(problem.a) || is_skewed(problem.b);
  return workers(plan, device) > 0 &&
         (plan.cluster_blocks() == 2 || is_short || (loads_are_slow && plan.cluster_blocks() == 4)) &&
         plan.tile_m() * (plan.cluster_m - 1) < problem.d.m && plan.tile_n * (plan.cluster_n - 1) < problem.tiled_n();
}

// Layers are for a single wave that would leave SMs idle. Each has a few steps, and their sums fit a block's ring.
bool can_layer(const Problem& problem, const Plan& plan, const Device& device) {
  const Config& config = configs[plan.config];
  const int64_t tiles = tile_count(problem, plan);
  const int ring_bytes = lay_out_shared(problem, plan, device).ring_bytes();
  const bool fills_the_card = 2 * tiles * plan.cluster_blocks() > device.sms || plan.layers == most_layers;
  return config.family != Family::split && tiles <= workers(plan, device) && fills_the_card &&
         problem.k >= 2 * plan.layers * config.tile_k &&
         hopper::inbox_bytes(config.tile_m, plan.tile_n, plan.layers) <= ring_bytes;
}

// Narrower tiles store little more than a sector of a row, or have TMA load half lines.
int narrowest_width(const Problem& problem, const Config& config) {
  return std::min(problem.b.k_major || problem.d.n <= 32 ? 24 : 64, config.tile_n);
}

// Of the widths that need equally many tiles, the narrowest is worth a try; so is the narrowest that a cluster can
// share out for multicast, and that made of whole patches. Narrow tiles are of no use if they fill several waves.
bool is_useful_width(const Problem& problem, const Plan& plan, int width_step, const Device& device) {
  const int across = tiles_across(problem, plan), narrowest = narrowest_width(problem, configs[plan.config]);
  const auto is_narrowest_multiple_of = [&](int unit) {
    Plan narrower = plan;
    narrower.tile_n -= std::lcm(unit, width_step);
    return plan.tile_n % unit == 0 && (narrower.tile_n < narrowest || tiles_across(problem, narrower) > across);
  };
  if (!is_narrowest_multiple_of(1) && !is_narrowest_multiple_of(8 * plan.cluster_m) && !is_narrowest_multiple_of(64))
    return false;
  const bool can_grow = plan.tile_n < configs[plan.config].tile_n && across > 1;
  return !can_grow || plan.tile_n >= 96 || tile_count(problem, plan) <= 2 * workers(plan, device);
}

// Adds `plan`, and the ways to cut its last wave.
void add_with_slices(std::vector<Plan>& plans, Plan plan, const Problem& problem, const Device& device) {
  const Config& config = configs[plan.config];
  plans.push_back(plan);
  const int64_t tiles = tile_count(problem, plan);
  const int at_once = workers(plan, device), last_wave = static_cast<int>(tiles % at_once);
  const int steps = ceil_div(problem.k, config.tile_k);
  if (config.is_hopper() && plan.cluster_blocks() * plan.blocks_per_sm == 1 && tiles <= at_once &&
      2 * tiles > at_once && tiles_down(problem, plan) > 1) {
    plans.emplace_back(plan).by_gpc = true;
  }
  if (last_wave == 0 || plan.layers > 1 || config.family == Family::tiny ||
      (config.family == Family::mma && problem.d.wide && tiles > at_once))
    return;

  // The second kernel does not gate.
  const int most_slices = problem.d.gated ? 1 : std::min(at_once / last_wave, steps / 2);
  for (plan.slices = most_slices; plan.slices > 1 && 4 * plan.slices > most_slices; plan.slices /= 2) {
    plans.push_back(plan);
  }
  // Owners need all their helpers resident, which only a persistent kernel with its SMs to itself ensures.
  if (!config.is_hopper() || plan.blocks_per_sm > 1 || steps < 4 * handover_steps(plan)) return;
  plan.owned = true;
  const int coarse = coarse_tiles(last_wave, at_once), helpers_each = (at_once - last_wave) / (last_wave - coarse);
  for (plan.slices = std::min({helpers_each + 1, steps / 2, max_owned_slices}); plan.slices > 1; plan.slices /= 2) {
    plans.push_back(plan);
  }
}

void add_widths(std::vector<Plan>& plans, Plan plan, const Problem& problem, const Device& device) {
  const Config& config = configs[plan.config];
  const int step = problem.d.gated ? 2 * gate_run : config.width_step_for(problem.a.k_major, problem.b.k_major);
  for (plan.tile_n = round_up(narrowest_width(problem, config), step); plan.tile_n <= config.tile_n;
       plan.tile_n += step) {
    if (plan.cluster_blocks() > 1 && !can_cluster(problem, plan, device)) continue;
    if (plan.layers > 1 && !can_layer(problem, plan, device)) continue;
    if (is_useful_width(problem, plan, step, device)) add_with_slices(plans, plan, problem, device);
  }
}

void add_clusters(std::vector<Plan>& plans, int config, const Problem& problem, const Device& device) {
  constexpr std::pair<int, int> shapes[] = {{1, 1}, {2, 1}, {1, 2}, {3, 1}, {1, 3},
                                            {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}};
  for (int layers = 1; layers <= most_layers; ++layers) {
    for (const auto& [cluster_m, cluster_n] : shapes) {
      Plan plan{.config = config, .cluster_m = cluster_m, .cluster_n = cluster_n, .layers = layers};
      if (plan.cluster_blocks() > max_cluster_blocks) break;
      add_widths(plans, plan, problem, device);
      plan.blocks_per_sm = configs[config].blocks_per_sm;
      if (plan.blocks_per_sm > 1 && plan.layer_blocks() == 1) add_widths(plans, plan, problem, device);
    }
  }
}

}  // namespace

bool fits(const Config& config, const Device& device) {
  return config.family != Family::mma ||
         (config.tile_m + config.tile_n) * config.tile_k * 2 * config.stages <= device.shared_bytes;
}

Streaming streamed_operands(const Problem& problem, const Plan& plan, const Device& device) {
  const auto readers = [&](const Operand& x, int tiles) {
    return int64_t{tiles} * (x.batch_stride == 0 ? problem.batch : 1);
  };
  const int64_t of_a = readers(problem.a, tiles_across(problem, plan));
  const int64_t of_b = readers(problem.b, tiles_down(problem, plan));
  const bool d = int64_t{problem.d.m} * problem.d.n * problem.batch * 2 > device.l2_bytes;
  if (of_a <= 2 && of_b <= 2) return {true, true, d};
  // Beside a large operand or a larger D, streamed lines are evicted before their last readers have come.
  const auto is_small = [&](int rows) {
    return rows < problem.k && int64_t{rows} * problem.k * 2 < device.l2_bytes / 8;
  };
  return {of_a <= 3 && is_small(problem.b_rows()), of_b <= 3 && is_small(problem.d.m), d};
}

std::vector<Plan> candidate_plans(const Problem& problem, const Device& device) {
  std::vector<Plan> plans;
  for (int index = 0; index < static_cast<int>(configs.size()); ++index) {
    const Config& config = configs[index];
    if (!can_run(config, problem, device)) continue;
    if (config.is_hopper()) {
      add_clusters(plans, index, problem, device);
    } else {
      add_widths(plans, {.config = index, .blocks_per_sm = config.blocks_per_sm}, problem, device);
    }
  }
  return plans;
}

Plan best_plan(const Problem& problem, const Device& device) {
  // Programs repeat a few shapes, and weighing all candidates takes longer than a small GEMM.
  using Key = std::pair<const Device*, std::array<int, 15>>;
  thread_local std::map<Key, Plan> known;
  const auto traits = [](const Operand& x) { return x.k_major + 2 * is_skewed(x) + 4 * x.aligned; };
  const Output& d = problem.d;
  const Key key{&device,
                {d.m, d.n, problem.k, problem.batch, problem.dtype, problem.path, traits(problem.a), traits(problem.b),
                 d.wide, d.gated, d.aligned, d.plain, d.activation, d.c().data != nullptr, d.bias().data != nullptr}};
  if (const auto found = known.find(key); found != known.end()) return found->second;

  Plan best;
  double best_time = std::numeric_limits<double>::infinity();
  for (const Plan& plan : candidate_plans(problem, device)) {
    const double time = estimated_time(problem, plan, device, under_load(CostTerms{}));
    if (time < best_time) best = plan, best_time = time;
  }
  if (known.size() == remembered_plans) known.clear();
  return known[key] = best;
}

}  // namespace bankshot::kernels
