// One GEMM with random operands, and its check against fp64.
#pragma once

#include "test_matrix.hpp"

namespace bankshot::testing {

struct GemmSize {
  int dtype, path;
  int64_t m, n, k, batch = 1;
  bool wide = false, gated = false;

  int d_dtype() const { return wide ? BANKSHOT_F32 : dtype; }
  int64_t d_cols() const { return gated ? n / 2 : n; }
};

// Twice over: an odd K is packed, and a long one is sliced.
constexpr GemmSize needs_workspace{BANKSHOT_F16, BANKSHOT_PATH_AUTO, 40, 24, 8191};

double activated(int activation, double x);

class GemmTrial {
 public:
  // Layouts, strides and the whole epilogue are drawn from `random`. `layouts` may fix A's (bit 0) and B's (bit 1), and
  // then D is row-major, so that they reach the kernel as they are.
  GemmTrial(Random& random, const GemmSize& size, int layouts = -1);

  // Compares every element, within the rounding of D's type and of an fp32 sum.
  void check();

  TestMatrix a, b, c, bias, d;
  bankshot_gemm_args args;

 private:
  // An element of alpha * A * B + beta * C + bias, and the sum of its terms' magnitudes.
  struct Sum {
    double value = 0, magnitude = 0;
  };
  Sum sum_at(int64_t matrix, int64_t row, int64_t col) const;

  bool in_place_;
};

}  // namespace bankshot::testing
