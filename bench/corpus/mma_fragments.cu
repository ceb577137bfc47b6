// fp16 GEMM with wmma, straight from global memory or through tiles.
#include <mma.h>

#include "corpus.cuh"

using namespace nvcuda;

// Four warps each compute 32 x 32 of a tile of 64 x 64. A pitch of 0 stands for no shared memory.
template <int Pitch>
__global__ void gemm(const half* a, const half* b, float* c, int n) {
  __shared__ __align__(32) half tiles[2][64][Pitch + (Pitch == 0)];
  const int top = threadIdx.x / 64 * 32, left = threadIdx.x / 32 % 2 * 32;
  a += blockIdx.y * 64 * n, b += blockIdx.x * 64 * n;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2][2];
  for (int i = 0; i < 4; ++i) wmma::fill_fragment(sums[i / 2][i % 2], 0.0f);
  for (int first = 0; first < n; first += 64) {
    if (Pitch != 0) {
      __syncthreads();
      for (int i = threadIdx.x; i < 512; i += 128) {
        reinterpret_cast<uint4&>(tiles[0][i / 8][i % 8 * 8]) =
            reinterpret_cast<const uint4&>(a[i / 8 * n + first + i % 8 * 8]);
        reinterpret_cast<uint4&>(tiles[1][i / 8][i % 8 * 8]) =
            reinterpret_cast<const uint4&>(b[i / 8 * n + first + i % 8 * 8]);
      }
      __syncthreads();
    }
    for (int k = 0; k < 64; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> rows[2];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> columns[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(rows[i], Pitch != 0 ? &tiles[0][top + i * 16][k] : a + (top + i * 16) * n + first + k,
                               Pitch != 0 ? Pitch : n);
        wmma::load_matrix_sync(columns[i],
                               Pitch != 0 ? &tiles[1][left + i * 16][k] : b + (left + i * 16) * n + first + k,
                               Pitch != 0 ? Pitch : n);
      }
      for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i / 2][i % 2], rows[i / 2], columns[i % 2], sums[i / 2][i % 2]);
    }
  }
  for (int i = 0; i < 4; ++i)
    wmma::store_matrix_sync(c + (blockIdx.y * 64 + top + i / 2 * 16) * n + blockIdx.x * 64 + left + i % 2 * 16,
                            sums[i / 2][i % 2], n, wmma::mem_row_major);
}

int main() {
  for (const int n : {512, 2048}) {
    half *a = random_numbers<half>(n * n), *b = random_numbers<half>(n * n);
    float* c = room_for(n * n);
    variants();
    gemm<0><<<dim3(n / 64, n / 64), 128>>>(a, b, c, n);
    gemm<64><<<dim3(n / 64, n / 64), 128>>>(a, b, c, n);
    gemm<72><<<dim3(n / 64, n / 64), 128>>>(a, b, c, n);
  }
  return finish();
}
