// One GEMM to measure: copies of dense random operands, a row-major D, and the fp64 result for the first copy.
#pragma once

#include "arrays.hpp"
#include "gemm_shape.hpp"
#include "timing.hpp"

namespace bankshot::bench {

struct GemmCase {
  explicit GemmCase(const GemmShape& shape);

  bankshot_gemm_args args(int copy = 0) const;

  // Runs `multiply` on a poisoned D, or one that holds the residual, and compares.
  double error_of(const Contender& multiply) const;
  // A gated product's peer computes the bare product.
  double peer_error_of(const Contender& multiply) const;

  GemmShape shape;
  int copies;
  Array a, b, d, bias, residual, product, reference;
};

}  // namespace bankshot::bench
