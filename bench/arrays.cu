#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

#include "arrays.hpp"

namespace bankshot::bench {
namespace {

struct View {
  void* data;
  int dtype;

  __device__ double get(int64_t i) const {
    if (dtype == BANKSHOT_F16) return __half2float(static_cast<__half*>(data)[i]);
    if (dtype == BANKSHOT_BF16) return __bfloat162float(static_cast<__nv_bfloat16*>(data)[i]);
    return dtype == BANKSHOT_F32 ? static_cast<float*>(data)[i] : static_cast<double*>(data)[i];
  }

  __device__ void set(int64_t i, double value) const {
    if (dtype == BANKSHOT_F16) static_cast<__half*>(data)[i] = __double2half(value);
    if (dtype == BANKSHOT_BF16) static_cast<__nv_bfloat16*>(data)[i] = __double2bfloat16(value);
    if (dtype == BANKSHOT_F32) static_cast<float*>(data)[i] = static_cast<float>(value);
    if (dtype == f64) static_cast<double*>(data)[i] = value;
  }
};

// Box-Muller on the two halves of a SplitMix64 hash.
struct Normal {
  uint64_t seed;

  __device__ double operator()(int64_t i) const {
    uint64_t bits = ((seed << 40) + i + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    bits ^= bits >> 31;
    const float radius = sqrtf(-2 * logf((static_cast<float>(bits >> 32) + 1) * 0x1p-32F));
    return radius * cospif(static_cast<float>(static_cast<uint32_t>(bits)) * 0x1p-31F);
  }
};

struct Sum {
  View x, y;
  int64_t y_count;
  __device__ double operator()(int64_t i) const { return x.get(i) + y.get(i % y_count); }
};

struct Gelu {
  View x;
  __device__ double operator()(int64_t i) const { return x.get(i) * normcdf(x.get(i)); }
};

struct Swiglu {
  View x;
  int64_t half;
  __device__ double operator()(int64_t i) const {
    const int64_t at = i + i / half * half;
    return x.get(at) / (1 + exp(-x.get(at))) * x.get(at + half);
  }
};

struct Transposed {
  View x;
  int64_t rows, cols;
  __device__ double operator()(int64_t i) const { return x.get(i % rows * cols + i / rows); }
};

constexpr int blocks = 2048, threads = 256;

template <class Formula>
__global__ void fill(View out, int64_t count, Formula formula) {
  for (int64_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) out.set(i, formula(i));
}

__global__ void sum_squares(View x, View reference, int64_t count, double* sums) {
  double error = 0, norm = 0;
  for (int64_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    const double expected = reference.get(i), difference = x.get(i) - expected;
    error += difference * difference;
    norm += expected * expected;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    error += __shfl_down_sync(~0U, error, distance);
    norm += __shfl_down_sync(~0U, norm, distance);
  }
  if (threadIdx.x % 32 != 0) return;
  atomicAdd(sums, error);
  atomicAdd(sums + 1, norm);
}

}  // namespace

Array::Array(int dtype, int64_t count, int copies) : dtype_(dtype), count_(count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, pitch() * copies * element_bytes(dtype)));
  data_.reset(memory);
  poison();
}

void Array::poison() const { check(cudaMemset(data(), 0xFF, bytes())); }

void Array::copy_from(const Array& other) const {
  check(cudaMemcpy(data(), other.data(), bytes(), cudaMemcpyDeviceToDevice));
}

Array Array::random_normal(int dtype, int64_t count, unsigned seed, int copies) {
  Array array(dtype, count, copies);
  fill<<<blocks, threads>>>({array.data(), dtype}, array.pitch() * copies, Normal{seed});
  check(cudaGetLastError());
  return array;
}

template <class Formula>
Array Array::tabulate(int64_t count, const Formula& formula) {
  Array array(f64, count);
  fill<<<blocks, threads>>>({array.data(), f64}, count, formula);
  check(cudaGetLastError());
  return array;
}

Array Array::widened() const { return transposed(count_, 1); }
Array Array::plus(const Array& other) const {
  return tabulate(count_, Sum{{data(), dtype_}, {other.data(), other.dtype_}, other.count_});
}
Array Array::transposed(int64_t rows, int64_t cols) const {
  return tabulate(count_, Transposed{{data(), dtype_}, rows, cols});
}
Array Array::gelu() const { return tabulate(count_, Gelu{{data(), dtype_}}); }
Array Array::swiglu(int64_t cols) const { return tabulate(count_ / 2, Swiglu{{data(), dtype_}, cols / 2}); }

double Array::relative_error(const Array& reference) const {
  static const Array sums(f64, 2);
  check(cudaMemset(sums.data(), 0, sums.bytes()));
  sum_squares<<<blocks, threads>>>({data(), dtype_}, {reference.data(), reference.dtype_}, reference.count_,
                                   static_cast<double*>(sums.data()));
  double squares[2];
  check(cudaMemcpy(squares, sums.data(), sizeof squares, cudaMemcpyDeviceToHost));
  return std::sqrt(squares[0] / squares[1]);
}

}  // namespace bankshot::bench
