// Prints what cuBLAS's calls of levels 1 and 2 and cuBLASLt compute from small whole numbers.
// recordings/blas_levels.txt holds what an H100 printed.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <cmath>
#include <vector>

#include "show.cuh"

namespace {

constexpr int m = 16, n = 24, k = 8, ld = 32, size = 2 * ld * ld;

float* numbers(int seed) {
  std::vector<float> values(size);
  for (int i = 0; i < size; ++i) values[i] = static_cast<float>((i * seed + i / 7) % 7 - 3);
  float* data = device_array<float>(size);
  cudaMemcpy(data, values.data(), size * sizeof(float), to_device);
  return data;
}

double checksum(const float* data) {
  std::vector<float> values(size);
  cudaMemcpy(values.data(), data, size * sizeof(float), to_host);
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += values[i] * (i % 13 + 1);
  return std::round(sum);
}

void levels() {
  cublasHandle_t handle;
  cublasCreate(&handle);
  const float two = 2, minus = -1;
  float *a = numbers(2), *x = numbers(3), *y = numbers(4), result = 0;
  int index = 0;
  SHOW(cublasSaxpy(handle, n, &two, x, 2, y, -3)), SHOW(checksum(y));
  SHOW(cublasSscal(handle, n, &two, y, 2)), SHOW(checksum(y));
  SHOW(cublasScopy(handle, n, x, 1, y, 5)), SHOW(checksum(y));
  SHOW(cublasSswap(handle, n, x, 3, y, 1)), SHOW(checksum(x)), SHOW(checksum(y));
  SHOW(cublasSdot(handle, n, x, 1, y, 2, &result)), SHOW(result);
  SHOW(cublasSnrm2(handle, n, x, 1, &result)), SHOW(result), SHOW(cublasSasum(handle, n, x, 3, &result)), SHOW(result);
  SHOW(cublasIsamax(handle, n, x, 1, &index)), SHOW(index), SHOW(cublasIsamin(handle, n, x, 1, &index)), SHOW(index);
  SHOW(cublasIsamax(handle, 0, x, 1, &index)), SHOW(index);
  for (const cublasOperation_t op : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    SHOW(cublasSgemv(handle, op, m, n, &two, a, ld, x, 2, &minus, y, -1)), SHOW(checksum(y));
    SHOW(cublasSgeam(handle, op, CUBLAS_OP_N, m, n, &two, a, ld, &minus, x, ld, y, ld)), SHOW(checksum(y));
  }
  SHOW(cublasSgemv(handle, CUBLAS_OP_N, m, n, &two, a, m - 1, x, 1, &minus, y, 1));
  SHOW(cublasSger(handle, m, n, &two, x, 1, y, 2, a, ld)), SHOW(checksum(a));
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  SHOW(cublasSdot(handle, n, x, 1, x, 1, y)), SHOW(fetch(y));
}

cublasLtMatrixLayout_t layout(int rows, int columns, cublasLtOrder_t order, int batches) {
  cublasLtMatrixLayout_t made;
  const int64_t step = ld * ld;
  cublasLtMatrixLayoutCreate(&made, CUDA_R_32F, rows, columns, ld);
  cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
  cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches, sizeof batches);
  if (batches > 1)
    cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &step, sizeof step);
  return made;
}

void matmul(cublasLtHandle_t handle, cublasLtEpilogue_t epilogue, cublasOperation_t op = CUBLAS_OP_N,
            cublasLtOrder_t order = CUBLASLT_ORDER_COL, int batches = 1) {
  constexpr int sums_gradient = 16, has_aux = 128;  // bits of an epilogue
  const float one = 1, beta = epilogue < CUBLASLT_EPILOGUE_DGELU && epilogue != CUBLASLT_EPILOGUE_RELU_BIAS ? 2 : 0;
  const int64_t aux_leading = ld;
  float *d = numbers(1), *bias = numbers(5), *aux = numbers(6);
  cublasLtMatmulDesc_t operation;
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value);
  };
  set(CUBLASLT_MATMUL_DESC_TRANSB, op), set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  if ((epilogue & (CUBLASLT_EPILOGUE_BIAS | sums_gradient)) != 0 || epilogue >= CUBLASLT_EPILOGUE_BGRADA)
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  if ((epilogue & has_aux) != 0)
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux), set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, aux_leading);
  cublasLtMatrixLayout_t b = op == CUBLAS_OP_N ? layout(k, n, order, batches) : layout(n, k, order, batches);
  cublasLtMatrixLayout_t result = layout(m, n, order, batches);
  const cublasStatus_t status =
      cublasLtMatmul(handle, operation, &one, numbers(2), layout(m, k, order, batches), numbers(3), b, &beta,
                     numbers(4), result, d, result, nullptr, device_array<char>(1 << 22), 1 << 22, nullptr);
  std::printf("epilogue %d: status %d, D %g, bias %g, aux %g\n", epilogue, status, checksum(d), checksum(bias),
              checksum(aux));
}

}  // namespace

int main() {
  levels();
  cublasLtHandle_t handle;
  SHOW(cublasLtCreate(&handle));
  matmul(handle, CUBLASLT_EPILOGUE_DEFAULT, CUBLAS_OP_T, CUBLASLT_ORDER_ROW, 2);
  for (const cublasLtEpilogue_t epilogue :
       {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU,
        CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_DGELU_BGRAD,
        CUBLASLT_EPILOGUE_BGRADA})
    matmul(handle, epilogue);
  matmul(handle, CUBLASLT_EPILOGUE_BGRADB, CUBLAS_OP_T);
  SHOW(cublasLtDestroy(handle));
}
