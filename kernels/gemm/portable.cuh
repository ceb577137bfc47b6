// What the mma and FFMA kernels share.
#pragma once

#include "common/launch.hpp"
#include "gemm/launchers.hpp"

namespace bankshot::kernels {

struct PortableParams {
  Operand a, b;
  int k;
  Schedule schedule;
  Output d;
};

// The part of an operand that a block has yet to load.
template <class T>
struct Panel {
  const T* first;
  int64_t ld;
  int rows, k;  // up to the edge of the matrix, and to the end of the slice

  BANKSHOT_DEVICE Panel(const Operand& x, int all_rows, int all_k, int row, const Work& work, int tile_k)
      : ld(x.ld), rows(all_rows - row), k(min(all_k - work.first_step * tile_k, work.steps * tile_k)) {
    const int first_k = work.first_step * tile_k;
    first = static_cast<const T*>(x.data) + work.tile.batch * x.batch_stride +
            (x.k_major ? row * ld + first_k : first_k * ld + row);
  }
};

inline void launch_portable(void (*kernel)(PortableParams), Launch shape, const GemmLaunch& gemm) {
  const Problem& problem = gemm.problem;
  shape.stream = gemm.stream;
  enqueue(kernel, shape, PortableParams{problem.a, problem.b, problem.k, gemm.schedule, problem.d});
}

}  // namespace bankshot::kernels
