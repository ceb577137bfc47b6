// cuBLASLt's product, with its epilogues.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

#include "model/error.hpp"
#include "runtime/blas/lt_descriptors.hpp"
#include "runtime/blas/operands.hpp"

namespace bankshot::runtime::blas {
namespace {

// The bits of a cublasLtEpilogue_t.
constexpr unsigned relu = 2, adds_bias = 4, relu_gradient = 8, bias_gradient = 16, gelu = 32, gelu_gradient = 64,
                   has_aux = 128, sums_a = 256, sums_b = 512;

// cuBLASLt's GELU is the approximation by tanh.
constexpr double gelu_scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi, gelu_cubic = 0.044715;

double gelu_tanh(double x) { return std::tanh(gelu_scale * (x + gelu_cubic * x * x * x)); }

double gelu_slope(double x) {
  const double t = gelu_tanh(x);
  return 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * gelu_scale * (1 + 3 * gelu_cubic * x * x);
}

// Matrices of one shape, a step apart.
struct Batch {
  Matrix first{};
  std::int64_t step = 0;  // in elements

  Matrix operator[](int index) const {
    Matrix matrix = first;
    matrix.data = static_cast<std::byte*>(first.data) + index * step * static_cast<std::int64_t>(size_of(first.type));
    return matrix;
  }
};

Batch batch_of(const void* data, const Descriptor& shape, int operation = 0) {
  const auto type = shape.get<cudaDataType>(layout::type);
  const int order = shape.get<int>(layout::order);
  if (size_of(type) == 0 || order > 1 || shape.get<int>(layout::batch_mode) != 0)
    throw Error("`cublasLtMatmul` is supported only for plain layouts of fp16, bf16, fp32, fp64 and int8");
  const auto rows = shape.get<std::int64_t>(layout::rows), columns = shape.get<std::int64_t>(layout::columns);
  const auto leading = shape.get<std::int64_t>(layout::leading);
  require(is_operation(operation) && leading >= (order == 0 ? rows : columns));
  const Matrix matrix{const_cast<void*>(data), type, rows, columns, order == 0 ? 1 : leading, order == 0 ? leading : 1};
  return {operation == 0 ? matrix : matrix.transposed(), shape.get<std::int64_t>(layout::batch_step)};
}

struct Matmul {
  Scalar alpha, beta;
  Batch a, b, c, d;
  int batches = 1;
  bool tf32 = false;
  unsigned epilogue = 0;
  Batch bias{}, aux{};

  void compute(Operands& operands, int index) const {
    const Matrix own_bias = bias[index], own_aux = aux[index];
    if ((epilogue & adds_bias) != 0) read(operands, "the bias", own_bias);
    if ((epilogue & has_aux) != 0) ((epilogue & gelu) != 0 ? write : read)(operands, "the auxiliary matrix", own_aux);
    std::vector<double> sums(own_bias.rows);
    Gemm gemm{alpha.read(operands, "alpha"), a[index], b[index], beta.read(operands, "beta"), c[index], d[index], tf32};
    if (epilogue > 1)
      gemm.epilogue = [&](std::int64_t row, std::int64_t column, double value) {
        if ((epilogue & adds_bias) != 0) value += own_bias.at(row, 0);
        if ((epilogue & gelu) != 0 && (epilogue & has_aux) != 0) own_aux.set(row, column, value);
        if ((epilogue & gelu) != 0) value *= 0.5 * (1 + gelu_tanh(value));
        if ((epilogue & relu) != 0) value = std::max(value, 0.0);
        if ((epilogue & gelu_gradient) != 0) value *= gelu_slope(own_aux.at(row, column));
        if ((epilogue & bias_gradient) != 0) sums[row] += value;
        return value;
      };
    run(operands, gemm);

    if ((epilogue & (bias_gradient | sums_a | sums_b)) == 0) return;
    const Matrix summed = (epilogue & sums_a) != 0 ? gemm.a : gemm.b.transposed();
    write(operands, "the bias", own_bias);
    for (std::int64_t row = 0; row < own_bias.rows; ++row) {
      for (std::int64_t k = 0; k < summed.columns && (epilogue & bias_gradient) == 0; ++k)
        sums[row] += summed.at(row, k);
      own_bias.set(row, 0, sums[row]);
    }
  }
};

void add_epilogue(Matmul& product, const Descriptor& operation) {
  const unsigned epilogue = product.epilogue = operation.get<unsigned>(matmul::epilogue);
  if ((epilogue & has_aux) != 0 && (epilogue & (relu | relu_gradient)) != 0)
    throw Error("the epilogues of `cublasLtMatmul` that keep ReLU's mask of bits are not supported");
  const Matrix& d = product.d.first;
  // -1 stands for the type of D.
  const auto type_in = [&](int attribute) {
    const int type = operation.get(attribute, -1);
    return type < 0 ? d.type : static_cast<cudaDataType>(type);
  };
  product.bias = {{operation.get<void*>(matmul::bias), type_in(matmul::bias_type),
                   (epilogue & sums_b) != 0 ? d.columns : d.rows, 1, 1, 1},
                  operation.get<std::int64_t>(matmul::bias_batch_step)};
  product.aux = {{operation.get<void*>(matmul::aux), type_in(matmul::aux_type), d.rows, d.columns, 1,
                  operation.get<std::int64_t>(matmul::aux_leading)},
                 operation.get<std::int64_t>(matmul::aux_batch_step)};
}

}  // namespace

BANKSHOT_EXPORT Status cublasLtMatmul(Handle /*library*/, Handle operation_handle, const void* alpha, const void* a,
                                      Handle a_layout, const void* b, Handle b_layout, const void* beta, const void* c,
                                      Handle c_layout, void* d, Handle d_layout, const void* /*algorithm*/,
                                      void* /*workspace*/, std::size_t /*workspace_bytes*/, cudaStream_t stream) {
  return blas_call([&](Context& context) {
    const Descriptor& operation = descriptors()[operation_handle];
    const int pointer_mode = operation.get<int>(matmul::pointer_mode);
    const auto scale_type = operation.get<cudaDataType>(matmul::scale_type);
    if (pointer_mode > 1 || size_of(scale_type) == 0)
      throw Error("`cublasLtMatmul` is supported only with a real scalar for alpha");
    Matmul product{Scalar(alpha, scale_type, pointer_mode == 1),
                   Scalar(beta, scale_type, pointer_mode == 1),
                   batch_of(a, descriptors()[a_layout], operation.get<int>(matmul::transpose_a)),
                   batch_of(b, descriptors()[b_layout], operation.get<int>(matmul::transpose_b)),
                   batch_of(c, descriptors()[c_layout != nullptr ? c_layout : d_layout]),
                   batch_of(d, descriptors()[d_layout]),
                   descriptors()[d_layout].get<int>(layout::batches)};
    const Matrix &left = product.a.first, &right = product.b.first, &addend = product.c.first,
                 &result = product.d.first;
    require(left.columns == right.rows && left.rows == result.rows && right.columns == result.columns);
    require(addend.rows == result.rows && addend.columns == result.columns);
    require(left.type == right.type, CUDA_ERROR_NOT_SUPPORTED);
    product.tf32 = left.type == CUDA_R_32F && allows_tf32(context, operation.get<int>(matmul::compute_type), 0);
    add_epilogue(product, operation);
    submit_operator(context, stream, "cublasLtMatmul", [product](Operands& operands) {
      for (int index = 0; index < product.batches; ++index) product.compute(operands, index);
    });
  });
}

}  // namespace bankshot::runtime::blas
