#include "peer.hpp"

#include <cublasLt.h>
#include <cublas_v2.h>

#include <algorithm>
#include <array>

namespace bankshot::bench {
namespace {

constexpr int heuristic_candidates = 8;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

struct Libraries {
  cublasHandle_t cublas = nullptr;
  cublasLtHandle_t lt = nullptr;
  Array workspace{BANKSHOT_F32, 32 << 20};

  Libraries() {
    check(cublasCreate(&cublas));
    check(cublasSetStream(cublas, stream()));
    check(cublasSetMathMode(cublas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    check(cublasSetWorkspace(cublas, workspace.data(), workspace.bytes()));
    check(cublasLtCreate(&lt));
  }
};

const Libraries& libraries() {
  static const Libraries instance;
  return instance;
}

cudaDataType cuda_type(int dtype) {
  if (dtype == f64) return CUDA_R_64F;
  return dtype == BANKSHOT_F16 ? CUDA_R_16F : dtype == BANKSHOT_BF16 ? CUDA_R_16BF : CUDA_R_32F;
}

// cuBLAS is column-major, so it computes D^T = B^T * A^T, and a row-major operand is already transposed.
cublasOperation_t operation(int layout) { return layout == BANKSHOT_ROW_MAJOR ? CUBLAS_OP_N : CUBLAS_OP_T; }

struct LtProblem {
  cublasLtMatmulDescOpaque_t product{};
  cublasLtMatrixLayoutOpaque_t a{}, b{}, d{};

  explicit LtProblem(const GemmCase& gemm) {
    const GemmShape& shape = gemm.shape;
    const cudaDataType type = cuda_type(shape.dtype);
    const cublasOperation_t first = operation(shape.b_layout), second = operation(shape.a_layout);
    check(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &first, sizeof first));
    check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSB, &second, sizeof second));
    check(cublasLtMatrixLayoutInit(&a, type, shape.lda(), shape.m * shape.k / shape.lda(), shape.lda()));
    check(cublasLtMatrixLayoutInit(&b, type, shape.ldb(), shape.k * shape.n / shape.ldb(), shape.ldb()));
    check(cublasLtMatrixLayoutInit(&d, type, shape.n, shape.m, shape.n));
    if (shape.batch > 1) {
      const auto batch = [&](cublasLtMatrixLayoutOpaque_t& layout, int64_t stride) {
        const auto count = static_cast<int32_t>(shape.batch);
        check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count));
        check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                                               sizeof stride));
      };
      batch(a, shape.m * shape.k), batch(b, shape.n * shape.k), batch(d, shape.m * shape.n);
    }
    if (shape.has_bias()) {
      // Its GELU is the tanh form.
      const cublasLtEpilogue_t epilogue =
          shape.tail == Tail::gelu ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_BIAS;
      const void* bias = gemm.bias.data();
      check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
      check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<const void*>(&bias),
                                           sizeof bias));
    }
  }
};

float beta_of(const GemmShape& shape) { return shape.tail == Tail::residual ? 1 : 0; }

// cuBLAS, unless there is a bias, and then those of cuBLASLt's heuristic.
std::vector<Peer> candidate_peers(const GemmCase& gemm) {
  const Libraries& library = libraries();
  LtProblem problem(gemm);
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(cublasLtMatmulPreferenceInit(&preference));
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check(cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, library.workspace.bytes());
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         uint32_t{gemm.shape.dtype == BANKSHOT_F32 ? CUBLASLT_REDUCTION_SCHEME_MASK
                                                   : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});

  std::array<cublasLtMatmulHeuristicResult_t, heuristic_candidates> results{};
  int count = 0;
  check(cublasLtMatmulAlgoGetHeuristic(library.lt, &problem.product, &problem.b, &problem.a, &problem.d, &problem.d,
                                       &preference, results.size(), results.data(), &count));
  std::vector<Peer> candidates;
  if (!gemm.shape.has_bias()) {
    candidates.push_back({"cublas", [&gemm](int copy) {
                            cublas_gemm(gemm.shape, gemm.a.data(copy), gemm.b.data(copy), gemm.d.data(copy));
                          }});
  }
  for (int i = 0; i < count; ++i) {
    const auto run = [&gemm, &library, problem, algorithm = results[i].algo](int copy) mutable {
      const float one = 1, beta = beta_of(gemm.shape);
      check(cublasLtMatmul(library.lt, &problem.product, &one, gemm.b.data(copy), &problem.b, gemm.a.data(copy),
                           &problem.a, &beta, gemm.d.data(copy), &problem.d, gemm.d.data(copy), &problem.d, &algorithm,
                           library.workspace.data(), library.workspace.bytes(), stream()));
    };
    candidates.push_back({"cublaslt", run});
  }
  return candidates;
}

}  // namespace

void cublas_gemm(const GemmShape& shape, const void* a, const void* b, void* d) {
  const bool wide = shape.dtype == f64;
  const double wide_scales[] = {1, beta_of(shape)};
  const float scales[] = {1, beta_of(shape)};
  const auto scale = [&](int i) { return wide ? static_cast<const void*>(wide_scales + i) : scales + i; };
  const cudaDataType type = cuda_type(shape.dtype);
  const cublasComputeType_t compute = wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  const cublasOperation_t first = operation(shape.b_layout), second = operation(shape.a_layout);
  if (shape.batch == 1) {
    return check(cublasGemmEx(libraries().cublas, first, second, shape.n, shape.m, shape.k, scale(0), b, type,
                              shape.ldb(), a, type, shape.lda(), scale(1), d, type, shape.n, compute,
                              CUBLAS_GEMM_DEFAULT));
  }
  check(cublasGemmStridedBatchedEx(libraries().cublas, first, second, shape.n, shape.m, shape.k, scale(0), b, type,
                                   shape.ldb(), shape.n * shape.k, a, type, shape.lda(), shape.m * shape.k, scale(1), d,
                                   type, shape.n, shape.m * shape.n, shape.batch, compute, CUBLAS_GEMM_DEFAULT));
}

Peer default_peer(const GemmCase& gemm) { return candidate_peers(gemm).at(0); }

Peer fastest_peer(const GemmCase& gemm) {
  const std::vector<Peer> candidates = candidate_peers(gemm);
  std::vector<Contender> runs(candidates.size());
  std::ranges::transform(candidates, runs.begin(), &Peer::run);
  const std::vector<double> seconds = race(runs, gemm.copies, 0);
  return candidates.at(std::ranges::min_element(seconds) - seconds.begin());
}

}  // namespace bankshot::bench
