// The bias of a warp's 16 rows of a tile. It waits in one of the warp's patches while the tile is multiplied, so that
// it takes no registers, and adding it waits for no global memory.
#pragma once

#include "gemm/staging.cuh"
#include "instructions/tma.cuh"
#include "instructions/wgmma.cuh"

namespace bankshot::kernels::hopper {

// As it is for a column-major D.
BANKSHOT_DEVICE bool has_bias_by_rows(const Output& d) { return d.bias().col_stride == 0; }

// Each lane brings eight elements, in the order of the tile's columns or rows. wait_for_copies() ends it.
template <class T>
BANKSHOT_DEVICE void request_bias(char* buffer, const Output& d, TileOrigin corner) {
  const int place = lane_index() * 8, run = place / gate_run;
  int first = has_bias_by_rows(d) ? corner.row + place : corner.col + place;
  if (d.gated) first = corner.col / 2 + run / 2 * gate_run + place % gate_run;
  const int left = (has_bias_by_rows(d) ? d.m : d.n) - first;
  const T* source = static_cast<const T*>(d.bias().data) + first + (d.gated ? run % 2 * d.n : 0);
  T* target = reinterpret_cast<T*>(buffer) + place;
  if (d.bias().vectorised && (!d.gated || d.n % 8 == 0)) {
    copy_bytes_async(shared_address(target), source, max(min(left, 8), 0) * sizeof(T));
    commit_copies();
  } else {
    Vector<T> run;
#pragma unroll
    for (int i = 0; i < 8; ++i) run.at[i] = load_if(i < left, source + i);
    store_aligned(target, run);
  }
}

template <class T, int count>
BANKSHOT_DEVICE void add_bias_by_rows(float (&sums)[count], const char* buffer) {
  const T* rows = reinterpret_cast<const T*>(buffer) + lane_index() / 4;
  const float terms[] = {rows[0], rows[8]};
#pragma unroll
  for (int i = 0; i < count; ++i) sums[i] += terms[i / 2 % 2];
}

// Puts -0 in the place of a bias: adding that changes not even a sign.
BANKSHOT_DEVICE void clear_bias(char* buffer) {
  constexpr uint32_t minus_zeros = 0x80008000;
  tma_wait_for_reads<0>();
  __syncwarp();
  reinterpret_cast<uint4*>(buffer)[lane_index()] = {minus_zeros, minus_zeros, minus_zeros, minus_zeros};
  __syncwarp();
}

// For the sums of one patch; `result` may be those.
template <class T>
BANKSHOT_DEVICE void add_bias(float* result, const float* sums, int patch, const char* buffer) {
#pragma unroll
  for (int col = 0; col < Patch::cols; col += 32) {
    // A matrix whose eight rows are the same gives each lane the bias of its own two columns.
    const int first = patch * Patch::cols + col + lane_index() / 8 * 8;
    uint32_t pairs[4];
    load_matrices(shared_address(buffer) + first * sizeof(T), pairs);
#pragma unroll
    for (int i = 0; i < 16; ++i) result[col / 2 + i] = sums[col / 2 + i] + widen_from_pair<T>(pairs[i / 4], i % 2);
  }
}

}  // namespace bankshot::kernels::hopper
