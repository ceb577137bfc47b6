// A GEMM as the kernels see it: checked, with 32-bit sizes, and with a row-major D.
#pragma once

#include "bankshot/bankshot.h"
#include "common/arithmetic.hpp"

namespace bankshot::kernels {

// A (m x k), or B transposed (n x k). Strides count elements, and are 0 where there is nothing to step to.
struct Operand {
  const void* data = nullptr;
  int64_t ld = 0, batch_stride = 0;
  bool k_major = true;    // K is the contiguous dimension
  bool aligned = true;    // every run starts on a multiple of 16 bytes
  bool constant = false;  // no earlier launch is still writing it
};

// A term `scale * X` of the result, if `data` is set. The bias is a matrix whose rows, or columns, are all the same.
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
  bool wide = false;   // C and D are fp32, though the other operands have 16 bits
  bool plain = true;   // nothing below applies
  bool gated = false;  // the product has 2 n columns: the gates, then the values that they multiply
  float alpha = 1;
  int activation = BANKSHOT_IDENTITY;
  Addend addends[2];

  BANKSHOT_HOST_DEVICE const Addend& c() const { return addends[0]; }
  BANKSHOT_HOST_DEVICE const Addend& bias() const { return addends[1]; }
};

// A gated tile takes this many gates, then their values, and so on, which puts each gate in the thread of its value.
constexpr int gate_run = 64;

struct Problem {
  int dtype = BANKSHOT_F16;
  int path = BANKSHOT_PATH_AUTO;
  int k = 0, batch = 1;
  Operand a, b;
  Output d;

  int b_rows() const { return d.gated ? 2 * d.n : d.n; }
  // The columns that tiles have to cover.
  int tiled_n() const { return d.gated ? 2 * round_up(d.n, gate_run) : d.n; }
};

inline int output_dtype(const bankshot_gemm_args& args) {
  return args.output == BANKSHOT_OUTPUT_F32 ? BANKSHOT_F32 : args.dtype;
}

inline int64_t output_cols(const bankshot_gemm_args& args) { return args.gated != 0 ? args.n / 2 : args.n; }

// As in BLAS, alpha = 0 does not read A or B.
inline bool has_product(const bankshot_gemm_args& args) { return args.k > 0 && args.alpha != 0; }

// Refuses bad arguments. False if D is empty, and there is nothing to do.
bool validate(const bankshot_gemm_args& args);

// For valid arguments whose sizes fit. A gated D is row-major.
Problem make_problem(const bankshot_gemm_args& args);

}  // namespace bankshot::kernels
