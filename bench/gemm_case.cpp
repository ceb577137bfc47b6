#include "gemm_case.hpp"

#include "peer.hpp"

namespace bankshot::bench {

GemmCase::GemmCase(const GemmShape& shape)
    : shape(shape),
      a(Array::random_normal(shape.dtype, shape.m * shape.k, 1)),
      b(Array::random_normal(shape.dtype, shape.k * shape.n, 2)),
      d(shape.dtype, shape.m * shape.n),
      reference(f64, shape.m * shape.n) {
  GemmShape wide = shape;
  wide.dtype = f64;
  cublas_gemm(wide, a.widened(), b.widened(), reference);
}

bankshot_gemm_args GemmCase::args() const {
  return {.struct_size = sizeof(bankshot_gemm_args),
          .dtype = shape.dtype,
          .path = shape.path,
          .m = shape.m,
          .n = shape.n,
          .k = shape.k,
          .batch = 1,
          .a = {a.data(), shape.lda(), 0, shape.a_layout},
          .b = {b.data(), shape.ldb(), 0, shape.b_layout},
          .d = {d.data(), shape.n, 0, BANKSHOT_ROW_MAJOR},
          .alpha = 1};
}

}  // namespace bankshot::bench
