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

  explicit LtProblem(const GemmShape& shape) {
    const cudaDataType type = cuda_type(shape.dtype);
    const cublasOperation_t first = operation(shape.b_layout), second = operation(shape.a_layout);
    check(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &first, sizeof first));
    check(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSB, &second, sizeof second));
    check(cublasLtMatrixLayoutInit(&a, type, shape.lda(), shape.m * shape.k / shape.lda(), shape.lda()));
    check(cublasLtMatrixLayoutInit(&b, type, shape.ldb(), shape.k * shape.n / shape.ldb(), shape.ldb()));
    check(cublasLtMatrixLayoutInit(&d, type, shape.n, shape.m, shape.n));
  }
};

}  // namespace

void cublas_gemm(const GemmShape& shape, const Array& a, const Array& b, const Array& d) {
  const bool wide = shape.dtype == f64;
  const double wide_one = 1, zero = 0;
  const float one = 1;
  const cudaDataType type = cuda_type(shape.dtype);
  check(cublasGemmEx(libraries().cublas, operation(shape.b_layout), operation(shape.a_layout), shape.n, shape.m,
                     shape.k, wide ? static_cast<const void*>(&wide_one) : &one, b.data(), type, shape.ldb(), a.data(),
                     type, shape.lda(), &zero, d.data(), type, shape.n, wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT));
}

Peer fastest_peer(const GemmCase& gemm) {
  const Libraries& library = libraries();
  LtProblem problem(gemm.shape);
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
  std::vector<Contender> candidates = {[&gemm] { cublas_gemm(gemm.shape, gemm.a, gemm.b, gemm.d); }};
  for (int i = 0; i < count; ++i) {
    candidates.emplace_back([&gemm, &library, problem, algorithm = results[i].algo]() mutable {
      const float one = 1, zero = 0;
      check(cublasLtMatmul(library.lt, &problem.product, &one, gemm.b.data(), &problem.b, gemm.a.data(), &problem.a,
                           &zero, gemm.d.data(), &problem.d, gemm.d.data(), &problem.d, &algorithm,
                           library.workspace.data(), library.workspace.bytes(), nullptr));
    });
  }
  const std::vector<double> seconds = race(candidates, 0.002);
  const auto fastest = std::ranges::min_element(seconds) - seconds.begin();
  return {fastest == 0 ? "cublas" : "cublaslt", candidates[fastest]};
}

}  // namespace bankshot::bench
