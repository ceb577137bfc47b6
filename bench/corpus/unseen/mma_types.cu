// wmma on 8-bit integers, tf32 and bf16, straight from global memory or through shared tiles.
#include <cuda_bf16.h>
#include <mma.h>

#include <type_traits>

#include "../corpus.cuh"

using namespace nvcuda::wmma;

// Four warps make 64 x 64. With a Pad below 0 they read global memory.
template <class T, class Operand, class Sum, int Step, int Pad>
__global__ void product(const T* a, const T* b, Sum* c, int n) {
  constexpr int run = 16 / sizeof(T), depth = 8 * run, pitch = depth + (Pad > 0 ? Pad * run : 0);
  __shared__ __align__(32) T left[64][pitch], right[64][pitch];
  const int row = threadIdx.x / 64 * 32, column = threadIdx.x / 32 % 2 * 32;
  a += blockIdx.y * 64 * n, b += blockIdx.x * 64 * n;
  fragment<accumulator, 16, 16, Step, Sum> sums[2][2];
  for (int i = 0; i < 4; ++i) fill_fragment(sums[i / 2][i % 2], 0);
  for (int start = 0; start < n; start += depth) {
    if (Pad >= 0) {
      __syncthreads();
      for (int i = threadIdx.x / 8, k = threadIdx.x % 8 * run; i < 64; i += 16) {
        reinterpret_cast<int4&>(left[i][k]) = reinterpret_cast<const int4&>(a[i * n + start + k]);
        reinterpret_cast<int4&>(right[i][k]) = reinterpret_cast<const int4&>(b[i * n + start + k]);
      }
      __syncthreads();
    }
#pragma unroll
    for (int k = 0; k < depth; k += Step) {
      fragment<matrix_a, 16, 16, Step, Operand, row_major> x[2];
      fragment<matrix_b, 16, 16, Step, Operand, col_major> y[2];
      for (int i = 0; i < 2; ++i) {
        load_matrix_sync(x[i], Pad < 0 ? a + (row + 16 * i) * n + start + k : &left[row + 16 * i][k],
                         Pad < 0 ? n : pitch);
        load_matrix_sync(y[i], Pad < 0 ? b + (column + 16 * i) * n + start + k : &right[column + 16 * i][k],
                         Pad < 0 ? n : pitch);
      }
      for (int i = 0; i < 4; ++i) mma_sync(sums[i / 2][i % 2], x[i / 2], y[i % 2], sums[i / 2][i % 2]);
    }
  }
  for (int i = 0; i < 4; ++i)
    store_matrix_sync(c + (blockIdx.y * 64 + row + i / 2 * 16) * n + blockIdx.x * 64 + column + i % 2 * 16,
                      sums[i / 2][i % 2], n, mem_row_major);
}

template <class T, class Operand, class Sum, int Step>
void launch(int n) {
  T *a = random_numbers<T>(n * n), *b = random_numbers<T>(n * n);
  Sum* c = room_for<Sum>(n * n);
  const dim3 grid(n / 64, n / 64);
  variants();
  product<T, Operand, Sum, Step, -1><<<grid, 128>>>(a, b, c, n);
  product<T, Operand, Sum, Step, 0><<<grid, 128>>>(a, b, c, n);
  product<T, Operand, Sum, Step, 1><<<grid, 128>>>(a, b, c, n);
}

int main() {
  launch<signed char, signed char, int, 16>(2048);
  launch<float, precision::tf32, float, 8>(1024);
  launch<nv_bfloat16, nv_bfloat16, float, 16>(2048);
  return finish();
}
