// cuBLAS's calls of levels 1 and 2, and its sum of two matrices, for fp32 and fp64. Sums are kept in fp64.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>

#include "runtime/blas/handles.hpp"
#include "runtime/blas/operands.hpp"

namespace bankshot::runtime::blas {
namespace {

// With a negative step, the first element is the last in memory.
Matrix vector_of(const void* data, cudaDataType type, std::int64_t count, std::int64_t step) {
  if (size_of(type) == 0) refuse("cuBLAS's calls for vectors are supported only for real numbers");
  const std::int64_t first = step < 0 ? (1 - count) * step * static_cast<std::int64_t>(size_of(type)) : 0;
  auto* bytes = const_cast<std::byte*>(static_cast<const std::byte*>(data));
  return {bytes + first, type, std::max<std::int64_t>(count, 0), 1, step, 1};
}

struct Call {
  const char* name;
  cudaDataType type;
  Handle handle;

  Matrix vector(const void* data, std::int64_t count, std::int64_t step) const {
    return vector_of(data, type, count, step);
  }

  Matrix matrix(const void* data, int rows, int columns, int leading, int operation = 0) const {
    require(is_operation(operation));
    if (operation != 0) return matrix(data, columns, rows, leading).transposed();
    require(rows >= 0 && columns >= 0 && leading >= std::max(1, rows));
    return {const_cast<void*>(data), type, rows, columns, 1, leading};
  }

  // `prepare` gets a function that takes a scalar argument, and returns the work.
  Status issue(const auto& prepare) const {
    return with_handle(handle, [&](Context& context, const Settings& settings) {
      const auto scalar = [&](const void* address) { return Scalar(address, type, settings.scalars_on_device != 0); };
      submit_operator(context, settings.stream, name, prepare(scalar));
    });
  }

