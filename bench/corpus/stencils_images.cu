// Stencils on a plane.
#include "corpus.cuh"

__constant__ float weights[81];

__global__ void five_points(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__device__ float clamped(const float* in, int x, int y, int n) {
  return in[min(max(y, 0), n - 1) * n + min(max(x, 0), n - 1)];
}

__global__ void blur(const float* in, float* out, int n, int radius) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += weights[(dy + radius) * 9 + dx + radius] * clamped(in, x + dx, y + dy, n);
  out[y * n + x] = sum;
}

template <int Radius>
__global__ void blur_tiles(const float* in, float* out, int n) {
  constexpr int side = 16 + 2 * Radius;
  __shared__ float tile[side][side];
  const int left = blockIdx.x * 16, top = blockIdx.y * 16;
  for (int i = threadIdx.y * 16 + threadIdx.x; i < side * side; i += 256)
    tile[i / side][i % side] = clamped(in, left + i % side - Radius, top + i / side - Radius, n);
  __syncthreads();
  float sum = 0;
  for (int dy = 0; dy <= 2 * Radius; ++dy)
    for (int dx = 0; dx <= 2 * Radius; ++dx) sum += weights[dy * 9 + dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
  out[(top + threadIdx.y) * n + left + threadIdx.x] = sum;
}

int main() {
  float *in = random_numbers(16 * mebi), *out = room_for(16 * mebi);
  variants();
  for (const dim3 block : {dim3(32, 8), dim3(8, 8), dim3(2, 128), dim3(512, 1)})
    five_points<<<dim3(4096 / block.x, 4096 / block.y), block>>>(in, out, 4096);
  const dim3 grid(128, 128), block(16, 16);
  variants();
  blur<<<grid, block>>>(in, out, 2048, 1);
  blur_tiles<1><<<grid, block>>>(in, out, 2048);
  variants();
  blur<<<grid, block>>>(in, out, 2048, 4);
  blur_tiles<4><<<grid, block>>>(in, out, 2048);
  return finish();
}
