// A tensor-core fragment gives a thread two neighbouring elements, which make poor stores. Each warp therefore passes
// its part of D through a patch of shared memory of its own, and needs no barrier with the others.
#pragma once

#include "gemm/epilogue.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels {

// 16 x 64 elements of 16 bits, in TMA's 128-byte swizzle.
struct Patch {
  static constexpr int rows = 16, cols = 64;
  static constexpr int bytes = rows * cols * 2;

  static BANKSHOT_DEVICE int offset(int row, int col) { return row * cols * 2 + (col * 2 ^ row % 8 * vector_bytes); }
};

// Copies a patch that the warp has filled to its place in D, of any alignment.
template <class T>
BANKSHOT_DEVICE void write_patch(const char* patch, const Output& d, TileOrigin at, int lane = lane_index()) {
  const int rows = d.m - at.row, cols = d.n - at.col;
  T* first = element_at<T>(d, at);
  const auto element = [&](int row, int col) { return reinterpret_cast<const T*>(patch + Patch::offset(row, col)); };
  if (d.aligned && cols >= Patch::cols) {
#pragma unroll
    for (int pass = 0; pass < Patch::rows / 4; ++pass) {
      const int row = pass * 4 + lane / 8, col = lane % 8 * 8;
      const auto run = load_aligned<8>(element(row, col));
      if (row < rows) store_aligned(first + row * d.ld + col, run);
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
      if (top + i < rows && lane < cols) first[0] = values[i][0];
      if (top + i < rows && lane + warp_lanes < cols) first[warp_lanes] = values[i][1];
    }
  }
}

}  // namespace bankshot::kernels
