// Prints how cuBLAS rounds, and what it refuses. recordings/blas_edges.txt holds what an H100 printed.

#include <cublas_v2.h>

#include <vector>

#include "show.cuh"

namespace {

constexpr int n = 128;
constexpr cublasOperation_t plain = CUBLAS_OP_N;

// One element of a product in which only one term is not zero: `value` times one.
double rounded(cublasHandle_t handle, float value, cublasComputeType_t compute) {
  const float one = 1, zero = 0;
  float* a = device_array<float>(3 * n * n);
  float *b = a + n * n, *c = b + n * n;
  cudaMemcpy(a, &value, sizeof value, to_device), cudaMemcpy(b, &one, sizeof one, to_device);
  cublasGemmEx(handle, plain, plain, n, n, n, &one, a, CUDA_R_32F, n, b, CUDA_R_32F, n, &zero, c, CUDA_R_32F, n,
               compute, CUBLAS_GEMM_DEFAULT);
  return (fetch(c) - 1.0) * 4096;
}

}  // namespace

int main() {
  cublasHandle_t handle;
  cublasCreate(&handle);
  for (const cublasMath_t mode : {CUBLAS_DEFAULT_MATH, CUBLAS_TF32_TENSOR_OP_MATH}) {
    SHOW(cublasSetMathMode(handle, mode));
    for (const cublasComputeType_t compute :
         {CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_32F_FAST_16F,
          CUBLAS_COMPUTE_32F_FAST_16BF}) {
      std::printf("compute type %d:", compute);
      for (const int steps : {1, 2, 3, 6, 17}) std::printf(" %g", rounded(handle, 1 + steps / 4096.F, compute));
      std::puts("");
    }
  }

  double* data = device_array<double>(3 * 64);
  const double one = 1, zero = 0, host[8] = {};
  const int whole_one = 1, whole_zero = 0;
  const auto whole = [&](cublasOperation_t op, int size, int ld) {
    return cublasGemmEx(handle, op, plain, size, size, size, &whole_one, data, CUDA_R_8I, ld, data + 64, CUDA_R_8I, ld,
                        &whole_zero, data + 128, CUDA_R_32I, 8, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  };
  SHOW(whole(CUBLAS_OP_T, 7, 7)), SHOW(whole(CUBLAS_OP_T, 7, 8)), SHOW(whole(plain, 8, 8));
  SHOW(cublasDgemm(handle, cublasOperation_t('N'), plain, 8, 8, 8, &one, data, 8, data + 64, 8, &zero, data + 128, 8));
  SHOW(cublasGemmEx(handle, plain, plain, 8, 8, 8, &one, data, CUDA_R_64F, 8, data + 64, CUDA_R_64F, 8, &zero,
                    data + 128, CUDA_R_64F, 8, CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT, CUBLAS_GEMM_DEFAULT));
  SHOW(cublasSetVectorAsync(8, 8, host, 1, data, 1, nullptr)), SHOW(cudaDeviceSynchronize());
  SHOW(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  SHOW(cublasDgemm(handle, plain, plain, 8, 8, 8, &one, data, 8, data + 64, 8, &zero, data + 128, 8));
  SHOW(cudaDeviceSynchronize());
}
