// A tensor-core fragment gives a thread two neighbouring elements, which make poor stores. Each warp therefore passes
// its part of D through a patch of shared memory of its own, and needs no barrier with the others.
#pragma once

#include "gemm/epilogue.cuh"
#include "instructions/cp_async.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels {

// 16 x 64 elements of 16 bits, in TMA's 128-byte swizzle.
struct Patch {
  static constexpr int rows = 16, cols = 64;
  static constexpr int bytes = rows * cols * 2;

  static BANKSHOT_DEVICE int offset(int row, int col) { return row * cols * 2 + (col * 2 ^ row % 8 * vector_bytes); }
};

// Copies the first `cols` columns of a patch that the warp has filled to their place in D, of any alignment.
template <class T>
BANKSHOT_DEVICE void write_patch(const char* patch, const Output& d, TileOrigin at, int cols, int lane = lane_index()) {
  const int rows = d.m - at.row;
  T* first = element_at<T>(d, at);
  const auto element = [&](int row, int col) { return reinterpret_cast<const T*>(patch + Patch::offset(row, col)); };
  if (d.aligned && cols % 8 == 0) {
#pragma unroll
    for (int pass = 0; pass < Patch::rows / 4; ++pass) {
      const int row = pass * 4 + lane / 8, col = lane % 8 * 8;
      const auto run = load_aligned<8>(element(row, col));
      store_whole(first + row * d.ld + col, run, row < rows && col < cols);
    }
    return;
  }
  // Four rows at a time: their loads overlap, and the code stays small.
  first += lane;
#pragma unroll 1
  for (int top = 0; top < min(rows, Patch::rows); top += 4) {
    T values[4][2];
#pragma unroll
    for (int i = 0; i < 8; ++i) values[i / 2][i % 2] = *element(top + i / 2, lane + i % 2 * warp_lanes);
#pragma unroll
    for (int i = 0; i < 4; ++i, first += d.ld) {
      store_if(top + i < rows && lane < cols, first, values[i][0]);
      store_if(top + i < rows && lane + warp_lanes < cols, first + warp_lanes, values[i][1]);
    }
  }
}

// Fills a patch with the first `rows` x `cols` of an addend of any layout and alignment, from `at` on.
template <class T>
BANKSHOT_DEVICE void read_patch(char* patch, const Addend& term, TileOrigin at, int rows, int cols) {
  const int lane = lane_index();
#pragma unroll 2
  for (int row = 0; row < Patch::rows; ++row) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int col = half * warp_lanes + lane;
      *reinterpret_cast<T*>(patch + Patch::offset(row, col)) =
          load_if(row < rows && col < cols, element_at<T>(term, moved(at, row, col)));
    }
  }
}

}  // namespace bankshot::kernels
