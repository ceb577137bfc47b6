// One GEMM to measure: dense random operands, a row-major D, and the fp64 product.
#pragma once

#include <string>

#include "arrays.hpp"

namespace bankshot::bench {

struct GemmShape {
  int dtype = BANKSHOT_F16;
  int64_t m = 0, n = 0, k = 0;
  int path = BANKSHOT_PATH_AUTO;
  // By default both are contiguous along K, as in a linear layer: x * W^T.
  int a_layout = BANKSHOT_ROW_MAJOR, b_layout = BANKSHOT_COL_MAJOR;

  int64_t lda() const { return a_layout == BANKSHOT_ROW_MAJOR ? k : m; }
  int64_t ldb() const { return b_layout == BANKSHOT_ROW_MAJOR ? n : k; }
  // "r" or "c" for A, then for B.
  std::string layouts() const { return {"rc"[a_layout], "rc"[b_layout]}; }
};

struct GemmCase {
  explicit GemmCase(const GemmShape& shape);

  bankshot_gemm_args args() const;

  // Runs `multiply` on a poisoned D, and compares.
  template <class Multiply>
  double error_of(const Multiply& multiply) const {
    d.poison();
    multiply();
    return d.relative_error(reference);
  }

  GemmShape shape;
  Array a, b, d, reference;
};

}  // namespace bankshot::bench
