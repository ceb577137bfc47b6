// cuSPARSE's conversions between formats, and its sorting and counting.

#include <algorithm>
#include <numeric>
#include <vector>

#include "runtime/sparse/matrices.hpp"

namespace bankshot::runtime::sparse {
namespace {

std::vector<Entry> entries_of(Operands& operands, const Matrix& dense) {
  blas::read(operands, "the dense matrix", dense);
  std::vector<Entry> entries;
  for (std::int64_t row = 0; row < dense.rows; ++row)
    for (std::int64_t column = 0; column < dense.columns; ++column)
      if (const double value = dense.at(row, column); value != 0) entries.push_back({row, column, value});
  return entries;
}

int count_entries(const char* name, Handle handle, bool by_columns, const Matrix& dense, int* counts, int* total) {
  return sparse_call(name, handle, [&](const Call& call) {
    const auto count = [=, on_device = call.scalars_on_device](Operands& operands) {
      const std::vector<Entry> entries = entries_of(operands, dense);
      const std::int64_t lines = by_columns ? dense.columns : dense.rows;
      operands.write("the counts", Indices{counts}.bytes(lines));
      std::fill_n(counts, lines, 0);
      for (const Entry& entry : entries) ++counts[by_columns ? entry.column : entry.row];
      if (on_device) {
        operands.write("the total", Indices{total}.bytes(1));
        *total = static_cast<int>(entries.size());
      }
      return std::ssize(entries);
    };
    if (call.scalars_on_device) return call.submit(count);
    pointee(total) = static_cast<int>(call.count(count));
  });
}

}  // namespace

BANKSHOT_EXPORT int cusparseDenseToSparse_bufferSize(Handle /*handle*/, Descriptor /*from*/, Descriptor /*to*/,
                                                     int /*algorithm*/, std::size_t* bytes) {
  return give_buffer_size(bytes);
}

BANKSHOT_EXPORT int cusparseDenseToSparse_analysis(Handle handle, Descriptor from, Descriptor to) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    set_count(to, call.count([dense = dense_matrix(from)](Operands& operands) {
      return std::ssize(entries_of(operands, dense));
    }));
  });
}

BANKSHOT_EXPORT int cusparseDenseToSparse_convert(Handle handle, Descriptor from, Descriptor to) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    const Matrix dense = dense_matrix(from);
    const Sparse sparse = sparse_matrix(to);
    require(dense.rows == sparse.rows && dense.columns == sparse.columns);
    call.submit([=](Operands& operands) { sparse.write(operands, entries_of(operands, dense)); });
  });
}

BANKSHOT_EXPORT int cusparseSparseToDense_bufferSize(Handle /*handle*/, Descriptor /*from*/, Descriptor /*to*/,
                                                     int /*algorithm*/, std::size_t* bytes) {
  return give_buffer_size(bytes);
}

BANKSHOT_EXPORT int cusparseSparseToDense(Handle handle, Descriptor from, Descriptor to) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    const Sparse sparse = sparse_matrix(from);
    const Matrix dense = dense_matrix(to);
    require(dense.rows == sparse.rows && dense.columns == sparse.columns);
    call.submit([=](Operands& operands) {
      blas::write(operands, "the dense matrix", dense);
      for (std::int64_t row = 0; row < dense.rows; ++row)
        for (std::int64_t column = 0; column < dense.columns; ++column) dense.set(row, column, 0);
      for (const auto& [row, column, value] : sparse.read(operands)) dense.set(row, column, value);
    });
  });
}

BANKSHOT_EXPORT int cusparseGather(Handle handle, Descriptor from, Descriptor to) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    const Matrix dense = dense_vector(from);
    const Sparse sparse = sparse_vector(to);
    require(dense.rows >= sparse.rows);
    call.submit([=](Operands& operands) {
      Sparse pattern = sparse;
      pattern.data = nullptr;
      blas::read(operands, "the dense vector", dense);
      const Matrix values = blas::write(operands, "the values", sparse.values());
      for (std::int64_t position = 0; const Entry& entry : pattern.read(operands))
        values.set(position++, 0, dense.at(entry.row, 0));
    });
  });
}

BANKSHOT_EXPORT int cusparseCsr2cscEx2_bufferSize(Handle /*handle*/, int /*rows*/, int /*columns*/, int /*count*/,
                                                  void* /*values*/, int* /*offsets*/, int* /*indices*/,
                                                  void* /*new_values*/, int* /*new_offsets*/, int* /*new_indices*/,
                                                  cudaDataType /*type*/, int /*copies_values*/, int /*base*/,
                                                  int /*algorithm*/, std::size_t* bytes) {
  return give_buffer_size(bytes);
}

BANKSHOT_EXPORT int cusparseCsr2cscEx2(Handle handle, int rows, int columns, int count, void* values, int* offsets,
                                       int* indices, void* new_values, int* new_offsets, int* new_indices,
                                       cudaDataType type, int copies_values, int base) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    require(std::min({rows, columns, count}) >= 0);
    if (copies_values == 0) values = new_values = nullptr;
    const Sparse from{Format::csr, rows, columns, count, {offsets}, {indices}, base, values, known(type)};
    const Sparse to{Format::csc, rows, columns, count, {new_offsets}, {new_indices}, base, new_values, type};
    call.submit([=](Operands& operands) { to.write(operands, from.read(operands)); });
  });
}

BANKSHOT_EXPORT int cusparseCreateIdentityPermutation(Handle handle, int count, int* permutation) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    require(count >= 0);
    call.submit([=](Operands& operands) {
      operands.write("the permutation", Indices{permutation}.bytes(count));
      std::iota(permutation, permutation + count, 0);
    });
  });
}

BANKSHOT_EXPORT int cusparseXcsrsort_bufferSizeExt(Handle /*handle*/, int /*rows*/, int /*columns*/, int /*count*/,
                                                   int* /*offsets*/, int* /*indices*/, std::size_t* bytes) {
  return give_buffer_size(bytes);
}

// The permutation moves with the indices, as values do.
BANKSHOT_EXPORT int cusparseXcsrsort(Handle handle, int rows, int columns, int count, Descriptor properties,
                                     int* offsets, int* indices, int* permutation) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    require(std::min({rows, columns, count}) >= 0);
    const int base = properties != nullptr ? call_real("cusparseGetMatIndexBase", properties) : 0;
    const Sparse matrix{Format::csr, rows, columns, count, {offsets}, {indices}, base, permutation, CUDA_R_32I};
    call.submit([=](Operands& operands) { matrix.write(operands, matrix.read(operands)); });
  });
}

BANKSHOT_EXPORT int cusparseSnnz(Handle handle, int by_columns, int rows, int columns, Descriptor /*properties*/,
                                 void* a, int leading, int* counts, int* total) {
  return count_entries(__func__, handle, by_columns != 0, {a, CUDA_R_32F, rows, columns, 1, leading}, counts, total);
}

BANKSHOT_EXPORT int cusparseDnnz(Handle handle, int by_columns, int rows, int columns, Descriptor /*properties*/,
                                 void* a, int leading, int* counts, int* total) {
  return count_entries(__func__, handle, by_columns != 0, {a, CUDA_R_64F, rows, columns, 1, leading}, counts, total);
}

}  // namespace bankshot::runtime::sparse
