// The ways to run a GEMM, and the choice among them.
#pragma once

#include <vector>

#include "common/device.hpp"
#include "gemm/configs.hpp"
#include "gemm/hopper/layout.hpp"
#include "gemm/problem.hpp"
#include "gemm/schedule.hpp"

namespace bankshot::kernels {

struct Plan {
  int config = 0;                    // an index into `configs`
  int tile_n = 0;                    // one of its widths
  int cluster_m = 1, cluster_n = 1;  // blocks that run side by side in a GPC, and share their loads
  int slices = 1;                    // of K, for the tiles of the last wave
  bool owned = false;                // the last slice adds the others, instead of a second kernel
  // A Hopper block with half an SM's shared memory leaves room for another, of this launch or of the next.
  int blocks_per_sm = 1;
  int layers = 1;  // of cluster_m x cluster_n blocks in a cluster, which share out K; for a single wave of whole tiles
  // For a single wave without clusters. A launch that finds the GPU idle fills one GPC after another, and the SMs of a
  // GPC share what they read from L2. So the tiles are numbered in small squares, and the next launch is held back.
  bool by_gpc = false;
  int band_rows = 2048;  // of D: about the side of the square that one wave of large tiles covers

  int tile_m() const { return configs[config].tile_m; }
  int layer_blocks() const { return cluster_m * cluster_n; }
  int cluster_blocks() const { return layer_blocks() * layers; }
};

// Whether the kernel's shared memory fits the device.
bool fits(const Config& config, const Device& device);

// How many blocks, or clusters, run at once.
inline int workers(const Plan& plan, const Device& device) {
  return device.clusters[plan.cluster_blocks()] * plan.blocks_per_sm;
}

// A tile is what one worker computes.
inline int tiles_down(const Problem& problem, const Plan& plan) {
  return ceil_div(problem.d.m, plan.tile_m() * plan.cluster_m);
}
inline int tiles_across(const Problem& problem, const Plan& plan) {
  return ceil_div(problem.tiled_n(), plan.tile_n * plan.cluster_n);
}
inline int64_t tile_count(const Problem& problem, const Plan& plan) {
  return int64_t{tiles_down(problem, plan)} * tiles_across(problem, plan) * problem.batch;
}

Schedule make_schedule(const Problem& problem, const Plan& plan, const Device& device);

// For the Hopper kernel.
hopper::SharedLayout lay_out_shared(const Problem& problem, const Plan& plan, const Device& device);

// Blocks share their reads only while they are in step, and those that start apart stay apart. They start together if
// the next launch is held back to the very end, which costs more than a short K wins back.
inline hopper::NextLaunch next_launch(const Problem& problem, const Plan& plan) {
  if (!plan.by_gpc) return hopper::NextLaunch::at_once;
  return problem.k < 32 * hopper::tile_k ? hopper::NextLaunch::at_last_stores : hopper::NextLaunch::at_exit;
}

// How many steps of K a helper could do in the time that it takes to hand over its sums.
int handover_steps(const Plan& plan);

// Of `owners` tiles, those that whole rounds of the other workers take a single slice from.
inline int coarse_tiles(int owners, int at_once) { return round_up(owners, at_once - owners) - (at_once - owners); }

// Every other line starts in the middle of a sector, which halves TMA's rate.
inline bool is_skewed(const Operand& x) { return x.aligned && x.ld % 16 == 8; }

// An operand that is read once, by a few blocks at about the same time, should not push anything else out of L2.
// Nor should a D that does not fit there.
struct Streaming {
  bool a, b, d;
};
Streaming streamed_operands(const Problem& problem, const Plan& plan, const Device& device);

// Never empty; refuses a path that the device lacks. A gated problem needs a Hopper GPU.
std::vector<Plan> candidate_plans(const Problem& problem, const Device& device);

// The candidate that the cost model expects to be fastest.
Plan best_plan(const Problem& problem, const Device& device);

}  // namespace bankshot::kernels
