// The GEMM ladder, step 6: TMA fills shared memory and wgmma reads it, so no operand passes through a register.
// A is fp16 and row-major, B is fp16 and column-major, C is fp32 and row-major. Needs sm_90a.
#include <cuda_fp16.h>

#include "support/gemm_problem.cuh"
#include "support/tma.cuh"

constexpr int tile = 128;  // a block computes tile x tile of C, and each of its two warpgroups 64 rows of that
constexpr int depth = 64;  // of K in a stage: rows of 128 bytes, the width of the swizzle
constexpr int stages = 3;  // two are on their way while one is multiplied

struct Stage {
  half a[tile][depth];
  half b[tile][depth];
};

struct Pipeline {
  Stage stage[stages];
  Arrival arrival[stages];
};

// Tells wgmma where an operand starts, that groups of eight rows are 1,024 bytes apart, and that TMA swizzled them.
__device__ uint64_t descriptor(const half* corner) {
  constexpr uint64_t group_stride = uint64_t{1024 / 16} << 32, swizzle_128_bytes = uint64_t{1} << 62;
  return shared_address(corner) / 16 | group_stride | swizzle_128_bytes;
}

// Starts sums (64 x 128) += a (64 x 16) * b (16 x 128). Inline PTX wants every register spelled out.
__device__ void wgmma(float4 (&sums)[16], uint64_t a, uint64_t b) {
#define SUMS(i) "+f"(sums[i].x), "+f"(sums[i].y), "+f"(sums[i].z), "+f"(sums[i].w)
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, %64, %65, 1, 1, 1, 0, 0;"
      : SUMS(0), SUMS(1), SUMS(2), SUMS(3), SUMS(4), SUMS(5), SUMS(6), SUMS(7), SUMS(8), SUMS(9), SUMS(10), SUMS(11),
        SUMS(12), SUMS(13), SUMS(14), SUMS(15)
      : "l"(a), "l"(b));
#undef SUMS
}

__device__ void finish_wgmmas(float4 (&sums)[16]) {
  asm volatile("wgmma.commit_group.sync.aligned;");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // The compiler does not know that the sums are ready only now.
  for (float4& sum : sums) asm volatile("" : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w));
}

__global__ void __launch_bounds__(256, 2)
    gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, int n) {
  extern __shared__ __align__(1024) char memory[];  // the swizzle repeats every 1,024 bytes
  Pipeline& pipeline = reinterpret_cast<Pipeline&>(memory);
  const int t = threadIdx.x, top = blockIdx.y * tile, left = blockIdx.x * tile, steps = n / depth;

  const auto request = [&](int step) {
    if (t != 0 || step >= steps) return;
    Arrival& arrival = pipeline.arrival[step % stages];
    arrival.expect(sizeof(Stage));
    tma_load(pipeline.stage[step % stages].a, a, top, step * depth, arrival);
    tma_load(pipeline.stage[step % stages].b, b, left, step * depth, arrival);
  };
  if (t < stages) pipeline.arrival[t].initialise();
  __syncthreads();
  for (int step = 0; step < stages; ++step) request(step);

  float4 sums[16] = {};
  for (int step = 0; step < steps; ++step) {
    const Stage& stage = pipeline.stage[step % stages];
    pipeline.arrival[step % stages].wait(step / stages);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < depth; k += 16) wgmma(sums, descriptor(&stage.a[t / 128 * 64][k]), descriptor(&stage.b[0][k]));
    finish_wgmmas(sums);
    __syncthreads();  // both warpgroups have finished with this stage, so it may be filled again
    request(step + stages);
  }

  // A warp holds 16 rows, in pieces of 16 x 8 that are laid out as mma's results are.
  float* corner = c + (top + t / 32 * 16 + t % 32 / 4) * n + left + t % 4 * 2;
#pragma unroll
  for (int j = 0; j < 16; ++j) {
    reinterpret_cast<float2&>(corner[8 * j]) = {sums[j].x, sums[j].y};
    reinterpret_cast<float2&>(corner[8 * n + 8 * j]) = {sums[j].z, sums[j].w};
  }
}

int main(int argc, char** argv) {
  Example example(argc, argv, GemmProblem::sizes);
  const int n = example.n();
  const GemmProblem problem(n);
  const std::vector<float> product = problem.c_by_rows();
  const DeviceArray<half> a(problem.a_by_rows<half>()), b(problem.b_by_columns<half>());
  const DeviceArray<float> c(product.size());

  const auto map_of = [&](half* matrix) {
    return tensor_map(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, matrix, n, n, tile, depth, CU_TENSOR_MAP_SWIZZLE_128B);
  };
  const CUtensorMap a_map = map_of(a), b_map = map_of(b);
  check(cudaFuncSetAttribute(gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Pipeline)));
  example.run("wgmma", c, product,
              [&] { gemm<<<dim3(n / tile, n / tile), 256, sizeof(Pipeline)>>>(a_map, b_map, c, n); });
  return example.finish();
}
