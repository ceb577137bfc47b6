#pragma once

#include <library_types.h>

#include <cstddef>
#include <cstdint>
#include <functional>

// Matrix products on the host, which stand in for cuBLAS as a program's reference.
namespace bankshot::runtime::blas {

struct Matrix {
  void* data = nullptr;
  cudaDataType type = CUDA_R_32F;
  std::int64_t rows = 0, columns = 0;
  std::int64_t row_step = 0, column_step = 0;  // in elements

  Matrix transposed() const { return {data, type, columns, rows, column_step, row_step}; }
  double at(std::int64_t row, std::int64_t column) const;
  void set(std::int64_t row, std::int64_t column, double value) const;
};

// 0 for a type that is not supported.
std::size_t size_of(cudaDataType type);
double scalar_at(const void* address, cudaDataType type);

// d = epilogue(alpha * a * b + beta * c), summed in fp32, or in fp64 when d is fp64 or int32. With beta 0, c is not
// read.
struct Gemm {
  double alpha = 1;
  Matrix a{}, b{};
  double beta = 0;
  Matrix c{}, d{};
  bool tf32 = false;  // fp32 operands keep 10 bits of their fraction
  std::function<double(std::int64_t row, std::int64_t column, double value)> epilogue{};

  void compute() const;
};

}  // namespace bankshot::runtime::blas
