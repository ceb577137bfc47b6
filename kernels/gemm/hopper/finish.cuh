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

template <class T, int patches>
BANKSHOT_DEVICE void round_sums(const float* sums, uint32_t* pairs) {
#pragma unroll
  for (int i = 0; i < patches * patch_pairs; ++i) pairs[i] = round_pair<T>(sums[2 * i], sums[2 * i + 1]);
}

// GELU of a whole tile would fill the instruction cache, so the patches take turns in the registers of the first. None
// is merely moved: adding the bias brings it there, and rounding takes it away.
template <class T, int count>
BANKSHOT_DEVICE void activate_in_turns(float (&sums)[count], uint32_t (&pairs)[count / 2], int activation, int tile_n,
                                       const char* bias, bool has_bias) {
  constexpr int last = count / patch_sums - 1;
  add_bias<T>(sums, sums, 0, bias, has_bias);
  int patch = 0;
#pragma unroll 1
  do {
    activate<patch_sums, T>(sums, activation);
    if (patch == last) break;
    with_patch<last>(patch, [&](int done) {
      round_sums<T, 1>(sums, pairs + done * patch_pairs);
      add_bias<T>(sums, sums + (done + 1) * patch_sums, done + 1, bias, has_bias);
    });
  } while (++patch * Patch::cols < tile_n);
  round_sums<T, 1>(sums, pairs + last * patch_pairs);
}

// Even patches hold gates, and odd ones their values. The products take the first half of the sums.
template <class T, int count>
BANKSHOT_DEVICE void apply_gates(float (&sums)[count], int activation, int tile_n) {
  for_each_patch<count / patch_sums / 2>(tile_n / 2, [&](int patch) {
    float* gates = sums + 2 * patch * patch_sums;
    activate<patch_sums, T>(gates, activation);
#pragma unroll
    for (int i = 0; i < patch_sums; ++i) sums[patch * patch_sums + i] = gates[i] * gates[i + patch_sums];
  });
}

// `pairs` takes the result, and brings C if it is a spare tile. `bias` is where request_bias() put it.
template <class T, bool has_spare_tile, int count>
BANKSHOT_DEVICE void finish_sums(float (&sums)[count], uint32_t (&pairs)[count / 2], const Output& d, int tile_n,
                                 const char* bias) {
  constexpr int most = count / patch_sums;
  if (d.alpha != 1) {
#pragma unroll
    for (float& sum : sums) sum *= d.alpha;
  }
  if (has_spare_tile && d.c().data != nullptr) {
    for_each_patch<most>(tile_n, [&](int patch) {
#pragma unroll
      for (int i = patch * patch_sums; i < (patch + 1) * patch_sums; ++i) {
        sums[i] = fmaf(d.c().scale, widen_from_pair<T>(pairs[i / 2], i % 2), sums[i]);
      }
    });
  }
  wait_for_copies<0>();
  __syncwarp();
  const bool has_bias = d.bias().data != nullptr, by_columns = has_bias && !has_bias_by_rows(d);
  if (has_bias && !by_columns) add_bias_by_rows<T>(sums, bias);
  if (d.activation != BANKSHOT_IDENTITY && !d.gated) {
    if constexpr (!has_spare_tile) {
#pragma unroll
      for (uint32_t& pair : pairs) pair = 0;  // or the last tile's would take registers all through the main loop
    }
    return activate_in_turns<T>(sums, pairs, d.activation, tile_n, bias, by_columns);
  }
  if (by_columns) {
    for_each_patch<most>(
        tile_n, [&](int patch) { add_bias<T>(sums + patch * patch_sums, sums + patch * patch_sums, patch, bias); });
  }
  if (d.gated) apply_gates<T>(sums, d.activation, tile_n);
  round_sums<T, most>(sums, pairs);
}

}  // namespace bankshot::kernels::hopper
