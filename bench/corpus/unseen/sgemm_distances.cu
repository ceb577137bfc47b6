// Pairwise distances, which are a product with a transposed operand, and batches of small products.
#include "../corpus.cuh"

__global__ void direct(const float* a, const float* b, float* out, int n, int depth) {
  const int column = thread_number(), row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[row * depth + k] * b[column * depth + k];
  out[row * n + column] = sum;
}

template <int Each, int Pad>
__global__ void tiled(const float* a, const float* b, float* out, int n, int depth) {
  constexpr int side = 16 * Each;
  __shared__ float left[side][16 + Pad], right[side][16 + Pad];
  const int x = threadIdx.x, y = threadIdx.y;
  float sums[Each][Each] = {};
  for (int start = 0; start < depth; start += 16) {
    for (int i = y; i < side; i += 16) {
      left[i][x] = a[(blockIdx.y * side + i) * depth + start + x];
      right[i][x] = b[(blockIdx.x * side + i) * depth + start + x];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < Each; ++i)
        for (int j = 0; j < Each; ++j) sums[i][j] += left[y + 16 * i][k] * right[x + 16 * j][k];
    __syncthreads();
  }
  for (int i = 0; i < Each; ++i)
    for (int j = 0; j < Each; ++j)
      out[(blockIdx.y * side + y + 16 * i) * n + blockIdx.x * side + x + 16 * j] = sums[i][j];
}

template <int Side>
__global__ void batched(const float* a, const float* b, float* out) {
  __shared__ float left[Side][Side], right[Side][Side];
  const int i = blockIdx.x * Side * Side + threadIdx.y * Side + threadIdx.x;
  left[threadIdx.y][threadIdx.x] = a[i], right[threadIdx.y][threadIdx.x] = b[i];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < Side; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
  out[i] = sum;
}

int main() {
  constexpr int n = 2048, depth = 256;
  float *a = random_numbers(n * n), *b = random_numbers(n * n), *out = room_for(n * n);
  const dim3 block(16, 16);
  variants();
  direct<<<dim3(n / 16, n / 16), block>>>(a, b, out, n, depth);
  tiled<1, 0><<<dim3(n / 16, n / 16), block>>>(a, b, out, n, depth);
  tiled<1, 1><<<dim3(n / 16, n / 16), block>>>(a, b, out, n, depth);
  tiled<4, 0><<<dim3(n / 64, n / 64), block>>>(a, b, out, n, depth);
  tiled<4, 4><<<dim3(n / 64, n / 64), block>>>(a, b, out, n, depth);
  tiled<8, 1><<<dim3(n / 128, n / 128), block>>>(a, b, out, n, depth);
  variants();
  batched<8><<<n * n / 64, dim3(8, 8)>>>(a, b, out);
  variants();
  batched<32><<<n * n / 1024, dim3(32, 32)>>>(a, b, out);
  return finish();
}
