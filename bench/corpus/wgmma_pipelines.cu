// fp16 GEMM with a warp that feeds a ring of stages by TMA, and warpgroups that multiply them.
#include "corpus.cuh"
#include "hopper.cuh"

template <int Groups, int N, int Stages>
struct Ring {
  half a[Stages][Groups * 64][64], b[Stages][N][64];
  Mbarrier full[Stages], empty[Stages];
};

template <int Groups, int N, int Stages>
__global__ void __launch_bounds__(Groups * 128 + 32)
    gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, half* c, int n) {
  extern __shared__ __align__(1024) char memory[];
  auto& ring = reinterpret_cast<Ring<Groups, N, Stages>&>(memory);
  const int t = threadIdx.x, top = blockIdx.y * Groups * 64, left = blockIdx.x * N, steps = n / 64;
  if (t < Stages) ring.full[t].initialise(1), ring.empty[t].initialise(Groups);
  __syncthreads();
  if (t >= Groups * 128) {
    for (int step = 0; step < steps && t % 32 == 0; ++step) {
      const int stage = step % Stages;
      ring.empty[stage].wait(step / Stages + 1);
      ring.full[stage].expect(sizeof ring.a[0] + sizeof ring.b[0]);
      tile_load(ring.a[stage], a, top, step * 64, ring.full[stage]);
      tile_load(ring.b[stage], b, left, step * 64, ring.full[stage]);
    }
    return;
  }
  float sums[N / 2] = {};
  for (int step = 0; step < steps; ++step) {
    const int stage = step % Stages;
    ring.full[stage].wait(step / Stages);
    begin_wgmmas();
#pragma unroll
    for (int k = 0; k < 64; k += 16)
      wgmma(sums, descriptor(&ring.a[stage][t / 128 * 64][k]), descriptor(&ring.b[stage][0][k]));
    finish_wgmmas<0>(sums);
    if (t % 128 == 0) ring.empty[stage].arrive();
  }
  half* corner = c + (top + t / 32 * 16 + t % 32 / 4) * n + left + t % 4 * 2;
#pragma unroll
  for (int j = 0; j < N / 4; ++j)
    reinterpret_cast<half2&>(corner[j % 2 * 8 * n + j / 2 * 8]) = __floats2half2_rn(sums[2 * j], sums[2 * j + 1]);
}

template <int Groups, int N, int Stages>
void launch(half* a, half* b, half* c, int n) {
  constexpr int bytes = sizeof(Ring<Groups, N, Stages>);
  cudaFuncSetAttribute(gemm<Groups, N, Stages>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  gemm<Groups, N, Stages><<<dim3(n / N, n / Groups / 64), Groups * 128 + 32, bytes>>>(tile_map(a, n, n, Groups * 64),
                                                                                      tile_map(b, n, n, N), c, n);
}

int main() {
  for (const int n : {1024, 4096}) {
    half *a = random_numbers<half>(n * n), *b = random_numbers<half>(n * n), *c = room_for<half>(n * n);
    variants();
    launch<1, 64, 1>(a, b, c, n);
    launch<1, 64, 4>(a, b, c, n);
    launch<2, 128, 1>(a, b, c, n);
    launch<2, 128, 3>(a, b, c, n);
    launch<2, 256, 4>(a, b, c, n);
  }
  return finish();
}
