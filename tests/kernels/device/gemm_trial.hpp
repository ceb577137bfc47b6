// One GEMM with random operands, and its check against fp64.
#pragma once

#include "test_matrix.hpp"

namespace bankshot::testing {

struct GemmSize {
  int dtype, path;
  int64_t m, n, k, batch = 1;
};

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
  bool in_place_;
};

}  // namespace bankshot::testing
