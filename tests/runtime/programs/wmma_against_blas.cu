// Counts the elements in which a tensor-core product and cuBLAS's differ at all.
#include <cublas_v2.h>
#include <mma.h>

#include <cmath>
#include <cstdio>

constexpr int m = 16, k = 200, padded_k = 208;

__global__ void multiply(const half* a, const half* b, float* c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, m, m, m, half, col_major> of_a;
  fragment<matrix_b, m, m, m, half, row_major> of_b;
  fragment<accumulator, m, m, m, float> sums;
  fill_fragment(sums, 0);
  for (int first = 0; first < padded_k; first += m) {
    load_matrix_sync(of_a, a + first * m, m);
    load_matrix_sync(of_b, b + first * m, m);
    mma_sync(sums, of_a, of_b, sums);
  }
  store_matrix_sync(c, sums, m, mem_col_major);
}

int main() {
  half *a = nullptr, *b = nullptr;
  float* c = nullptr;
  cudaMallocManaged(&a, m * padded_k * sizeof(half));
  cudaMallocManaged(&b, m * padded_k * sizeof(half));
  cudaMallocManaged(&c, 2 * sizeof(float) * m * m);
  for (int i = 0; i < m * padded_k; ++i) a[i] = i < m * k ? sinf(i) : 0, b[i] = cosf(3 * i);
  multiply<<<1, 32>>>(a, b, c);

  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  const float one = 1, zero = 0;
  float* reference = c + m * m;
  cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_T, m, m, k, &one, a, CUDA_R_16F, m, b, CUDA_R_16F, m, &zero, reference,
               CUDA_R_32F, m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  cudaDeviceSynchronize();
  int different = 0;
  for (int i = 0; i < m * m; ++i) different += c[i] != reference[i] || c[i] == 0;
  printf("%d\n", different);
}
