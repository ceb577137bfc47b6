// Shares out a block's shared memory. Each stage of the ring hides more of DRAM's latency, so the patches get only what
// they need.
#include "gemm/hopper/layout.hpp"

#include <algorithm>

#include "gemm/plan.hpp"

namespace bankshot::kernels {

hopper::SharedLayout lay_out_shared(const Problem& problem, const Plan& plan, const Device& device) {
  using namespace hopper;
  constexpr int sm_bytes = 228 * 1024, reserved_per_block = 1024, barriers_bytes = sizeof(Barriers);
  const Config& config = configs[plan.config];
  const int room = sm_bytes / plan.blocks_per_sm - reserved_per_block - barriers_bytes;
  const int stage_bytes = (config.tile_m + stage_rows(plan.tile_n, problem.b.k_major)) * row_bytes;
  const auto with_patches = [&](int per_warp) {
    const int patches = config.tile_m / patch_rows * per_warp * patch_bytes;
    const int stages = std::min((room - patches) / stage_bytes, most_stages);
    const int ring_end = barriers_bytes + stages * stage_bytes;
    return SharedLayout{.stages = stages,
                        .stage_vectors = stage_bytes / vector_bytes,
                        .patches_per_warp = per_warp,
                        .patches_offset = ring_end,
                        .bytes = ring_end + patches};
  };
  SharedLayout none = with_patches(0);
  if (config.family != Family::hopper) return none;

  const int steps = ceil_div(problem.k, tile_k);
  const bool one_tile = tile_count(problem, plan) <= workers(plan, device), has_c = problem.d.c().data != nullptr;
  if (one_tile && plan.slices * plan.layers == 1 && !has_c && problem.d.bias().data == nullptr) {
    // Nothing needs a patch before the last step. The stage that would be filled next is then free.
    none.borrows_stage = true;
    none.patches_per_warp = 1;
    none.patches_offset = barriers_bytes + steps % none.stages * stage_bytes;
    return none;
  }
  // A second patch lets one be filled while the other leaves. That is worth a stage only of a long ring, and only
  // where the chores follow one another closely.
  const SharedLayout one = with_patches(1), two = with_patches(2);
  const bool busy = steps < 32 && (has_c || !one_tile);
  return plan.tile_n > patch_cols && (two.stages == one.stages || (busy && two.stages >= 6)) ? two : one;
}

}  // namespace bankshot::kernels
