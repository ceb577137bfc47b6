// What the staged epilogue does to a warp's sums, a patch's worth at a time and only as far as the tile is wide.
//
// Its limit is the instruction cache, not the arithmetic. So each phase is one stretch of code, which a product that
// does not need it jumps over.
#pragma once

#include "gemm/hopper/bias.cuh"

namespace bankshot::kernels::hopper {

constexpr int patch_sums = Patch::rows * Patch::cols / warp_lanes, patch_pairs = patch_sums / 2;

// Calls visit(patch) for those of the `most` patches that lie in the tile.
template <int most, class Visit>
BANKSHOT_DEVICE void for_each_patch(int tile_n, const Visit& visit) {
#pragma unroll
  for (int patch = 0; patch < most; ++patch) {
    if (patch * Patch::cols >= tile_n) return;
    visit(patch);
  }
}

// Registers cannot be indexed at run time. This calls visit(patch) in a branch where the patch is a constant.
template <int most, class Visit>
BANKSHOT_DEVICE void with_patch(int patch, const Visit& visit) {
  if constexpr (most > 1) {
    if (patch < most - 1) return with_patch<most - 1>(patch, visit);
  }
  visit(most - 1);
}

// Even patches hold gates, and odd ones their values. The products take the first half of the sums.
template <int count>
BANKSHOT_DEVICE void apply_gates(float (&sums)[count]) {
#pragma unroll
  for (int i = 0; i < count / patch_sums / 2 * patch_sums; ++i) {
    const int gate = i + i / patch_sums * patch_sums;
    sums[i] = sums[gate] * sums[gate + patch_sums];
  }
}

// `c` holds C in pairs. `bias` is where request_bias() put it.
template <class T, int count>
BANKSHOT_DEVICE void finish_sums(float (&sums)[count], const Output& d, int tile_n, bool has_c, const uint32_t* c,
                                 const char* bias) {
  constexpr int most = count / patch_sums;
  if (d.alpha != 1) {
#pragma unroll
    for (float& sum : sums) sum *= d.alpha;
  }
  if (has_c) {
    for_each_patch<most>(tile_n, [&](int patch) {
#pragma unroll
      for (int i = patch * patch_sums; i < (patch + 1) * patch_sums; ++i) {
        sums[i] = fmaf(d.c().scale, widen_from_pair<T>(c[i / 2], i % 2), sums[i]);
      }
    });
  }
  if (d.bias().data != nullptr) {
    wait_for_copies<0>();
    __syncwarp();
    if (has_bias_by_rows(d)) {
      add_bias_by_rows<T>(sums, bias);
    } else {
      for_each_patch<most>(tile_n, [&](int patch) { add_bias<T>(sums + patch * patch_sums, patch, bias); });
    }
  }
  if (d.activation != BANKSHOT_IDENTITY) {
    for_each_patch<most>(tile_n, [&](int patch) {
      if (patch % 2 == 0 || !d.gated) activate<patch_sums>(sums + patch * patch_sums, d.activation);
    });
  }
  if (d.gated) apply_gates(sums);
}

}  // namespace bankshot::kernels::hopper
