// What the staged epilogue does to a warp's sums, a patch's worth at a time and only as far as the tile is wide.
//
// Fetching the instructions costs more than the arithmetic, and most of all after a jump. So the common tails are each
// one short stretch of code.
#pragma once

#include "gemm/hopper/bias.cuh"
#include "gemm/hopper/params.hpp"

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
                                       const char* bias) {
  constexpr int last = count / patch_sums - 1;
  add_bias<T>(sums, sums, 0, bias);
  with_activation<patch_sums, T>(activation, [&](const auto& apply) {
    int patch = 0;
#pragma unroll 1
    do {
      apply(sums);
      if (patch == last) break;
      with_patch<last>(patch, [&](int done) {
#pragma unroll
        for (int i = 0; i < patch_sums; ++i) asm volatile("" : "+f"(sums[i]) : "r"(done));  // keeps the cases apart
        round_sums<T, 1>(sums, pairs + done * patch_pairs);
        add_bias<T>(sums, sums + (done + 1) * patch_sums, done + 1, bias);
      });
    } while (++patch * Patch::cols < tile_n);
  });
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

// `c` holds the patch's part of C in pairs.
template <class T>
BANKSHOT_DEVICE void add_c(float* sums, const uint32_t* c, float beta) {
#pragma unroll
  for (int i = 0; i < patch_sums; ++i) sums[i] = fmaf(beta, widen_from_pair<T>(c[i / 2], i % 2), sums[i]);
}

// Leaves only a bias by columns and the activation to be done.
template <class T, bool may_have_c, int count>
BANKSHOT_DEVICE void add_rarer_terms(float (&sums)[count], const uint32_t* c, const Output& d, int tile_n,
                                     const char* bias) {
  if (d.alpha != 1) {
#pragma unroll
    for (float& sum : sums) sum *= d.alpha;
  }
  if (may_have_c && d.c().data != nullptr) {
    for_each_patch<count / patch_sums>(
        tile_n, [&](int patch) { add_c<T>(sums + patch * patch_sums, c + patch * patch_pairs, d.c().scale); });
  }
  if (d.bias().data != nullptr && has_bias_by_rows(d)) add_bias_by_rows<T>(sums, bias);
}

// `pairs` takes the result, and brings C if it is a spare tile. `bias` is where request_bias() put it.
template <class T, bool has_spare_tile, int count>
BANKSHOT_DEVICE void finish_sums(float (&sums)[count], uint32_t (&pairs)[count / 2], const Params& params, char* bias) {
  constexpr int most = count / patch_sums;
  const Output& d = params.d;
  const int tile_n = params.tile_n;
  const auto round_each_after = [&](const auto& add) {
    for_each_patch<most>(tile_n, [&](int patch) {
      add(sums + patch * patch_sums, patch);
      round_sums<T, 1>(sums + patch * patch_sums, pairs + patch * patch_pairs);
    });
  };
  const auto with_bias = [&](float* some, int patch) { add_bias<T>(some, some, patch, bias); };
  const auto with_c = [&](float* some, int patch) { add_c<T>(some, pairs + patch * patch_pairs, d.c().scale); };

  if (__builtin_expect(params.tail == Tail::none, true)) return round_sums<T, most>(sums, pairs);
  wait_for_copies<0>();
  __syncwarp();
  if (has_spare_tile && params.tail == Tail::bias) return round_each_after(with_bias);
  if (has_spare_tile && params.tail == Tail::residual) return round_each_after(with_c);

  if (__builtin_expect(params.tail == Tail::any, false))
    add_rarer_terms<T, has_spare_tile>(sums, pairs, d, tile_n, bias);
  const bool by_columns = d.bias().data != nullptr && !has_bias_by_rows(d);
  if (d.activation != BANKSHOT_IDENTITY && !d.gated) {
    if constexpr (!has_spare_tile) {
#pragma unroll
      for (uint32_t& pair : pairs) pair = 0;  // or the last tile's would take registers all through the main loop
    }
    if (!by_columns) clear_bias(bias);
    return activate_in_turns<T>(sums, pairs, d.activation, tile_n, bias);
  }
  if (by_columns) for_each_patch<most>(tile_n, [&](int patch) { with_bias(sums + patch * patch_sums, patch); });
  if (d.gated) apply_gates<T>(sums, d.activation, tile_n);
  round_sums<T, most>(sums, pairs);
}

}  // namespace bankshot::kernels::hopper
