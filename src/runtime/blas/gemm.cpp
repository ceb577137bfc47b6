#include "runtime/blas/gemm.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "engine/tensor_product.hpp"

namespace bankshot::runtime::blas {
namespace {

// Operands are converted a tile at a time, so the memory used does not grow with them.
constexpr std::int64_t tile = 1024;

template <typename Sum>
using Tile = Eigen::Matrix<Sum, Eigen::Dynamic, Eigen::Dynamic>;

// Calls `visit` with a null pointer to the type's elements.
void with_type(cudaDataType type, const auto& visit) {
  if (type == CUDA_R_16F) visit(static_cast<Eigen::half*>(nullptr));
  if (type == CUDA_R_16BF) visit(static_cast<Eigen::bfloat16*>(nullptr));
  if (type == CUDA_R_32F) visit(static_cast<float*>(nullptr));
  if (type == CUDA_R_64F) visit(static_cast<double*>(nullptr));
  if (type == CUDA_R_8I) visit(static_cast<std::int8_t*>(nullptr));
  if (type == CUDA_R_32I) visit(static_cast<std::int32_t*>(nullptr));
}

// Calls `visit(element, value)` for each value of the tile at (row, column).
template <typename Sum>
void pair_up(const Matrix& matrix, std::int64_t row, std::int64_t column, Tile<Sum>& values, const auto& visit) {
  with_type(matrix.type, [&]<typename Element>(Element*) {
    auto* elements = static_cast<Element*>(matrix.data);
    for (Eigen::Index j = 0; j < values.cols(); ++j)
      for (Eigen::Index i = 0; i < values.rows(); ++i)
        visit(elements[(row + i) * matrix.row_step + (column + j) * matrix.column_step], values(i, j));
  });
}

template <typename Sum>
Tile<Sum> load(const Matrix& matrix, std::int64_t row, std::int64_t column) {
  Tile<Sum> values(std::min(tile, matrix.rows - row), std::min(tile, matrix.columns - column));
  pair_up(matrix, row, column, values, [](auto element, Sum& value) { value = static_cast<Sum>(element); });
  return values;
}

template <typename Sum>
void accumulate(Tile<Sum>& sums, const Matrix& a, const Matrix& b, std::int64_t row, std::int64_t column) {
  // Programs compare their tensor-core kernels with cuBLAS to less than the last bit of a 16-bit result, which holds
  // only if both round alike.
  if constexpr (std::is_same_v<Sum, float>) {
    if (size_of(a.type) == 2) {
      const auto* first_row = static_cast<const std::uint16_t*>(a.data) + row * a.row_step;
      const auto* first_column = static_cast<const std::uint16_t*>(b.data) + column * b.column_step;
      return engine::multiply_on_tensor_cores(
          a.type == CUDA_R_16BF, {first_row, sums.rows(), a.row_step, a.column_step},
          {first_column, sums.cols(), b.column_step, b.row_step}, a.columns, sums.data());
    }
  }
  for (std::int64_t inner = 0; inner < a.columns; inner += tile)
    sums.noalias() += load<Sum>(a, row, inner) * load<Sum>(b, inner, column);
}

template <typename Sum>
void multiply(Sum alpha, const Matrix& a, const Matrix& b, Sum beta, const Matrix& c) {
  for (std::int64_t column = 0; column < c.columns; column += tile)
    for (std::int64_t row = 0; row < c.rows; row += tile) {
      Tile<Sum> sums = Tile<Sum>::Zero(std::min(tile, c.rows - row), std::min(tile, c.columns - column));
      if (alpha != 0) accumulate(sums, a, b, row, column);
      pair_up(c, row, column, sums, [&]<typename Element>(Element& element, Sum sum) {
        element = static_cast<Element>(alpha * sum + (beta == 0 ? 0 : beta * static_cast<Sum>(element)));
      });
    }
}

}  // namespace

std::size_t size_of(cudaDataType type) {
  std::size_t size = 0;
  with_type(type, [&](auto* element) { size = sizeof *element; });
  return size;
}

double scalar_at(const void* address, cudaDataType type) {
  return load<double>({const_cast<void*>(address), type, 1, 1}, 0, 0)(0, 0);
}

void gemm(double alpha, const Matrix& a, const Matrix& b, double beta, const Matrix& c) {
  if (c.type == CUDA_R_64F || c.type == CUDA_R_32I) return multiply<double>(alpha, a, b, beta, c);
  multiply<float>(static_cast<float>(alpha), a, b, static_cast<float>(beta), c);
}

}  // namespace bankshot::runtime::blas
