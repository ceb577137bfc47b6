// cuBLAS's GEMM calls.

#include <algorithm>

#include "model/error.hpp"
#include "model/text.hpp"
#include "runtime/blas/gemm.hpp"
#include "runtime/blas/handles.hpp"
#include "runtime/call_site.hpp"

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
  cudaDataType scalar_type;
  int batches = 1;
  bool listed = false;
};

// The type of alpha and beta, for a cublasComputeType_t or the cudaDataType that older programs pass in its place.
cudaDataType scalar_type_of(int compute_type) {
  constexpr int compute_16f = 64, compute_64f = 70, compute_32i = 72;
  if (compute_type < compute_16f) return static_cast<cudaDataType>(compute_type);
  switch (compute_type & ~1) {  // each is followed by its pedantic twin
    case compute_16f: return CUDA_R_16F;
    case compute_64f: return CUDA_R_64F;
    case compute_32i: return CUDA_R_32I;
    default: return CUDA_R_32F;
  }
}

void check(Context& context, const Product& product) {
  const auto& [name, transpose_a, transpose_b, m, n, k, alpha, a, b, beta, c, scalar_type, batches, listed] = product;
  for (const cudaDataType type : {a.type, b.type, c.type, scalar_type})
    if (size_of(type) == 0) throw Error(format("`{}` is supported only for fp16, bf16, fp32, fp64 and int8", name));
  const bool shaped = std::min({m, n, k, batches}) >= 0 && a.leading >= std::max(1, transpose_a != 0 ? k : m) &&
                      b.leading >= std::max(1, transpose_b != 0 ? n : k) && c.leading >= std::max(1, m);
  // cuBLAS, too, says so whether or not the program looks at the status.
  if (!shaped) context.journal.add_note(format("`{}` did nothing: a size or a leading dimension is too small", name));
  require(shaped && alpha != nullptr && beta != nullptr);
  const bool narrow = size_of(a.type) < sizeof(float);
  const bool fits = scalar_type == CUDA_R_32F ? (c.type == CUDA_R_32F && (narrow || a.type == c.type)) ||
                                                    (c.type == a.type && size_of(a.type) == 2)
                    : scalar_type == CUDA_R_32I ? a.type == CUDA_R_8I && c.type == CUDA_R_32I
                                                : a.type == scalar_type && c.type == scalar_type;
  require(a.type == b.type && fits, cudaErrorNotSupported);
}

// cuBLAS's kernel would fault on memory that is not the device's.
void require_inside(Context& context, const Product& product, const char* what, const void* data, std::uint64_t bytes) {
  if (context.device.memory().region_at(address_of(data)).holds(address_of(data), bytes)) return;
  const auto allocation = context.device.memory().find(address_of(data));
  context.journal.add_finding(
      {.kind = FindingKind::out_of_bounds,
       .source = call_site(context.journal.options()),
       .message = format("`{}` needs {} of {}", product.name, counted(bytes, "byte"), what),
       .cause = allocation ? format("that is past the end of {}, which has {}", allocation->name,
                                    counted(allocation->region.bytes, "byte"))
                           : "the pointer is not to device memory",
       .advice = "check the pointers, the sizes and the leading dimensions; cuBLAS's matrices are column-major"});
  throw Failure{cudaErrorIllegalAddress};
}

void multiply(Context& context, const Product& product, double alpha, double beta, int batch) {
  const auto matrix = [&](const char* what, const Operand& operand, int rows, int columns, bool transposed) {
    const std::int64_t size = size_of(operand.type);
    const void* data = static_cast<const std::byte*>(operand.data) + batch * operand.batch_step * size;
    if (product.listed) {
      require_inside(context, product, "pointers", operand.data, product.batches * sizeof(void*));
      data = static_cast<const void* const*>(operand.data)[batch];
    }
    Matrix result{const_cast<void*>(data), operand.type, rows, columns, 1, operand.leading};
    if (transposed) std::swap(result.row_step, result.column_step);
    if (rows > 0 && columns > 0)
      require_inside(context, product, what, data,
                     ((rows - 1) * result.row_step + (columns - 1) * result.column_step + 1) * size);
    return result;
  };
  const int k = alpha == 0 ? 0 : product.k;
  const Matrix a = matrix("A", product.a, product.m, k, product.transpose_a != 0);
  const Matrix b = matrix("B", product.b, k, product.n, product.transpose_b != 0);
  gemm(alpha, a, b, beta, matrix("C", product.c, product.m, product.n, false));
}

Status issue(Handle handle, const Product& product) {
  return with_handle(handle, [&](Context& context, const Settings& settings) {
    check(context, product);
    if (product.m == 0 || product.n == 0) return;
    // A scalar on the host is read now, one on the device when the work is done.
    const auto reader = [&](const void* scalar) -> std::function<double()> {
      if (settings.scalars_on_device != 0) return [=, type = product.scalar_type] { return scalar_at(scalar, type); };
      return [value = scalar_at(scalar, product.scalar_type)] { return value; };
    };
    const auto run = [product, alpha = reader(product.alpha), beta = reader(product.beta)](Context& current) {
      current.journal.add_note(format("`{}` was computed on the host and is not analysed", product.name));
      for (int batch = 0; batch < product.batches; ++batch) multiply(current, product, alpha(), beta(), batch);
    };
    context.submit(settings.stream, LibraryCall{run});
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
  return ISSUE(__func__, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, scalar_type_of(compute_type));
}

BANKSHOT_EXPORT Status cublasGemmBatchedEx(SHAPE, const void* a, cudaDataType a_type, int lda, const void* b,
                                           cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type,
                                           int ldc, int batches, int compute_type) {
  return ISSUE(__func__, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, scalar_type_of(compute_type),
               batches, true);
}

BANKSHOT_EXPORT Status cublasGemmStridedBatchedEx(SHAPE, const void* a, cudaDataType a_type, int lda, long long a_step,
                                                  const void* b, cudaDataType b_type, int ldb, long long b_step,
                                                  const void* beta, void* c, cudaDataType c_type, int ldc,
                                                  long long c_step, int batches, int compute_type) {
  return ISSUE(__func__, {a, a_type, lda, a_step}, {b, b_type, ldb, b_step}, beta, {c, c_type, ldc, c_step},
               scalar_type_of(compute_type), batches);
}

}  // namespace bankshot::runtime::blas
