#include "runtime/blas/gemm.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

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

// To nearest, and to even on a tie, as cuBLAS does on an H100.
float round_to_tf32(float value) {
  constexpr int dropped = 13;
  if (!std::isfinite(value)) return value;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::bit_cast<float>((bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped);
}

template <typename Sum>
Tile<Sum> load_factor(const Matrix& matrix, std::int64_t row, std::int64_t column, bool tf32) {
  Tile<Sum> values = load<Sum>(matrix, row, column);
  if (tf32) std::transform(values.data(), values.data() + values.size(), values.data(), round_to_tf32);
  return values;
}

template <typename Sum>
void accumulate(Tile<Sum>& sums, const Gemm& gemm, std::int64_t row, std::int64_t column) {
  const Matrix &a = gemm.a, &b = gemm.b;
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
    sums.noalias() += load_factor<Sum>(a, row, inner, gemm.tf32) * load_factor<Sum>(b, inner, column, gemm.tf32);
}

template <typename Sum>
void multiply(const Gemm& gemm) {
  const Matrix& d = gemm.d;
  const auto alpha = static_cast<Sum>(gemm.alpha), beta = static_cast<Sum>(gemm.beta);
  for (std::int64_t column = 0; column < d.columns; column += tile)
    for (std::int64_t row = 0; row < d.rows; row += tile) {
      Tile<Sum> sums = Tile<Sum>::Zero(std::min(tile, d.rows - row), std::min(tile, d.columns - column));
      if (alpha != 0) accumulate(sums, gemm, row, column);
      sums *= alpha;
      if (beta != 0)
        pair_up(gemm.c, row, column, sums, [&](auto element, Sum& sum) { sum += beta * static_cast<Sum>(element); });
      for (Eigen::Index j = 0; j < sums.cols() && gemm.epilogue; ++j)
        for (Eigen::Index i = 0; i < sums.rows(); ++i)
          sums(i, j) = static_cast<Sum>(gemm.epilogue(row + i, column + j, sums(i, j)));
      pair_up(d, row, column, sums,
              []<typename Element>(Element& element, Sum sum) { element = static_cast<Element>(sum); });
    }
}

}  // namespace

std::size_t size_of(cudaDataType type) {
  std::size_t size = 0;
  with_type(type, [&](auto* element) { size = sizeof *element; });
  return size;
}

double Matrix::at(std::int64_t row, std::int64_t column) const {
  double value = 0;
  with_type(type, [&]<typename Element>(Element*) {
    value = static_cast<double>(static_cast<Element*>(data)[row * row_step + column * column_step]);
  });
  return value;
}

void Matrix::set(std::int64_t row, std::int64_t column, double value) const {
  with_type(type, [&]<typename Element>(Element*) {
    static_cast<Element*>(data)[row * row_step + column * column_step] = static_cast<Element>(value);
  });
}

double scalar_at(const void* address, cudaDataType type) { return Matrix{const_cast<void*>(address), type}.at(0, 0); }

void Gemm::compute() const {
  if (d.type == CUDA_R_64F || d.type == CUDA_R_32I) return multiply<double>(*this);
  multiply<float>(*this);
}

}  // namespace bankshot::runtime::blas
