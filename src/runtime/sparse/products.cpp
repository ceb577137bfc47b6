// cuSPARSE's products and sums, in fp64.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "model/error.hpp"
#include "runtime/sparse/matrices.hpp"

namespace bankshot::runtime::sparse {
namespace {

using blas::Scalar;

// c = alpha * op(a) * b + beta * c. Without `b`, it is the number 1.
void multiply(const Call& call, int operation, const Scalar& alpha, const Sparse& a, const Matrix& b,
              const Scalar& beta, const Matrix& c) {
  const bool is_transposed = operation != 0;
  require((is_transposed ? a.columns : a.rows) == c.rows);
  require(b.data == nullptr || ((is_transposed ? a.rows : a.columns) == b.rows && b.columns == c.columns));
  call.submit([=](Operands& operands) {
    const double factor = alpha.read(operands, "alpha"), kept = beta.read(operands, "beta");
    const std::vector<Entry> entries = a.read(operands);
    blas::read(operands, "the dense operand", b);
    blas::write(operands, "the result", c);
    operands.add_arithmetic(2.0 * a.count * c.columns, false);
    for (std::int64_t column = 0; column < c.columns; ++column) {
      std::vector<double> sums(c.rows);
      for (auto [row, k, value] : entries) {
        if (is_transposed) std::swap(row, k);
        sums[row] += b.data != nullptr ? value * b.at(k, column) : value;
      }
      for (std::int64_t row = 0; row < c.rows; ++row)
        c.set(row, column, factor * sums[row] + (kept != 0 ? kept * c.at(row, column) : 0));
    }
  });
}

std::vector<Entry> sparse_product(Operands& operands, const Sparse& a, const Sparse& b, double factor) {
  const std::vector<Entry> left = a.read(operands), right = b.read(operands);
  std::vector<Entry> product;
  std::map<std::int64_t, double> row;
  for (auto first = left.begin(); first != left.end(); ++first) {
    for (const Entry& second : std::ranges::equal_range(right, first->column, {}, &Entry::row))
      row[second.column] += first->value * second.value;
    if (first + 1 != left.end() && first[1].row == first->row) continue;
    for (const auto& [column, sum] : std::exchange(row, {})) product.push_back({first->row, column, factor * sum});
  }
  return product;
}

// Of SpGEMM, which takes only these.
std::pair<Sparse, Sparse> factors(int a_operation, int b_operation, Descriptor a, Descriptor b) {
  const Sparse left = sparse_matrix(a), right = sparse_matrix(b);
  require(a_operation == 0 && b_operation == 0 && left.columns == right.rows);
  require(left.format == Format::csr && right.format == Format::csr);
  return {left, right};
}

}  // namespace

// The parameters of each product, up to its buffer.
#define OPERANDS const void *alpha, Descriptor a, Descriptor b, const void *beta, Descriptor c, cudaDataType type, int
#define UNNAMED_OPERANDS const void*, Descriptor, Descriptor, const void*, Descriptor, cudaDataType, int
#define PREPARATIONS(name, ...)                                                                      \
  BANKSHOT_EXPORT int name##_bufferSize(Handle, __VA_ARGS__, UNNAMED_OPERANDS, std::size_t* bytes) { \
    return give_buffer_size(bytes);                                                                  \
  }                                                                                                  \
  BANKSHOT_EXPORT int name##_preprocess() { return 0; }

PREPARATIONS(cusparseSpMV, int)
PREPARATIONS(cusparseSpMM, int, int)
PREPARATIONS(cusparseSDDMM, int, int)

BANKSHOT_EXPORT int cusparseSpMV(Handle handle, int operation, OPERANDS) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    multiply(call, operation, call.scalar(alpha, known(type)), sparse_matrix(a), dense_vector(b),
             call.scalar(beta, type), dense_vector(c));
  });
}

BANKSHOT_EXPORT int cusparseSpMM(Handle handle, int a_operation, int b_operation, OPERANDS) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    multiply(call, a_operation, call.scalar(alpha, known(type)), sparse_matrix(a), dense_matrix(b, b_operation),
             call.scalar(beta, type), dense_matrix(c));
  });
}

BANKSHOT_EXPORT int cusparseAxpby(Handle handle, const void* alpha, Descriptor x, const void* beta, Descriptor y) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    const Matrix sum = dense_vector(y);
    const cudaDataType type = sum.type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
    multiply(call, 0, call.scalar(alpha, type), sparse_vector(x), {}, call.scalar(beta, type), sum);
  });
}

BANKSHOT_EXPORT int cusparseSDDMM(Handle handle, int a_operation, int b_operation, OPERANDS) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    const Matrix left = dense_matrix(a, a_operation), right = dense_matrix(b, b_operation);
    const Sparse samples = sparse_matrix(c);
    require(left.columns == right.rows && left.rows == samples.rows && right.columns == samples.columns);
    call.submit([=, first = call.scalar(alpha, known(type)), second = call.scalar(beta, type)](Operands& operands) {
      const double factor = first.read(operands, "alpha"), kept = second.read(operands, "beta");
      blas::read(operands, "A", left);
      blas::read(operands, "B", right);
      Sparse pattern = samples;
      if (kept == 0) pattern.data = nullptr;
      const std::vector<Entry> entries = pattern.read(operands);
      const Matrix values = blas::write(operands, "C", samples.values());
      operands.add_arithmetic(2.0 * samples.count * left.columns, false);
      for (std::int64_t position = 0; const auto& [row, column, old] : entries) {
        double sum = 0;
        for (std::int64_t k = 0; k < left.columns; ++k) sum += left.at(row, k) * right.at(k, column);
        values.set(position++, 0, factor * sum + kept * old);
      }
    });
  });
}

BANKSHOT_EXPORT int cusparseSpGEMM_workEstimation(Handle /*handle*/, int /*a_operation*/, int /*b_operation*/,
                                                  UNNAMED_OPERANDS, Descriptor /*plan*/, std::size_t* bytes) {
  return give_buffer_size(bytes);
}

// It only counts the entries, so that the program can make room for them.
BANKSHOT_EXPORT int cusparseSpGEMM_compute(Handle handle, int a_operation, int b_operation, const void* /*alpha*/,
                                           Descriptor a, Descriptor b, const void* /*beta*/, Descriptor c,
                                           cudaDataType /*type*/, int /*algorithm*/, Descriptor /*plan*/,
                                           std::size_t* bytes, void* buffer) {
  if (buffer == nullptr) return give_buffer_size(bytes);
  return sparse_call(__func__, handle, [&](const Call& call) {
    set_count(c, call.count([both = factors(a_operation, b_operation, a, b)](Operands& operands) {
      return std::ssize(sparse_product(operands, both.first, both.second, 1));
    }));
  });
}

BANKSHOT_EXPORT int cusparseSpGEMM_copy(Handle handle, int a_operation, int b_operation, OPERANDS) {
  return sparse_call(__func__, handle, [&](const Call& call) {
    call.submit([both = factors(a_operation, b_operation, a, b), first = call.scalar(alpha, known(type)),
                 second = call.scalar(beta, type), result = sparse_matrix(c)](Operands& operands) {
      if (second.read(operands, "beta") != 0) throw Error("`cusparseSpGEMM` is supported only with a beta of 0");
      result.write(operands, sparse_product(operands, both.first, both.second, first.read(operands, "alpha")));
    });
  });
}

}  // namespace bankshot::runtime::sparse
