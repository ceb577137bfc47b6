// Prints what cuBLAS computes from small whole numbers, where every order of summation gives the same result.
// recordings/blas.txt holds what an H100 printed.

#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <vector>

#include "show.cuh"

namespace {

constexpr int m = 8, n = 12, k = 20, ld = 24, size = ld * ld, batches = 2;

template <typename T>
T* matrix(int seed) {
  std::vector<T> values(size * batches);
  for (int i = 0; i < size * batches; ++i) values[i] = static_cast<T>(static_cast<float>((i * seed + i / 7) % 7 - 3));
  T* data = device_array<T>(values.size());
  cudaMemcpy(data, values.data(), values.size() * sizeof(T), to_device);
  return data;
}

template <typename T>
double checksum(const T* data) {
  std::vector<T> values(size * batches);
  cudaMemcpy(values.data(), data, values.size() * sizeof(T), to_host);
  double sum = 0;
  for (int i = 0; i < size * batches; ++i) sum += static_cast<float>(values[i]) * (i % 13 + 1);
  return sum;
}

template <typename In, typename Out, typename Scalar>
double gemm_ex(cublasHandle_t handle, cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
  const Scalar alpha = 1, beta = 1;
  Out* c = matrix<Out>(4);
  SHOW(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &alpha, matrix<In>(2), in, ld, matrix<In>(3), in, ld,
                    &beta, c, out, ld, compute, CUBLAS_GEMM_DEFAULT));
  return checksum(c);
}

}  // namespace

int main() {
  cublasHandle_t handle;
  cublasMath_t mode;
  SHOW(cublasCreate(&handle)), SHOW(cublasGetMathMode(handle, &mode)), SHOW(mode);
  SHOW(cublasGetStatusName(CUBLAS_STATUS_INVALID_VALUE));
  for (const int status : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16, 2}) SHOW(cublasGetStatusString(cublasStatus_t(status)));

  const float alpha = 2, beta = -1, zero = 0;
  float *a = matrix<float>(2), *b = matrix<float>(3), *c = matrix<float>(4);
  for (const cublasOperation_t op_a : {CUBLAS_OP_N, CUBLAS_OP_T})
    for (const cublasOperation_t op_b : {CUBLAS_OP_N, CUBLAS_OP_C})
      SHOW(cublasSgemm(handle, op_a, op_b, m, n, k, &alpha, a, ld, b, ld, &beta, c, ld)), SHOW(checksum(c));
  constexpr cublasOperation_t plain = CUBLAS_OP_N;
  SHOW(cublasSgemm(handle, plain, plain, m, n, 0, &alpha, a, ld, b, ld, &beta, c, ld)), SHOW(checksum(c));
  SHOW(cublasSgemm(handle, plain, plain, 0, n, k, &alpha, a, ld, b, ld, &beta, c, ld));
  SHOW(cublasSgemm(handle, plain, plain, -1, n, k, &alpha, a, ld, b, ld, &beta, c, ld));
  SHOW(cublasSgemm(handle, plain, plain, m, n, k, &alpha, a, m - 1, b, ld, &beta, c, ld));
  SHOW(cublasSgemm(nullptr, plain, plain, m, n, k, &alpha, a, ld, b, ld, &beta, c, ld));
  SHOW(cudaMemset(c, 0xff, m * n * sizeof(float)));
  SHOW(cublasSgemm(handle, plain, plain, m, n, k, &alpha, a, ld, b, ld, &zero, c, m)), SHOW(checksum(c));
  SHOW(cublasSgemmStridedBatched(handle, plain, plain, m, n, k, &alpha, a, ld, size, b, ld, 0, &beta, c, ld, size, 2));
  SHOW(checksum(c));

  const double one = 1;
  double* d = matrix<double>(4);
  SHOW(cublasDgemm(handle, plain, plain, m, n, k, &one, matrix<double>(2), ld, matrix<double>(3), ld, &one, d, ld));
  SHOW(checksum(d));
  const half unit = 1;
  half* h = matrix<half>(4);
  SHOW(cublasHgemm(handle, plain, plain, m, n, k, &unit, matrix<half>(2), ld, matrix<half>(3), ld, &unit, h, ld));
  SHOW(checksum(h));
  SHOW(gemm_ex<half, half, half>(handle, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F));
  SHOW(gemm_ex<half, float, float>(handle, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F));
  SHOW(gemm_ex<nv_bfloat16, nv_bfloat16, float>(handle, CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F));
  SHOW(gemm_ex<float, float, float>(handle, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32));
  SHOW(gemm_ex<signed char, int, int>(handle, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I));
  SHOW(gemm_ex<float, half, float>(handle, CUDA_R_32F, CUDA_R_16F, CUBLAS_COMPUTE_32F));

  // Captured into a graph, with the scalars on the device.
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  SHOW(cublasSetStream(handle, stream)), SHOW(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  SHOW(cublasSgemm(handle, plain, plain, m, n, k, a, a, ld, b, ld, a + 1, c, ld));
  SHOW(cudaStreamEndCapture(stream, &graph)), SHOW(checksum(c));
  SHOW(cudaGraphInstantiate(&executable, graph)), SHOW(cudaGraphLaunch(executable, stream)), SHOW(checksum(c));

  float host[4] = {1, 2, 3, 4}, back[4] = {};
  SHOW(cublasSetVector(2, 4, host, 2, c, 1)), SHOW(cublasGetMatrix(1, 2, 4, c, 1, back, 3)), SHOW(back[3]);
  SHOW(cublasDestroy(handle));
}
