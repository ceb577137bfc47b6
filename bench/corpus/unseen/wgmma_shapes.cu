// fp16 GEMM in which one thread of the multiplying warps issues TMA, on tall, flat and deep shapes.
#include "../corpus.cuh"
#include "../hopper.cuh"

template <int N, int Stages>
struct Buffers {
  half a[Stages][64][64], b[Stages][N][64];
  Mbarrier landed[Stages];
};

template <int N, int Stages>
__global__ void __launch_bounds__(128)
    gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, int n, int steps) {
  extern __shared__ __align__(1024) char memory[];
  auto& ring = reinterpret_cast<Buffers<N, Stages>&>(memory);
  const int t = threadIdx.x, top = blockIdx.y * 64, left = blockIdx.x * N;
  const auto fetch = [&](int step) {
    if (t != 0 || step >= steps) return;
    Mbarrier& landed = ring.landed[step % Stages];
    landed.expect(sizeof ring.a[0] + sizeof ring.b[0]);
    tile_load(ring.a[step % Stages], a, top, step * 64, landed);
    tile_load(ring.b[step % Stages], b, left, step * 64, landed);
  };
  if (t < Stages) ring.landed[t].initialise(1);
  __syncthreads();
  for (int step = 0; step < Stages; ++step) fetch(step);
  float sums[N / 2] = {};
  for (int step = 0; step < steps; ++step) {
    ring.landed[step % Stages].wait(step / Stages);
    begin_wgmmas();
#pragma unroll
    for (int k = 0; k < 64; k += 16)
      wgmma(sums, descriptor(&ring.a[step % Stages][0][k]), descriptor(&ring.b[step % Stages][0][k]));
    finish_wgmmas<0>(sums);
    __syncthreads();
    fetch(step + Stages);
  }
  float* corner = c + (top + t / 32 * 16 + t % 32 / 4) * n + left + t % 4 * 2;
#pragma unroll
  for (int j = 0; j < N / 4; ++j)
    reinterpret_cast<float2&>(corner[j % 2 * 8 * n + j / 2 * 8]) = {sums[2 * j], sums[2 * j + 1]};
}

template <int N, int Stages>
void launch(half* a, half* b, float* c, int m, int n, int k) {
  constexpr int bytes = sizeof(Buffers<N, Stages>);
  cudaFuncSetAttribute(gemm<N, Stages>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  gemm<N, Stages><<<dim3(n / N, m / 64), 128, bytes>>>(tile_map(a, m, k, 64), tile_map(b, n, k, N), c, n, k / 64);
}

int main() {
  half *a = random_numbers<half>(16 * mebi), *b = random_numbers<half>(16 * mebi);
  float* c = room_for(16 * mebi);
  for (const dim3 shape : {dim3(8192, 1024, 512), dim3(64, 4096, 4096), dim3(2048, 2048, 4096)}) {
    variants();
    launch<32, 2>(a, b, c, shape.x, shape.y, shape.z);
    launch<128, 3>(a, b, c, shape.x, shape.y, shape.z);
    launch<256, 2>(a, b, c, shape.x, shape.y, shape.z);
  }
  return finish();
}
