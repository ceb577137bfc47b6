// Prints what cuBLAS's calls with mixed types, 64-bit sizes and triangles compute from small whole numbers.
// recordings/blas_mixed.txt holds what an H100 printed.

#include <cublas_v2.h>

#include <vector>

#include "show.cuh"

namespace {

constexpr int n = 4, size = n * n;

template <typename T = float>
T* numbers(int seed) {
  std::vector<T> values(size);
  for (int i = 0; i < size; ++i) values[i] = static_cast<T>(i % 5 == 0 ? 2.0f : (i * seed) % 7 - 3.0f);
  T* data = device_array<T>(size);
  cudaMemcpy(data, values.data(), size * sizeof(T), to_device);
  return data;
}

template <typename T>
double checksum(const T* data) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += static_cast<float>(fetch(data + i)) * (i + 1);
  return sum;
}

}  // namespace

int main() {
  cublasHandle_t handle;
  cublasCreate(&handle);
  const float two = 2, minus = -1;
  float *a = numbers(2), *x = numbers(3), *y = numbers(4), result = 0;
  SHOW(cublasSaxpy_64(handle, n, &two, x, 2, y, -3)), SHOW(checksum(y));
  SHOW(cublasSnrm2_64(handle, n, x, 1, &result)), SHOW(result);
  SHOW(cublasSrot(handle, n, x, 1, y, 2, &two, &minus)), SHOW(checksum(x)), SHOW(checksum(y));

  half *p = numbers<half>(5), *q = numbers<half>(6), narrow{};
  SHOW(cublasAxpyEx(handle, n, &two, CUDA_R_32F, p, CUDA_R_16F, 1, q, CUDA_R_16F, 2, CUDA_R_32F)), SHOW(checksum(q));
  SHOW(cublasScalEx(handle, n, &two, CUDA_R_32F, p, CUDA_R_16F, 3, CUDA_R_32F)), SHOW(checksum(p));
  SHOW(cublasDotEx(handle, n, p, CUDA_R_16F, 1, q, CUDA_R_16F, 1, &narrow, CUDA_R_16F, CUDA_R_32F));
  SHOW(static_cast<float>(narrow));
  SHOW(cublasNrm2Ex(handle, n, x, CUDA_R_32F, 2, &result, CUDA_R_32F, CUDA_R_32F)), SHOW(result);

  for (const cublasFillMode_t fill : {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER}) {
    SHOW(cublasSsymv(handle, fill, n, &two, a, n, x, 1, &minus, y, 1)), SHOW(checksum(y));
    for (const cublasOperation_t op : {CUBLAS_OP_N, CUBLAS_OP_T})
      for (const cublasDiagType_t diagonal : {CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT}) {
        SHOW(cublasStrmv(handle, fill, op, diagonal, n, a, n, x, 2)), SHOW(checksum(x));
        SHOW(cublasStrsv(handle, fill, op, diagonal, n, a, n, x, 2)), SHOW(checksum(x));
      }
  }
}
