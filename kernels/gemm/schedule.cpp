// From a plan to the schedule that the kernels walk.
#include <algorithm>

#include "gemm/plan.hpp"

namespace bankshot::kernels {
namespace {

// The height of a band. Neighbours in the order tend to meet in a GPC, where their reads of the same panel merge.
int band_tiles(const Problem& problem, const Plan& plan, const Device& device) {
  constexpr int gpc_side = 4;  // most GPCs have 16 SMs
  const int down = tiles_down(problem, plan);
  if (plan.by_gpc) return ceil_div(down, std::max((down + 1) / gpc_side, 1));
  // Multicasts merge badly, so clusters that multicast B had better have A in common. A second wave then reads all
  // of B again, which takes many rows to pay for.
  const int waves = problem.d.m >= 1024 ? 2 : 1;
  if (plan.cluster_m > 1 && plan.cluster_n == 1 && tile_count(problem, plan) <= waves * workers(plan, device)) return 1;
  return std::clamp(plan.band_rows / (plan.tile_m() * plan.cluster_m), 1, down);
}

TileOrder order_tiles(const Problem& problem, const Plan& plan, const Device& device) {
  const int down = tiles_down(problem, plan), across = tiles_across(problem, plan);
  const int band = band_tiles(problem, plan, device);
  return {.tiles_n = across,
          .full_bands = down / band,
          .tiles_per_matrix = Divisor(down * across),
          .tiles_per_band = Divisor(band * across),
          .band_rows = Divisor(band),
          .last_band_rows = Divisor(std::max(down % band, 1))};
}

// Who takes part in cutting `tiles` tiles.
Cut share_out(const Plan& plan, int tiles, int at_once) {
  Cut cut;
  cut.owners = plan.owned ? tiles : 0;
  cut.coarse_tiles = plan.owned ? coarse_tiles(tiles, at_once) : 0;
  cut.fine_tiles = Divisor(tiles - cut.coarse_tiles);
  cut.slices = plan.owned ? plan.slices - 1 : plan.slices;
  cut.helpers = std::min(cut.slots(), at_once - cut.owners);
  return cut;
}

// Helpers should have their sums out by the time that the owners are done. An owner always keeps a step.
void size_slices(Cut& cut, const Plan& plan, int steps, bool follows_whole_tiles) {
  const int handover = handover_steps(plan), rounds = cut.coarse_tiles / cut.helpers + 1;
  if (rounds > 1) {
    const int more_adding = (cut.slices - 1) * (handover / 2);  // which the owner of a fine tile needs time for
    const int spare = steps - rounds * handover;
    cut.coarse_steps = std::clamp(ceil_div(spare * cut.slices - more_adding, rounds * cut.slices + 1), 1, steps - 1);
    cut.slice_steps = std::min(ceil_div(cut.coarse_steps + more_adding, cut.slices), (steps - 1) / cut.slices);
  } else if (plan.owned && follows_whole_tiles) {
    cut.slice_steps = std::max((steps - handover) / plan.slices, 1);
  } else {
    cut.slice_steps = steps / plan.slices;
    cut.long_slices = steps % plan.slices;
    const Family family = configs[plan.config].family;
    if ((family == Family::hopper || family == Family::wide) && !follows_whole_tiles) cut.step_stride = plan.slices;
  }
}

// The mma kernel has no fp32 epilogue. It leaves the sums of every tile to the second kernel.
bool helps_only(const Problem& problem, const Plan& plan) {
  return problem.d.wide && configs[plan.config].family == Family::mma;
}

}  // namespace

int handover_steps(const Plan& plan) { return configs[plan.config].family == Family::split ? 1 : 5; }

Schedule make_schedule(const Problem& problem, const Plan& plan, const Device& device) {
  const int tiles = static_cast<int>(tile_count(problem, plan)), at_once = workers(plan, device);
  const int last_wave = plan.slices > 1 ? tiles % at_once : 0;
  const int cut_tiles = helps_only(problem, plan) ? tiles : last_wave;
  Schedule schedule{.tile_m = plan.tile_m() * plan.cluster_m,
                    .tile_n = plan.tile_n * plan.cluster_n,
                    .steps = ceil_div(problem.k, configs[plan.config].tile_k),
                    .whole_tiles = tiles - cut_tiles,
                    .items = tiles,
                    .layers = Divisor(plan.layers),
                    .order = order_tiles(problem, plan, device),
                    .cut = {.step_stride = plan.layers}};
  if (cut_tiles == 0) {
    // The fewest workers that need no more waves: that many share their panels best.
    schedule.workers = Divisor(ceil_div(tiles, ceil_div(tiles, at_once)));
    return schedule;
  }
  Cut& cut = schedule.cut = share_out(plan, cut_tiles, at_once);
  size_slices(cut, plan, schedule.steps, schedule.whole_tiles > 0);
  const int first_round = cut.helpers + cut.owners, later_rounds = cut.coarse_tiles / cut.helpers;
  schedule.items = schedule.whole_tiles + (plan.owned ? first_round + later_rounds * at_once : cut.slots());
  schedule.workers = Divisor(tiles > at_once ? at_once : first_round);
  return schedule;
}

}  // namespace bankshot::kernels
