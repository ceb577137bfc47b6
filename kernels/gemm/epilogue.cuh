// From a thread's fp32 sums to D, for every GEMM kernel.
//
// A Fragment says which elements a thread holds: `size` sums in runs of `width` neighbouring columns, of which sum i
// lies row(i) below and col(i) to the right of the thread's first.
#pragma once

#include "common/elements.cuh"
#include "gemm/activations.cuh"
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
  static BANKSHOT_DEVICE TileOrigin first(TileOrigin corner, int lane = lane_index()) {
    return moved(corner, lane / 4, lane % 4 * 2);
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

template <class T>
BANKSHOT_DEVICE const T* element_at(const Addend& term, TileOrigin at) {
  return static_cast<const T*>(term.data) + at.batch * term.batch_stride + at.row * term.row_stride +
         at.col * term.col_stride;
}

// The loop is over chunks of 32 registers and stays rolled: with all its loads in flight at once, a wide tile spills.
template <class T, class Fragment>
BANKSHOT_DEVICE void add_term(float (&sums)[Fragment::size], const Addend& term, TileOrigin at, int m, int n) {
  constexpr int width = Fragment::width, chunk = Fragment::size / ceil_div(Fragment::size * sizeof(T), 32 * 4);
  using Run = Vector<T, width>;
#pragma unroll 1
  for (int start = 0; start < Fragment::size; start += chunk) {
    const TileOrigin first = moved(at, Fragment::row(start), Fragment::col(start));
    const int rows = m - first.row, cols = n - first.col;
    const T* source = element_at<T>(term, first);
    Word<sizeof(Run)> words[chunk / width];
    if (term.vectorised && Fragment::row(chunk - 1) < rows && Fragment::col(chunk - 1) < cols) {
#pragma unroll
      for (int i = 0; i < chunk; i += width) {
        words[i / width] = as_word(load_aligned<width>(source + Fragment::row(i) * term.row_stride + Fragment::col(i)));
      }
    } else {
      Run run;
#pragma unroll
      for (int i = 0; i < chunk; ++i) {
        run.at[i % width] = Fragment::row(i) < rows && Fragment::col(i) < cols ? *source : T{};
        if (i % width == width - 1) words[i / width] = as_word(run);
        source += (Fragment::row(i + 1) - Fragment::row(i)) * term.row_stride +
                  (Fragment::col(i + 1) - Fragment::col(i)) * term.col_stride;
      }
    }
    // Registers cannot be indexed at run time.
#pragma unroll
    for (int i = 0; i < Fragment::size; ++i) {
      const float value = as_vector<T, width>(words[i % chunk / width]).at[i % width];
      if (i / chunk * chunk == start) sums[i] = fmaf(term.scale, value, sums[i]);
    }
  }
}

// Applies alpha, C, the bias and the activation. `at` is the place of sums[0]. The bias is of type T, and C of type
// Out.
template <class T, class Fragment, class Out = T>
BANKSHOT_DEVICE void finish(float (&sums)[Fragment::size], const Output& d, TileOrigin at) {
  if (__builtin_expect(d.plain, true)) return;
  if (d.alpha != 1) {
#pragma unroll
    for (int i = 0; i < Fragment::size; ++i) sums[i] *= d.alpha;
  }
  if constexpr (std::is_same_v<T, Out>) {
#pragma unroll 1
    for (const Addend& term : d.addends) {
      if (term.data != nullptr) add_term<T, Fragment>(sums, term, at, d.m, d.n);
    }
  } else {
    if (d.c().data != nullptr) add_term<Out, Fragment>(sums, d.c(), at, d.m, d.n);
    if (d.bias().data != nullptr) add_term<T, Fragment>(sums, d.bias(), at, d.m, d.n);
  }
  activate<Fragment::size>(sums, d.activation);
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
