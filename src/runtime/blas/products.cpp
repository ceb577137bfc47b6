// cuBLAS's GEMM calls.

#include <algorithm>
#include <cstddef>

#include "model/error.hpp"
#include "model/text.hpp"
#include "runtime/blas/handles.hpp"
#include "runtime/blas/operands.hpp"

namespace bankshot::runtime::blas {
namespace {

struct Operand {
  const void* data;  // with `listed`, an array of pointers to the matrices
  cudaDataType type;
  int leading;
  long long batch_step = 0;  // in elements
};

struct Product {
  const char* name;
  int transpose_a, transpose_b;
  int m, n, k;
  const void* alpha;
  Operand a, b;
  const void* beta;
  Operand c;
  int compute_type;
  int batches = 1;
  bool listed = false;
};

void check(Context& context, const Product& product) {
  const auto& [name, transpose_a, transpose_b, m, n, k, alpha, a, b, beta, c, compute_type, batches, listed] = product;
  const cudaDataType scalar_type = scalar_type_of(compute_type);
  for (const cudaDataType type : {a.type, b.type, c.type, scalar_type})
    if (size_of(type) == 0) throw Error(format("`{}` is supported only for fp16, bf16, fp32, fp64 and int8", name));
  const bool shaped = std::min({m, n, k, batches}) >= 0 && a.leading >= std::max(1, transpose_a != 0 ? k : m) &&
                      b.leading >= std::max(1, transpose_b != 0 ? n : k) && c.leading >= std::max(1, m);
  // cuBLAS, too, says so whether or not the program looks at the status.
  if (!shaped) context.journal.add_note(format("`{}` did nothing: a size or a leading dimension is too small", name));
  require(is_operation(transpose_a) && is_operation(transpose_b));
  require(shaped && alpha != nullptr && beta != nullptr);
  const bool narrow = size_of(a.type) < sizeof(float);
  const bool fits = scalar_type == CUDA_R_32F ? (c.type == CUDA_R_32F && (narrow || a.type == c.type)) ||
                                                    (c.type == a.type && size_of(a.type) == 2)
                    : scalar_type == CUDA_R_32I ? a.type == CUDA_R_8I && c.type == CUDA_R_32I
                                                : a.type == scalar_type && c.type == scalar_type;
  const bool whole_words = scalar_type != CUDA_R_32I || (a.leading % 4 == 0 && b.leading % 4 == 0);
  require(a.type == b.type && fits && whole_words, CUDA_ERROR_NOT_SUPPORTED);
}

Matrix matrix_of(Operands& operands, const Product& product, const Operand& operand, int batch, int rows, int columns,
                 bool transposed) {
  const auto size = static_cast<std::int64_t>(size_of(operand.type));
  const void* data = static_cast<const std::byte*>(operand.data) + batch * operand.batch_step * size;
  if (product.listed) {
    const auto* pointer = static_cast<const void* const*>(operand.data) + batch;
    operands.read("pointers", {static_cast<const void*>(pointer), sizeof(void*)});
    data = *pointer;
  }
  auto* first = const_cast<void*>(data);
  return transposed ? Matrix{first, operand.type, columns, rows, 1, operand.leading}.transposed()
                    : Matrix{first, operand.type, rows, columns, 1, operand.leading};
}

Status issue(Handle handle, const Product& product) {
  return with_handle(handle, [&](Context& context, const Settings& settings) {
    check(context, product);
    if (product.m == 0 || product.n == 0) return;
    const cudaDataType type = scalar_type_of(product.compute_type);
    const Scalar alpha(product.alpha, type, settings.scalars_on_device != 0),
        beta(product.beta, type, settings.scalars_on_device != 0);
    const bool tf32 = product.a.type == CUDA_R_32F && allows_tf32(context, product.compute_type, settings.math_mode);
    submit_operator(context, settings.stream, product.name, [=](Operands& operands) {
      for (int batch = 0; batch < product.batches; ++batch) {
        const Matrix c = matrix_of(operands, product, product.c, batch, product.m, product.n, false);
        run(operands,
            {.alpha = alpha.read(operands, "alpha"),
             .a = matrix_of(operands, product, product.a, batch, product.m, product.k, product.transpose_a != 0),
             .b = matrix_of(operands, product, product.b, batch, product.k, product.n, product.transpose_b != 0),
             .beta = beta.read(operands, "beta"),
             .c = c,
             .d = c,
             .tf32 = tf32});
      }
    });
  });
}

}  // namespace

#define SHAPE Handle handle, int transpose_a, int transpose_b, int m, int n, int k, const void *alpha
#define ISSUE(name, ...) issue(handle, {name, transpose_a, transpose_b, m, n, k, alpha, __VA_ARGS__})

// The three calls for one element type.
#define TYPED_GEMMS(name, suffix, type)                                                                                \
  BANKSHOT_EXPORT Status name##suffix(SHAPE, const void* a, int lda, const void* b, int ldb, const void* beta,         \
                                      void* c, int ldc) {                                                              \
    return ISSUE(#name, {a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}, type);                                   \
  }                                                                                                                    \
  BANKSHOT_EXPORT Status name##Batched(SHAPE, const void* a, int lda, const void* b, int ldb, const void* beta,        \
                                       void* c, int ldc, int batches) {                                                \
    return ISSUE(#name "Batched", {a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}, type, batches, true);          \
  }                                                                                                                    \
  BANKSHOT_EXPORT Status name##StridedBatched(SHAPE, const void* a, int lda, long long a_step, const void* b, int ldb, \
                                              long long b_step, const void* beta, void* c, int ldc, long long c_step,  \
                                              int batches) {                                                           \
    return ISSUE(#name "StridedBatched", {a, type, lda, a_step}, {b, type, ldb, b_step}, beta, {c, type, ldc, c_step}, \
                 type, batches);                                                                                       \
  }

TYPED_GEMMS(cublasHgemm, , CUDA_R_16F)
TYPED_GEMMS(cublasSgemm, _v2, CUDA_R_32F)
TYPED_GEMMS(cublasDgemm, _v2, CUDA_R_64F)

BANKSHOT_EXPORT Status cublasSgemmEx(SHAPE, const void* a, cudaDataType a_type, int lda, const void* b,
                                     cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type,
                                     int ldc) {
  return ISSUE(__func__, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, CUDA_R_32F);
}

// The choice of algorithm, which follows the arguments named here, makes no difference.
BANKSHOT_EXPORT Status cublasGemmEx(SHAPE, const void* a, cudaDataType a_type, int lda, const void* b,
                                    cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type,
                                    int ldc, int compute_type) {
  return ISSUE(__func__, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, compute_type);
}

BANKSHOT_EXPORT Status cublasGemmBatchedEx(SHAPE, const void* a, cudaDataType a_type, int lda, const void* b,
                                           cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type,
                                           int ldc, int batches, int compute_type) {
  return ISSUE(__func__, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, compute_type, batches, true);
}

BANKSHOT_EXPORT Status cublasGemmStridedBatchedEx(SHAPE, const void* a, cudaDataType a_type, int lda, long long a_step,
                                                  const void* b, cudaDataType b_type, int ldb, long long b_step,
                                                  const void* beta, void* c, cudaDataType c_type, int ldc,
                                                  long long c_step, int batches, int compute_type) {
  return ISSUE(__func__, {a, a_type, lda, a_step}, {b, b_type, ldb, b_step}, beta, {c, c_type, ldc, c_step},
               compute_type, batches);
}

}  // namespace bankshot::runtime::blas
