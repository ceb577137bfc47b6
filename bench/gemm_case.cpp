#include "gemm_case.hpp"

#include "peer.hpp"

namespace bankshot::bench {
namespace {

Array exact_product(GemmShape shape, const Array& a, const Array& b) {
  Array product(f64, shape.batch * shape.m * shape.n);
  const Array wide_a = a.widened(), wide_b = b.widened();
  shape.dtype = f64;
  shape.tail = Tail::none;
  cublas_gemm(shape, wide_a.data(), wide_b.data(), product.data());
  return product;
}

Array with_tail(const GemmCase& gemm) {
  switch (gemm.shape.tail) {
    case Tail::bias: return gemm.product.plus(gemm.bias);
    case Tail::gelu: return gemm.product.plus(gemm.bias).gelu();
    case Tail::residual: return gemm.product.plus(gemm.residual);
    case Tail::swiglu: return gemm.product.swiglu(gemm.shape.n);
    case Tail::none: break;
  }
  return gemm.product.widened();
}

}  // namespace

GemmCase::GemmCase(const GemmShape& shape)
    : shape(shape),
      copies(copies_for((shape.m * shape.k + shape.k * shape.n + shape.m * shape.n) * shape.batch *
                        element_bytes(shape.dtype))),
      a(Array::random_normal(shape.dtype, shape.batch * shape.m * shape.k, 1, copies)),
      b(Array::random_normal(shape.dtype, shape.batch * shape.k * shape.n, 2, copies)),
      d(Array::random_normal(shape.dtype, shape.batch * shape.m * shape.n, 3, copies)),
      bias(Array::random_normal(shape.dtype, shape.n, 4)),
      residual(
          Array::random_normal(shape.dtype, shape.tail == Tail::residual ? shape.batch * shape.m * shape.n : 1, 5)),
      product(exact_product(shape, a, b)),
      reference(with_tail(*this)) {}

bankshot_gemm_args GemmCase::args(int copy) const {
  return shape.args(a.data(copy), b.data(copy), d.data(copy), bias.data());
}

double GemmCase::error_of(const Contender& multiply) const {
  shape.tail == Tail::residual ? d.copy_from(residual) : d.poison();
  multiply(0);
  return d.relative_error(reference);
}

double GemmCase::peer_error_of(const Contender& multiply) const {
  const double error = error_of(multiply);
  return shape.tail == Tail::swiglu ? d.relative_error(product) : error;
}

}  // namespace bankshot::bench
