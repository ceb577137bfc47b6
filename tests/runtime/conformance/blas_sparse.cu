// Prints what cuSPARSE computes from small whole numbers. recordings/blas_sparse.txt holds what an H100 printed.

#include <cusparse.h>

#include <vector>

#include "show.cuh"

namespace {

constexpr int n = 4;
constexpr cudaDataType f32 = CUDA_R_32F;
constexpr cusparseIndexType_t i32 = CUSPARSE_INDEX_32I;
constexpr cusparseIndexBase_t from_0 = CUSPARSE_INDEX_BASE_ZERO, from_1 = CUSPARSE_INDEX_BASE_ONE;
constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE, transposed = CUSPARSE_OPERATION_TRANSPOSE;
constexpr float two = 2, minus = -1, zero = 0;

cusparseHandle_t handle;
void* buffer;

template <typename T>
T* on_device(const std::vector<T>& values) {
  T* data = device_array<T>(n * n);
  cudaMemcpy(data, values.data(), values.size() * sizeof(T), to_device);
  return data;
}

template <typename T>
void print(const char* name, const T* data, int count = n * n) {
  std::printf("%s:", name);
  for (int i = 0; i < count; ++i) std::printf(" %g", static_cast<double>(fetch(data + i)) + 0.0);
  std::puts("");
}

struct Dense {
  float* data = on_device<float>({1, 0, 2, 0, 0, 0, 0, 0, 3, 4, 0, 5, 0, 6, 0, 0});
  cusparseDnMatDescr_t matrix;
  cusparseDnVecDescr_t vector;

  explicit Dense(cusparseOrder_t order = CUSPARSE_ORDER_ROW) {
    cusparseCreateDnMat(&matrix, n, n, n, data, f32, order);
    cusparseCreateDnVec(&vector, n, data, f32);
  }
};

struct Csr {
  int *offsets = device_array<int>(n + 1), *indices = device_array<int>(n * n);
  float* values = device_array<float>(n * n);
  cusparseSpMatDescr_t matrix;
  int64_t count = 0;

  Csr() { cusparseCreateCsr(&matrix, n, n, 0, offsets, nullptr, nullptr, i32, i32, from_0, f32); }
  void make_room() {
    int64_t rows = 0, columns = 0;
    cusparseSpMatGetSize(matrix, &rows, &columns, &count);
    cusparseCsrSetPointers(matrix, offsets, indices, values);
  }
  void show() const {
    print("offsets", offsets, n + 1), print("indices", indices, count), print("values", values, count);
  }
};

Csr from_dense() {
  Csr a;
  const Dense dense;
  size_t bytes = 0;
  cusparseDenseToSparse_bufferSize(handle, dense.matrix, a.matrix, {}, &bytes);
  SHOW(cusparseDenseToSparse_analysis(handle, dense.matrix, a.matrix, {}, buffer));
  a.make_room();
  SHOW(cusparseDenseToSparse_convert(handle, dense.matrix, a.matrix, {}, buffer)), a.show();
  return a;
}

void products(const Csr& a) {
  const Dense b(CUSPARSE_ORDER_COL), c;
  for (const cusparseOperation_t op : {plain, transposed}) {
    SHOW(cusparseSpMV(handle, op, &two, a.matrix, b.vector, &minus, c.vector, f32, {}, buffer)), print("y", c.data, n);
    SHOW(cusparseSpMM(handle, op, op, &two, a.matrix, b.matrix, &minus, c.matrix, f32, {}, buffer)), print("C", c.data);
  }
  SHOW(cusparseSDDMM(handle, plain, transposed, &two, b.matrix, b.matrix, &minus, a.matrix, f32, {}, buffer)), a.show();
}

void square(const Csr& a) {
  Csr c;
  cusparseSpGEMMDescr_t plan;
  cusparseSpGEMM_createDescr(&plan);
  size_t bytes = 0;
  for (void* room : {static_cast<void*>(nullptr), buffer})
    cusparseSpGEMM_workEstimation(handle, plain, plain, &two, a.matrix, a.matrix, &zero, c.matrix, f32, {}, plan,
                                  &bytes, room);
  for (void* room : {static_cast<void*>(nullptr), static_cast<void*>(device_array<char>(1 << 24))})
    cusparseSpGEMM_compute(handle, plain, plain, &two, a.matrix, a.matrix, &zero, c.matrix, f32, {}, plan, &bytes,
                           room);
  c.make_room();
  SHOW(cusparseSpGEMM_copy(handle, plain, plain, &two, a.matrix, a.matrix, &zero, c.matrix, f32, {}, plan)), c.show();
}

void conversions(const Csr& a) {
  Csr t;
  t.count = a.count;
  SHOW(cusparseCsr2cscEx2(handle, n, n, a.count, a.values, a.offsets, a.indices, t.values, t.offsets, t.indices, f32,
                          CUSPARSE_ACTION_NUMERIC, from_0, CUSPARSE_CSR2CSC_ALG1, buffer));
  t.show();

  cusparseSpMatDescr_t coo;
  const Dense dense;
  cusparseCreateCoo(&coo, n, n, 2, on_device<int64_t>({1, 4}), on_device<int64_t>({3, 2}), on_device<float>({7, 8}),
                    CUSPARSE_INDEX_64I, from_1, f32);
  SHOW(cusparseSparseToDense(handle, coo, dense.matrix, {}, buffer)), print("dense", dense.data);

  cusparseMatDescr_t properties;
  cusparseCreateMatDescr(&properties);
  int *counts = device_array<int>(n), total = 0;
  SHOW(cusparseSnnz(handle, CUSPARSE_DIRECTION_ROW, n, n, properties, Dense().data, n, counts, &total)), SHOW(total);
  print("counts", counts, n);

  int *indices = on_device<int>({3, 0, 2, 1}), *order = device_array<int>(n);
  cusparseCreateIdentityPermutation(handle, n, order);
  SHOW(cusparseXcsrsort(handle, 2, n, n, properties, on_device<int>({0, 3, 4}), indices, order, buffer));
  print("indices", indices, n), print("order", order, n);

  cusparseSpVecDescr_t x;
  float* values = device_array<float>(2);
  const Dense y;
  cusparseCreateSpVec(&x, n, 2, on_device<int>({0, 2}), values, i32, from_0, f32);
  SHOW(cusparseGather(handle, y.vector, x)), print("gathered", values, 2);
  SHOW(cusparseAxpby(handle, &two, x, &two, y.vector)), print("y", y.data, n);
}

}  // namespace

int main() {
  cusparseCreate(&handle);
  buffer = device_array<char>(1 << 24);
  const Csr a = from_dense();
  square(a);
  conversions(a);
  products(a);
}