  // For a result on the host, the call waits.
  Status reduce(void* result, cudaDataType result_type, const std::function<double(Operands&)>& compute) const {
    return with_handle(handle, [&](Context& context, const Settings& settings) {
      require(result != nullptr);
      const Matrix answer{result, result_type, 1, 1, 1, 1};
      if (settings.scalars_on_device != 0)
        return submit_operator(context, settings.stream, name, [=](Operands& operands) {
          const double value = compute(operands);
          write(operands, "the result", answer).set(0, 0, value);
        });
      const auto value = std::make_shared<double>();
      submit_operator(context, settings.stream, name, [=](Operands& operands) { *value = compute(operands); });
      context.streams.synchronize(settings.stream);
      answer.set(0, 0, *value);
    });
  }
};

void assign(Operands& operands, std::string_view what, const Matrix& matrix, const auto& value_at) {
  write(operands, what, matrix);
  for (std::int64_t column = 0; column < matrix.columns; ++column)
    for (std::int64_t row = 0; row < matrix.rows; ++row) matrix.set(row, column, value_at(row, column));
}

double sum_over(const Matrix& vector, const auto& term) {
  double sum = 0;
  for (std::int64_t index = 0; index < vector.rows; ++index) sum += term(index);
  return sum;
}

Status axpy(const Call& call, const void* alpha, const Matrix& x, const Matrix& y) {
  return call.issue([&](const auto& scalar) {
    return [=, factor = scalar(alpha)](Operands& operands) {
      const double a = factor.read(operands, "alpha");
      read(operands, "x", x);
      assign(operands, "y", y, [&](auto i, auto) { return a * x.at(i, 0) + y.at(i, 0); });
    };
  });
}

Status scale(const Call& call, const void* alpha, const Matrix& x) {
  return call.issue([&](const auto& scalar) {
    return [=, factor = scalar(alpha)](Operands& operands) {
      const double a = factor.read(operands, "alpha");
      assign(operands, "x", x, [&](auto i, auto) { return a * x.at(i, 0); });
    };
  });
}

Status copy(const Call& call, const Matrix& x, const Matrix& y, bool swaps) {
  return call.issue([&](const auto&) {
    return [=](Operands& operands) {
      (swaps ? write : read)(operands, "x", x);
      assign(operands, "y", y, [&](auto i, auto) {
        const double value = x.at(i, 0);
        if (swaps) x.set(i, 0, y.at(i, 0));
        return value;
      });
    };
  });
}

Status rotate(const Call& call, const Matrix& x, const Matrix& y, const void* cosine, const void* sine) {
  return call.issue([&](const auto& scalar) {
    return [=, first = scalar(cosine), second = scalar(sine)](Operands& operands) {
      const double c = first.read(operands, "c"), s = second.read(operands, "s");
      write(operands, "x", x);
      assign(operands, "y", y, [&](auto i, auto) {
        const double old = x.at(i, 0);
        x.set(i, 0, c * old + s * y.at(i, 0));
        return c * y.at(i, 0) - s * old;
      });
    };
  });
}

Status dot(const Call& call, const Matrix& x, const Matrix& y, void* result, bool root = false) {
  return call.reduce(result, call.type, [=](Operands& operands) {
    read(operands, "x", x);
    read(operands, "y", y);
    const double sum = sum_over(x, [&](auto i) { return x.at(i, 0) * y.at(i, 0); });
    return root ? std::sqrt(sum) : sum;
  });
}

Status absolute_sum(const Call& call, const Matrix& x, void* result) {
  return call.reduce(result, call.type, [=](Operands& operands) {
    return sum_over(read(operands, "x", x), [&](auto i) { return std::abs(x.at(i, 0)); });
  });
}

// Counted from 1. `sign` is 1 for the largest magnitude and -1 for the smallest.
Status extreme_index(const Call& call, const Matrix& x, int sign, void* result) {
  return call.reduce(result, CUDA_R_32I, [=](Operands& operands) {
    read(operands, "x", x);
    std::int64_t best = 0;
    for (std::int64_t i = 1; i < x.rows; ++i)
      if (sign * std::abs(x.at(i, 0)) > sign * std::abs(x.at(best, 0))) best = i;
    return x.rows == 0 ? 0.0 : static_cast<double>(best + 1);
  });
}

Status gemv(const Call& call, int operation, int m, int n, const void* alpha, const void* a, int lda, const void* x,
            int x_step, const void* beta, void* y, int y_step) {
  return call.issue([&](const auto& scalar) {
    require(x_step != 0 && y_step != 0);
    const Matrix matrix = operation == 0 ? call.matrix(a, m, n, lda) : call.matrix(a, n, m, lda, operation);
    const Matrix in = call.vector(x, matrix.columns, x_step), out = call.vector(y, matrix.rows, y_step);
    return [=, first = scalar(alpha), second = scalar(beta)](Operands& operands) {
      read(operands, "x", in);
      run(operands,
          {first.read(operands, "alpha"), matrix, in, second.read(operands, "beta"), out, write(operands, "y", out)});
    };
  });
}

// Only one triangle of A is stored. `is_upper` is a cublasFillMode_t.
bool is_stored(int is_upper, std::int64_t row, std::int64_t column) {
  return is_upper != 0 ? row <= column : row >= column;
}

Status symv(const Call& call, int is_upper, const void* alpha, const void* a, int lda, const Matrix& x,
            const void* beta, const Matrix& y) {
  return call.issue([&](const auto& scalar) {
    return [=, first = scalar(alpha), second = scalar(beta),
            matrix = call.matrix(a, x.rows, x.rows, lda)](Operands& operands) {
      const double p = first.read(operands, "alpha"), q = second.read(operands, "beta");
      read(operands, "A", matrix);
      read(operands, "x", x);
      assign(operands, "y", y, [&](auto i, auto) {
        const auto term = [&](auto j) {
          return (is_stored(is_upper, i, j) ? matrix.at(i, j) : matrix.at(j, i)) * x.at(j, 0);
        };
        return p * sum_over(x, term) + (q != 0 ? q * y.at(i, 0) : 0);
      });
    };
  });
}

// x = op(A) x, or the solution of op(A) y = x.
Status triangular(const Call& call, int is_upper, int operation, int has_unit_diagonal, const void* a, int lda,
                  const Matrix& x, bool solves) {
  return call.issue([&](const auto&) {
    return [=, matrix = call.matrix(a, x.rows, x.rows, lda, operation)](Operands& operands) {
      read(operands, "A", matrix);
      write(operands, "x", x);
      const bool upper = (is_upper != 0) == (operation == 0);
      for (std::int64_t step = 0; step < x.rows; ++step) {
        const std::int64_t i = upper == solves ? x.rows - 1 - step : step;
        const double diagonal = has_unit_diagonal != 0 ? 1 : matrix.at(i, i);
        const double rest =
            sum_over(x, [&](auto j) { return j != i && is_stored(upper, i, j) ? matrix.at(i, j) * x.at(j, 0) : 0; });
        x.set(i, 0, solves ? (x.at(i, 0) - rest) / diagonal : diagonal * x.at(i, 0) + rest);
      }
    };
  });
}

Status rank_one_update(const Call& call, const void* alpha, const Matrix& x, const Matrix& y, void* a, int lda) {
  return call.issue([&](const auto& scalar) {
    return [=, factor = scalar(alpha), matrix = call.matrix(a, x.rows, y.rows, lda)](Operands& operands) {
      const double scale = factor.read(operands, "alpha");
      read(operands, "x", x);
      read(operands, "y", y);
      assign(operands, "A", matrix, [&](auto i, auto j) { return matrix.at(i, j) + scale * x.at(i, 0) * y.at(j, 0); });
    };
  });
}

Status geam(const Call& call, int a_operation, int b_operation, int m, int n, const void* alpha, const void* a, int lda,
            const void* beta, const void* b, int ldb, void* c, int ldc) {
  return call.issue([&](const auto& scalar) {
    const Matrix left = call.matrix(a, m, n, lda, a_operation), right = call.matrix(b, m, n, ldb, b_operation);
    return [=, first = scalar(alpha), second = scalar(beta), sum = call.matrix(c, m, n, ldc)](Operands& operands) {
      const double p = first.read(operands, "alpha"), q = second.read(operands, "beta");
      if (p != 0) read(operands, "A", left);
      if (q != 0) read(operands, "B", right);
      assign(operands, "C", sum,
             [&](auto i, auto j) { return (p != 0 ? p * left.at(i, j) : 0) + (q != 0 ? q * right.at(i, j) : 0); });
    };
  });
}

}  // namespace

#define VECTOR(name, Count) const void *name, Count name##_step
#define OF(name, count) call.vector(name, count, name##_step)
#define TYPED(name, Count) const void *name, cudaDataType name##_type, Count name##_step
#define TYPED_OF(name) vector_of(name, name##_type, n, name##_step)

#define DEFINE(name, suffix, type, body, ...)                       \
  BANKSHOT_EXPORT Status name##suffix(Handle handle, __VA_ARGS__) { \
    const Call call{#name, type, handle};                           \
    return body;                                                    \
  }

// clang-format off
#define LEVEL_1(T, type, suffix, N)                                                                                    \
  DEFINE(cublas##T##axpy, suffix, type, axpy(call, alpha, OF(x, n), OF(y, n)),                                         \
         N n, const void* alpha, VECTOR(x, N), VECTOR(y, N))                                                           \
  DEFINE(cublas##T##scal, suffix, type, scale(call, alpha, OF(x, n)), N n, const void* alpha, VECTOR(x, N))            \
  DEFINE(cublas##T##copy, suffix, type, copy(call, OF(x, n), OF(y, n), false), N n, VECTOR(x, N), VECTOR(y, N))        \
  DEFINE(cublas##T##swap, suffix, type, copy(call, OF(x, n), OF(y, n), true), N n, VECTOR(x, N), VECTOR(y, N))         \
  DEFINE(cublas##T##rot, suffix, type, rotate(call, OF(x, n), OF(y, n), c, s),                                         \
         N n, VECTOR(x, N), VECTOR(y, N), const void* c, const void* s)                                                \
  DEFINE(cublas##T##dot, suffix, type, dot(call, OF(x, n), OF(y, n), result),                                          \
         N n, VECTOR(x, N), VECTOR(y, N), void* result)                                                                \
  DEFINE(cublas##T##nrm2, suffix, type, dot(call, OF(x, n), OF(x, n), result, true), N n, VECTOR(x, N), void* result)  \
  DEFINE(cublas##T##asum, suffix, type, absolute_sum(call, OF(x, n), result), N n, VECTOR(x, N), void* result)

// These name their types. Scalars have that of the result, or the one after them.
#define MIXED_LEVEL_1(suffix, N)                                                                                       \
  DEFINE(cublasAxpyEx, suffix, type, axpy(call, alpha, TYPED_OF(x), TYPED_OF(y)),                                      \
         N n, const void* alpha, cudaDataType type, TYPED(x, N), TYPED(y, N))                                          \
  DEFINE(cublasScalEx, suffix, type, scale(call, alpha, TYPED_OF(x)),                                                  \
         N n, const void* alpha, cudaDataType type, TYPED(x, N))                                                       \
  DEFINE(cublasDotEx, suffix, type, dot(call, TYPED_OF(x), TYPED_OF(y), result),                                       \
         N n, TYPED(x, N), TYPED(y, N), void* result, cudaDataType type)                                               \
  DEFINE(cublasNrm2Ex, suffix, type, dot(call, TYPED_OF(x), TYPED_OF(x), result, true),                                \
         N n, TYPED(x, N), void* result, cudaDataType type)

#define TRIANGULAR(name, type, solves)                                                                                 \
  DEFINE(name, _v2, type, triangular(call, is_upper, operation, diagonal, a, lda, OF(x, n), solves),                   \
         int is_upper, int operation, int diagonal, int n, const void* a, int lda, VECTOR(x, int))

#define TYPED_CALLS(T, t, type)                                                                                        \
  LEVEL_1(T, type, _v2, int)                                                                                           \
  LEVEL_1(T, type, _v2_64, std::int64_t)                                                                               \
  DEFINE(cublasI##t##amax, _v2, type, extreme_index(call, OF(x, n), 1, result), int n, VECTOR(x, int), void* result)   \
  DEFINE(cublasI##t##amin, _v2, type, extreme_index(call, OF(x, n), -1, result), int n, VECTOR(x, int), void* result)  \
  DEFINE(cublas##T##gemv, _v2, type, gemv(call, operation, m, n, alpha, a, lda, x, x_step, beta, y, y_step),           \
         int operation, int m, int n, const void* alpha, const void* a, int lda, VECTOR(x, int), const void* beta,     \
         void* y, int y_step)                                                                                          \
  DEFINE(cublas##T##symv, _v2, type, symv(call, is_upper, alpha, a, lda, OF(x, n), beta, OF(y, n)),                    \
         int is_upper, int n, const void* alpha, const void* a, int lda, VECTOR(x, int), const void* beta,             \
         VECTOR(y, int))                                                                                               \
  TRIANGULAR(cublas##T##trmv, type, false)                                                                             \
  TRIANGULAR(cublas##T##trsv, type, true)                                                                              \
  DEFINE(cublas##T##ger, _v2, type, rank_one_update(call, alpha, OF(x, m), OF(y, n), a, lda),                          \
         int m, int n, const void* alpha, VECTOR(x, int), VECTOR(y, int), void* a, int lda)                            \
  DEFINE(cublas##T##geam, , type, geam(call, a_operation, b_operation, m, n, alpha, a, lda, beta, b, ldb, c, ldc),     \
         int a_operation, int b_operation, int m, int n, const void* alpha, const void* a, int lda, const void* beta,  \
         const void* b, int ldb, void* c, int ldc)
// clang-format on

TYPED_CALLS(S, s, CUDA_R_32F)
TYPED_CALLS(D, d, CUDA_R_64F)
MIXED_LEVEL_1(, int)
MIXED_LEVEL_1(_64, std::int64_t)

}  // namespace bankshot::runtime::blas
