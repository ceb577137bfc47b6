// A GEMM as the kernels see it: checked, with 32-bit sizes, and with a row-major D.
#pragma once

#include "bankshot/bankshot.h"
#include "common/arithmetic.hpp"

namespace bankshot::kernels {

// A (m x k), or B transposed (n x k). Strides count elements, and are 0 where there is nothing to step to.
struct Operand {
  const void* data = nullptr;
  int64_t ld = 0, batch_stride = 0;
  bool k_major = true;  // K is the contiguous dimension
  bool aligned = true;  // every run starts on a multiple of 16 bytes
};

// A term `scale * X` of the result. The bias is a matrix whose rows, or columns, are all the same.
struct Addend {
  const void* data = nullptr;
  int64_t row_stride = 0, col_stride = 0, batch_stride = 0;
  float scale = 0;
  bool vectorised = false;  // rows are contiguous and aligned
};

// D, and what happens to a sum on its way there.
struct Output {
  void* data = nullptr;
  int64_t ld = 0, batch_stride = 0;
  int m = 0, n = 0;
  bool aligned = true;
  bool plain = true;  // nothing below applies
  float alpha = 1;
  int activation = BANKSHOT_IDENTITY;
  int addend_count = 0;
  Addend addends[2];
};

struct Problem {
  int dtype = BANKSHOT_F16;
  int path = BANKSHOT_PATH_AUTO;
  int k = 0, batch = 1;
  Operand a, b;
  Output d;
};

// Refuses bad arguments. False if D is empty, and there is nothing to do.
bool validate(const bankshot_gemm_args& args);

// For valid arguments whose sizes fit.
Problem make_problem(const bankshot_gemm_args& args);

}  // namespace bankshot::kernels
