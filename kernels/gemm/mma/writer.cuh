// The epilogue, a patch at a time: finishing all sums at once takes more registers than the feed leaves.
#pragma once

#include "gemm/mma/ring.cuh"
#include "gemm/staging.cuh"

namespace bankshot::kernels::mma {

// `corner` is the warp's first element.
template <class T>
BANKSHOT_DEVICE void write_tile(const float (&sums)[Fragment::size], char* patch, const Output& d, TileOrigin corner) {
  using Part = TensorCoreFragment<Patch::rows, Patch::cols>;
  const int lane = thread_index() % warp_lanes;
  const TileOrigin first = Part::first({}, lane);
  // Most tiles need no checks, and their stores share one running address.
  const bool whole = d.aligned && d.m - corner.row >= warp_tile && d.n - corner.col >= warp_tile;
  const int run_row = lane / 8, run_col = lane % 8 * 8;
  T* target = element_at<T>(d, moved(corner, run_row, run_col));
#pragma unroll
  for (int start = 0; start < Fragment::size; start += Part::size) {
    float values[Part::size];
#pragma unroll
    for (int i = 0; i < Part::size; ++i) values[i] = sums[start + i];
    const TileOrigin at = moved(corner, Fragment::row(start), 0);
    finish<T, Part>(values, d, moved(at, first.row, first.col));
#pragma unroll
    for (int i = 0; i < Part::size; i += 2) {
      const int offset = Patch::offset(first.row + Part::row(i), first.col + Part::col(i));
      *reinterpret_cast<uint32_t*>(patch + offset) = round_pair<T>(values[i], values[i + 1]);
    }
    __syncwarp();
    if (__builtin_expect(whole, true)) {
      Vector<T, 8> runs[Patch::rows / 4];
#pragma unroll
      for (int i = 0; i < Patch::rows / 4; ++i) {
        runs[i] = load_aligned<8>(reinterpret_cast<const T*>(patch + Patch::offset(i * 4 + run_row, run_col)));
      }
#pragma unroll
      for (int i = 0; i < Patch::rows / 4; ++i, target += 4 * d.ld) store_whole(target, runs[i]);
    } else {
      write_patch<T>(patch, d, at, min(d.n - at.col, Patch::cols), lane);
    }
    __syncwarp();
  }
}

}  // namespace bankshot::kernels::mma
