// fp16 GEMM with ldmatrix and mma.sync: with and without padding, and with one stage or more of cp.async.
#include "corpus.cuh"
#include "warp_matrices.cuh"

template <int Pitch, int Stages>
__global__ void __launch_bounds__(256) gemm(const half* a, const half* b, float* c, int n) {
  extern __shared__ __align__(128) char memory[];
  auto& tiles = reinterpret_cast<half(&)[Stages][2][128][Pitch]>(memory);
  const int t = threadIdx.x, lane = t % 32, top = t / 128 * 64, left = t / 32 % 4 * 32, steps = n / 32;
  const auto request = [&](int step) {
    for (int i = t; i < 512 && step < steps; i += 256) {
      copy_16_bytes(&tiles[step % Stages][0][i / 4][i % 4 * 8],
                    a + (blockIdx.y * 128 + i / 4) * n + step * 32 + i % 4 * 8);
      copy_16_bytes(&tiles[step % Stages][1][i / 4][i % 4 * 8],
                    b + (blockIdx.x * 128 + i / 4) * n + step * 32 + i % 4 * 8);
    }
    asm volatile("cp.async.commit_group;");
  };
  float sums[4][4][4] = {};
  for (int step = 0; step < Stages - 1; ++step) request(step);
  for (int step = 0; step < steps; ++step) {
    request(step + Stages - 1);
    asm volatile("cp.async.wait_group %0;" ::"n"(Stages - 1) : "memory");
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      uint32_t rows[4][4], columns[2][4];
      for (int i = 0; i < 4; ++i)
        load_matrices(rows[i], &tiles[step % Stages][0][top + i * 16 + lane % 16][k + lane / 16 * 8]);
      for (int j = 0; j < 2; ++j)
        load_matrices(columns[j], &tiles[step % Stages][1][left + j * 16 + lane % 16][k + lane / 16 * 8]);
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) mma(sums[i][j], rows[i], columns[j / 2][j % 2], columns[j / 2][j % 2 + 2]);
    }
    __syncthreads();
  }
  float* corner = c + (blockIdx.y * 128 + top + lane / 4) * n + blockIdx.x * 128 + left + lane % 4 * 2;
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 4; ++j)
      reinterpret_cast<float2&>(corner[i * 8 * n + j * 8]) = {sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]};
}

template <int Pitch, int Stages>
void launch(const half* a, const half* b, float* c, int n) {
  constexpr int bytes = Stages * 2 * 128 * Pitch * sizeof(half);
  cudaFuncSetAttribute(gemm<Pitch, Stages>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  gemm<Pitch, Stages><<<dim3(n / 128, n / 128), 256, bytes>>>(a, b, c, n);
}

int main() {
  for (const int n : {1024, 4096}) {
    half *a = random_numbers<half>(n * n), *b = random_numbers<half>(n * n);
    float* c = room_for(n * n);
    variants();
    launch<32, 1>(a, b, c, n);
    launch<40, 1>(a, b, c, n);
    launch<32, 3>(a, b, c, n);
    launch<40, 3>(a, b, c, n);
  }
  return finish();
}
