// The GEMM ladder, steps 1 to 4: C = A * B in fp32, all n x n and row-major. Each step loads less for the same sums.
#include "support/gemm_problem.cuh"

__device__ float row_times_column(const float* a, const float* b, int row, int column, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  return sum;
}

// 1. A thread for each element of C. The lanes of a warp take 32 rows, so each load of A touches 32 sectors.
__global__ void naive(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  c[row * n + column] = row_times_column(a, b, row, column, n);
}

// 2. The lanes take 32 columns instead: they share one element of A and read neighbours in B.
__global__ void coalesced(const float* a, const float* b, float* c, int n) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  c[row * n + column] = row_times_column(a, b, row, column, n);
}

// 3. A block loads 16 x 16 tiles into shared memory and uses each element 16 times. With a pitch of 16 there is no bank
// conflict. The pitch of 17 that is often advised makes one.
template <int pitch>
__global__ void tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[16][pitch];
  __shared__ float b_tile[16][pitch];
  const int x = threadIdx.x, y = threadIdx.y;
  const int column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += 16) {
    a_tile[y][x] = a[row * n + k0 + x];
    b_tile[y][x] = b[(k0 + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__device__ float4& four(float& first) { return reinterpret_cast<float4&>(first); }
__device__ float4 four(const float& first) { return reinterpret_cast<const float4&>(first); }

// 4. A thread keeps 8 x 8 sums in registers, so 16 values from shared memory feed 64 multiply-adds. Its rows and
// columns are two runs of four, 64 apart, which keeps the 16-byte loads of neighbouring lanes next to each other.
__global__ void __launch_bounds__(256, 2) register_blocked(const float* a, const float* b, float* c, int n) {
  __shared__ alignas(16) float a_tile[8][128 + 4];  // transposed; the padding puts k and k + 4 in different banks
  __shared__ alignas(16) float b_tile[8][128];
  const int t = threadIdx.x, top = blockIdx.y * 128, left = blockIdx.x * 128;
  const int y = t / 16 * 4, x = t % 16 * 4;
  alignas(16) float sums[8][8] = {};

  for (int k0 = 0; k0 < n; k0 += 8) {
    alignas(16) float from_a[8], from_b[8];
    four(from_a[0]) = four(a[(top + t / 2) * n + k0 + t % 2 * 4]);
    four(b_tile[t / 32][t % 32 * 4]) = four(b[(k0 + t / 32) * n + left + t % 32 * 4]);
    for (int i = 0; i < 4; ++i) a_tile[t % 2 * 4 + i][t / 2] = from_a[i];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      for (int run = 0; run < 2; ++run) {
        four(from_a[4 * run]) = four(a_tile[k][y + 64 * run]);
        four(from_b[4 * run]) = four(b_tile[k][x + 64 * run]);
      }
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) sums[i][j] += from_a[i] * from_b[j];
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < 8; ++i) {
    float* row = c + (top + y + i / 4 * 64 + i % 4) * n + left;
    for (int run = 0; run < 2; ++run) four(row[x + 64 * run]) = four(sums[i][4 * run]);
  }
}

int main(int argc, char** argv) {
  Example example(argc, argv, GemmProblem::sizes);
  const int n = example.n();
  const GemmProblem problem(n);
  const std::vector<float> product = problem.c_by_rows();
  const DeviceArray<float> a(problem.a_by_rows<float>()), b(problem.b_by_rows<float>()), c(product.size());
  const auto run = [&](const char* name, auto kernel, dim3 grid, dim3 block) {
    example.run(name, c, product, [&] { kernel<<<grid, block>>>(a, b, c, n); });
  };

  run("naive", naive, dim3(n / 32, n / 8), dim3(32, 8));
  run("coalesced", coalesced, dim3(n / 32, n / 8), dim3(32, 8));
  run("tiled<16>", tiled<16>, dim3(n / 16, n / 16), dim3(16, 16));
  run("tiled<17>", tiled<17>, dim3(n / 16, n / 16), dim3(16, 16));
  run("register_blocked", register_blocked, dim3(n / 128, n / 128), 256);
  return example.finish();
}
