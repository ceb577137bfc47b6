// From a thread's fp32 sums to D, for every GEMM kernel.
//
// A Fragment says which elements a thread holds: `size` sums in runs of `width` neighbouring columns, of which sum i
// lies row(i) below and col(i) to the right of the thread's first.
#pragma once

#include "common/elements.cuh"
#include "gemm/problem.hpp"
#include "gemm/schedule.hpp"
#include "instructions/sync.cuh"

namespace bankshot::kernels {

// The accumulators of mma.sync and wgmma: for each 16 rows, and in them each 8 columns, two pairs 8 rows apart.
template <int rows, int cols>
struct TensorCoreFragment {
  static constexpr int size = rows * cols / warp_lanes;
  static constexpr int width = 2;
  static BANKSHOT_DEVICE constexpr int row(int i) { return i / (cols / 2) * 16 + i / 2 % 2 * 8; }
  static BANKSHOT_DEVICE constexpr int col(int i) { return i % (cols / 2) / 4 * 8 + i % 2; }
  static BANKSHOT_DEVICE TileOrigin first(TileOrigin corner) {
    return moved(corner, lane_index() / 4, lane_index() % 4 * 2);
  }
};

// `= {}` may become a loop, which would put the sums in local memory.
template <int count>
BANKSHOT_DEVICE void clear(float (&sums)[count]) {
#pragma unroll
  for (int i = 0; i < count; ++i) sums[i] = 0;
}

template <class T>
BANKSHOT_DEVICE T* element_at(const Output& d, TileOrigin at) {
  return static_cast<T*>(d.data) + at.batch * d.batch_stride + at.row * d.ld + at.col;
}

// x * Phi(x), with the normal tail from Abramowitz and Stegun 26.2.17, which is within 7.5e-8.
BANKSHOT_DEVICE float gelu(float x) {
  const float t = __fdividef(1, 1 + 0.2316419F * fabsf(x));
  const float series =
      t * (0.127414796F + t * (-0.142248368F + t * (0.710706871F + t * (-0.726576013F + t * 0.530702714F))));
  float density;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(density) : "f"(-0.721347520F * x * x));
  const float tail = series * density;
  return x * (x < 0 ? tail : 1 - tail);
}

// The loop is over chunks of the fragment and stays rolled: with all its loads in flight at once, a wide tile spills.
template <class T, class Fragment>
BANKSHOT_DEVICE void add_term(float (&sums)[Fragment::size], const Addend& term, TileOrigin at, int m, int n) {
  constexpr int chunk = Fragment::size < 32 ? Fragment::size : 32;
#pragma unroll 1
  for (int start = 0; start < Fragment::size; start += chunk) {
    const int row = at.row + Fragment::row(start), col = at.col + Fragment::col(start);
    const T* source =
        static_cast<const T*>(term.data) + at.batch * term.batch_stride + row * term.row_stride + col * term.col_stride;
    float values[chunk];
    if (term.vectorised && Fragment::row(chunk - 1) < m - row && Fragment::col(chunk - 1) < n - col) {
#pragma unroll
      for (int i = 0; i < chunk; i += Fragment::width) {
        const auto run = load_aligned<Fragment::width>(source + Fragment::row(i) * term.row_stride + Fragment::col(i));
#pragma unroll
        for (int j = 0; j < Fragment::width; ++j) values[i + j] = run.at[j];
      }
    } else {
#pragma unroll
      for (int i = 0; i < chunk; ++i) {
        values[i] = Fragment::row(i) < m - row && Fragment::col(i) < n - col ? *source : T{};
        source += (Fragment::row(i + 1) - Fragment::row(i)) * term.row_stride +
                  (Fragment::col(i + 1) - Fragment::col(i)) * term.col_stride;
      }
    }
    // Registers cannot be indexed at run time.
#pragma unroll
    for (int first = 0; first < Fragment::size; first += chunk) {
#pragma unroll
      for (int i = 0; i < chunk; ++i) {
        sums[first + i] = first == start ? fmaf(term.scale, values[i], sums[first + i]) : sums[first + i];
      }
    }
  }
}

// Applies alpha, C, the bias and the activation. `at` is the place of sums[0].
template <class T, class Fragment>
BANKSHOT_DEVICE void finish(float (&sums)[Fragment::size], const Output& d, TileOrigin at) {
  if (__builtin_expect(d.plain, true)) return;
#pragma unroll
  for (int i = 0; i < Fragment::size; ++i) sums[i] *= d.alpha;
#pragma unroll 1
  for (int term = 0; term < d.addend_count; ++term) {
    add_term<T, Fragment>(sums, d.addends[term], at, d.m, d.n);
  }
  if (d.activation == BANKSHOT_RELU) {
#pragma unroll
    for (int i = 0; i < Fragment::size; ++i) asm("max.NaN.f32 %0, %0, 0f00000000;" : "+f"(sums[i]));
  } else if (d.activation == BANKSHOT_GELU) {
#pragma unroll
    for (int i = 0; i < Fragment::size; ++i) sums[i] = gelu(sums[i]);
  }
}

template <class T, int width>
BANKSHOT_DEVICE Vector<T, width> rounded(const float* sums) {
  Vector<T, width> run;
#pragma unroll
  for (int j = 0; j < width; ++j) run.at[j] = static_cast<T>(sums[j]);
  return run;
}

// Writes D straight from registers.
template <class T, class Fragment>
BANKSHOT_DEVICE void store(const float (&sums)[Fragment::size], const Output& d, TileOrigin at) {
  T* first = element_at<T>(d, at);
  const int rows = d.m - at.row, cols = d.n - at.col;
  if (__builtin_expect(d.aligned && Fragment::col(Fragment::size - 1) < cols, true)) {
#pragma unroll
    for (int i = 0; i < Fragment::size; i += Fragment::width) {
      T* run = first + Fragment::row(i) * d.ld + Fragment::col(i);
      if (Fragment::row(i) < rows) store_aligned(run, rounded<T, Fragment::width>(sums + i));
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < Fragment::size; ++i) {
    T* element = first + Fragment::row(i) * d.ld + Fragment::col(i);
    if (Fragment::row(i) < rows && Fragment::col(i) < cols) *element = static_cast<T>(sums[i]);
  }
}

}  // namespace bankshot::kernels
