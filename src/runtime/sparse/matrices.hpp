#pragma once

#include <cstdint>
#include <vector>

#include "runtime/sparse/library.hpp"

namespace bankshot::runtime::sparse {

using blas::Matrix;

struct Entry {
  std::int64_t row = 0, column = 0;
  double value = 0;
};

struct Indices {
  const void* data = nullptr;
  int type = 2;  // a cusparseIndexType_t: this is 32 bits, and the next 64

  Strided bytes(std::int64_t count) const;
  std::int64_t at(std::int64_t position) const;
  void set(std::int64_t position, std::int64_t value) const;
};

// cusparseFormat_t, and a vector, which has no outer indices.
enum class Format : int { vector = 0, csr = 1, csc = 2, coo = 3 };  // NOLINT(performance-enum-size)

struct Sparse {
  Format format = Format::csr;
  std::int64_t rows = 0, columns = 0, count = 0;
  Indices outer{}, inner{};  // where each row or column starts, or COO's rows; and the other coordinate
  int base = 0;
  const void* data = nullptr;
  cudaDataType type = CUDA_R_32F;

  Matrix values() const { return {const_cast<void*>(data), type, count, 1, 1, 1}; }
  // In the order in which they are stored. Without `data`, the values are 0.
  std::vector<Entry> read(Operands& operands) const;
  void write(Operands& operands, std::vector<Entry> entries) const;
};

// These read a descriptor. `operation` is a cusparseOperation_t.
Sparse sparse_matrix(Descriptor descriptor);
Sparse sparse_vector(Descriptor descriptor);
Matrix dense_matrix(Descriptor descriptor, int operation = 0);
Matrix dense_vector(Descriptor descriptor);

// NVIDIA's library has no call for this.
void set_count(Descriptor matrix, std::int64_t count);

// Refuses one that is not supported.
cudaDataType known(cudaDataType type);

}  // namespace bankshot::runtime::sparse
