// Stencils in three dimensions and in one.
#include "corpus.cuh"

constexpr int n = 256, plane = n * n;

template <int Points>
__global__ void point_per_thread(const float* in, float* out) {
  const int x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y, z = blockIdx.z + 1;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  float sum = 0;
  for (int dz = -1; dz <= 1; ++dz)
    for (int dy = -1; dy <= 1; ++dy)
      for (int dx = -1; dx <= 1; ++dx)
        if (Points == 27 || dx * dx + dy * dy + dz * dz <= 1) sum += in[(z + dz) * plane + (y + dy) * n + x + dx];
  out[z * plane + y * n + x] = sum;
}

__global__ void marching(const float* __restrict__ in, float* __restrict__ out, int depth) {
  const int x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  int i = (blockIdx.z * depth + 1) * plane + y * n + x;
  float behind = in[i - plane], here = in[i];
  for (int z = 0; z < depth; ++z, i += plane) {
    const float ahead = in[i + plane];
    out[i] = behind + here + ahead + in[i - 1] + in[i + 1] + in[i - n] + in[i + n];
    behind = here, here = ahead;
  }
}

template <bool Staged>
__global__ void filter(const float* in, const float* taps, float* out, int count) {
  __shared__ float window[512], staged_taps[256];
  if (Staged) {
    window[threadIdx.x] = in[thread_number()], window[threadIdx.x + 256] = in[thread_number() + 256];
    staged_taps[threadIdx.x] = taps[threadIdx.x];
    __syncthreads();
  }
  float sum = 0;
  for (int k = 0; k < count; ++k)
    sum += Staged ? staged_taps[k] * window[threadIdx.x + k] : taps[k] * in[thread_number() + k];
  out[thread_number()] = sum;
}

int main() {
  float *in = random_numbers(n * plane), *out = room_for(n * plane), *taps = random_numbers(256);
  const dim3 block(64, 4);
  variants();
  point_per_thread<7><<<dim3(4, 64, 252), block>>>(in, out);
  for (const int depth : {252, 21}) marching<<<dim3(4, 64, 252 / depth), block>>>(in, out, depth);
  variants();
  point_per_thread<27><<<dim3(4, 64, 252), block>>>(in, out);
  for (const int count : {15, 127}) {
    variants();
    filter<false><<<8192, 256>>>(in, taps, out, count);
    filter<true><<<8192, 256>>>(in, taps, out, count);
  }
  return finish();
}
