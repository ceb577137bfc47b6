// Runs wgmma and bulk copies over shared memory, one kind per launch, and prints the cycles that each one takes.
// Build for sm_90a. Under a profiler, the counters of each launch are those of `repeats` instructions.
#include <cstdint>
#include <cstdio>

constexpr int repeats = 256;

// A 64 x N x 16 product in f16. `swizzle` is the descriptor's field: 0 for none, then 128, 64 and 32 bytes.
template <int N, bool SharedA>
__global__ void product(std::uint64_t swizzle, std::uint64_t stride_bytes, long long* cycles) {
  __shared__ __align__(1024) char tile[32768];
  const std::uint64_t a = __cvta_generic_to_shared(tile) >> 4 | 8 << 16 | stride_bytes >> 4 << 32 | swizzle << 62;
  const std::uint64_t b = a + (16384 >> 4);
  unsigned d[8] = {};
  const long long start = clock64();
  asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll 16
  for (int repeat = 0; repeat < repeats; ++repeat) {
#define WGMMA(shape, results, left, flags)                                                                      \
  asm volatile("wgmma.mma_async.sync.aligned." shape ".f16.f16.f16 " results ", " left ", %9, 1, 1, 1, " flags  \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7]) \
               : "l"(a), "l"(b), "r"(threadIdx.x))
    if (N == 8) WGMMA("m64n8k16", "{%0,%1}", "%8", "0, 0;");
    if (N == 32 && SharedA) WGMMA("m64n32k16", "{%0,%1,%2,%3,%4,%5,%6,%7}", "%8", "0, 0;");
    if (N == 32 && !SharedA) WGMMA("m64n32k16", "{%0,%1,%2,%3,%4,%5,%6,%7}", "{%10,%10,%10,%10}", "0;");
  }
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  unsigned all = 0;
  for (const unsigned word : d) all |= word;
  *cycles = clock64() - start + (all == 0xdeadbeef);
}

template <bool Load>
__global__ void bulk_copy(char* global, unsigned bytes, long long* cycles) {
  __shared__ __align__(1024) char tile[32768];
  __shared__ std::uint64_t barrier;
  const auto at = static_cast<unsigned>(__cvta_generic_to_shared(tile));
  const auto done = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(done));
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(done), "r"(Load ? repeats * bytes : 0));
  const long long start = clock64();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    if (Load) {
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(at),
                   "l"(global + repeat * bytes), "r"(bytes), "r"(done));
    } else {
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(global + repeat * bytes),
                   "r"(at), "r"(bytes));
    }
  }
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  asm volatile("{ .reg .pred p; wait: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra wait; }" ::"r"(done));
  *cycles = clock64() - start;
}

int main() {
  char* global = nullptr;
  long long* cycles = nullptr;
  cudaMalloc(&global, repeats * 2048);
  cudaMalloc(&cycles, sizeof *cycles);
  const auto print = [&](const char* name, int variant) {
    long long spent = 0;
    const cudaError_t error = cudaMemcpy(&spent, cycles, sizeof spent, cudaMemcpyDeviceToHost);
    printf("%s\t%d\t%.2f\t%s\n", name, variant, static_cast<double>(spent) / repeats, cudaGetErrorName(error));
  };
  for (const int swizzle : {0, 1, 2, 3}) {
    const int stride_bytes = swizzle == 0 ? 256 : 2048 >> swizzle;
    product<8, true><<<1, 128>>>(swizzle, stride_bytes, cycles), print("wgmma n8", swizzle);
    product<32, true><<<1, 128>>>(swizzle, stride_bytes, cycles), print("wgmma n32", swizzle);
    product<32, false><<<1, 128>>>(swizzle, stride_bytes, cycles), print("wgmma n32, A in registers", swizzle);
  }
  for (const int bytes : {128, 2048}) {
    bulk_copy<true><<<1, 1>>>(global, bytes, cycles), print("bulk load", bytes);
    bulk_copy<false><<<1, 1>>>(global, bytes, cycles), print("bulk store", bytes);
  }
}
