// The GEMM ladder, step 5: tensor cores fed by ldmatrix, under four layouts of the same tile.
// A is fp16 and row-major, B is fp16 and column-major, C is fp32 and row-major.
//
// A row of a tile is 32 halves: four chunks of 16 bytes, and half of the banks. ldmatrix reads the same chunk of eight
// rows at a time, and the stores write all four chunks of two rows at a time. A good layout suits both.
#include <cuda_fp16.h>

#include <cstdint>

#include "support/gemm_problem.cuh"

// Rows 0, 2, 4 and 6 start in the same bank.
struct Plain {
  static constexpr int pitch = 32;
  static __device__ int place(int /*row*/, int chunk) { return chunk; }
};

// Eight rows start in eight different places, but two whole rows now wrap round onto their own first banks.
struct Padded : Plain {
  static constexpr int pitch = 40;
};

// The swizzle for 128-byte rows, cut down to four chunks. Rows 0 and 4 still meet.
struct HalfSwizzled : Plain {
  static __device__ int place(int row, int chunk) { return chunk ^ row % 4; }
};

// Two rows fill the banks, so the swizzle must change every second row. This is CuTe's Swizzle<2,3,3>.
struct Swizzled : Plain {
  static __device__ int place(int row, int chunk) { return chunk ^ row / 2 % 4; }
};

// Loads 16 x 16 halves as four 8 x 8 matrices. Each lane gives the address of one row of one matrix.
__device__ void ldmatrix(uint32_t (&to)[4], const half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(row)))
               : "memory");
}

// sums (16 x 8) += a (16 x 16) * b (16 x 8), each spread over the lanes of the warp.
__device__ void mma(float4& sums, const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// A block computes 128 x 128 of C, and each of its eight warps 64 x 32 of that.
template <class Layout>
__global__ void __launch_bounds__(256, 2) gemm(const half* a, const half* b, float* c, int n) {
  __shared__ alignas(128) half a_tile[128][Layout::pitch];
  __shared__ alignas(128) half b_tile[128][Layout::pitch];
  const int t = threadIdx.x, lane = t % 32, top = blockIdx.y * 128, left = blockIdx.x * 128;
  const int warp_top = t / 128 * 64, warp_left = t / 32 % 4 * 32;
  float4 sums[4][4] = {};

  for (int k0 = 0; k0 < n; k0 += 32) {
    for (int pass = 0; pass < 2; ++pass) {
      const int row = 64 * pass + t / 4, chunk = t % 4, at = 8 * Layout::place(row, chunk);
      reinterpret_cast<uint4&>(a_tile[row][at]) = reinterpret_cast<const uint4*>(a + (top + row) * n + k0)[chunk];
      reinterpret_cast<uint4&>(b_tile[row][at]) = reinterpret_cast<const uint4*>(b + (left + row) * n + k0)[chunk];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 2; ++step) {
      const int row = lane % 16, at = 8 * Layout::place(row, 2 * step + lane / 16);
      uint32_t from_a[4][4], from_b[2][4];
      for (int i = 0; i < 4; ++i) ldmatrix(from_a[i], &a_tile[warp_top + 16 * i + row][at]);
      for (int j = 0; j < 2; ++j) ldmatrix(from_b[j], &b_tile[warp_left + 16 * j + row][at]);
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) mma(sums[i][j], from_a[i], from_b[j / 2][j % 2], from_b[j / 2][j % 2 + 2]);
    }
    __syncthreads();
  }

  // Of each 16 x 8 result, a lane holds two neighbours in one row and the two that lie eight rows below.
  float* corner = c + (top + warp_top + lane / 4) * n + left + warp_left + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      reinterpret_cast<float2&>(corner[16 * i * n + 8 * j]) = {sums[i][j].x, sums[i][j].y};
      reinterpret_cast<float2&>(corner[(16 * i + 8) * n + 8 * j]) = {sums[i][j].z, sums[i][j].w};
    }
  }
}

int main(int argc, char** argv) {
  Example example(argc, argv, GemmProblem::sizes);
  const int n = example.n();
  const GemmProblem problem(n);
  const std::vector<float> product = problem.c_by_rows();
  const DeviceArray<half> a(problem.a_by_rows<half>()), b(problem.b_by_columns<half>());
  const DeviceArray<float> c(product.size());
  const auto run = [&](const char* name, auto kernel) {
    example.run(name, c, product, [&] { kernel<<<dim3(n / 128, n / 128), 256>>>(a, b, c, n); });
  };

  run("Plain", gemm<Plain>);
  run("Padded", gemm<Padded>);
  run("HalfSwizzled", gemm<HalfSwizzled>);
  run("Swizzled", gemm<Swizzled>);
  return example.finish();
}
