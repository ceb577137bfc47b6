#pragma once

#include <library_types.h>

#include <cstddef>
#include <cstdint>

// Matrix products on the host, which stand in for cuBLAS as a program's reference.
namespace bankshot::runtime::blas {

struct Matrix {
  void* data = nullptr;
  cudaDataType type = CUDA_R_32F;
  std::int64_t rows = 0, columns = 0;
  std::int64_t row_step = 0, column_step = 0;  // in elements
};

// 0 for a type that is not supported.
std::size_t size_of(cudaDataType type);
double scalar_at(const void* address, cudaDataType type);

// c = alpha * a * b + beta * c, summed in fp32, or in fp64 when c is fp64 or int32. With beta 0, c is not read.
void gemm(double alpha, const Matrix& a, const Matrix& b, double beta, const Matrix& c);

}  // namespace bankshot::runtime::blas
