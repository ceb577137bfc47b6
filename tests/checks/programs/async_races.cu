// Races of Hopper's asynchronous units and of clusters. usage: async_races KERNEL STEP, where STEP is the one that the
// kernel leaves out, or `none`. The tests find a line by the comment at its end.
#include <cstdint>
#include <cstdio>
#include <cuda/barrier>
#include <map>
#include <string>

constexpr int threads = 128, bytes = threads * sizeof(int), words = 1024, flag = words - 1;

enum class Missing : std::uint8_t {
  none,
  proxy_fence,
  fence_after_reads,
  barrier,
  barrier_after_init,
  wait,
  full_wait,
  warp_sync,
  new_parity,
  first_sync,
  last_sync,
  scope,
};

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define INIT(barrier, count) PTX("mbarrier.init.shared.b64 [%0], %1;", "r"(shared_address(&(barrier))), "r"(count))
#define WAIT(barrier, parity)                                                                     \
  PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }", \
      "r"(shared_address(&(barrier))), "r"(parity))
#define STORE(to, from)                                                                                   \
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;", "l"(to), \
      "r"(shared_address(from)), "n"(bytes))
#define LOAD(to, from, barrier)                                                                  \
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%2], %3;"                                        \
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %3, [%2];", \
      "r"(shared_address(to)), "l"(from), "r"(shared_address(&(barrier))), "n"(bytes))

// Block 0 stores a tile in bulk, and tells block 1.
__global__ void store(int* data, Missing missing) {
  __shared__ alignas(16) int tile[threads];
  if (blockIdx.x == 1) {
    for (int set = 0; set == 0;) asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(set) : "l"(data + flag) : "memory");
    data[threads + threadIdx.x] = data[threadIdx.x];  // stored tile read
    return;
  }
  tile[threadIdx.x] = static_cast<int>(threadIdx.x);  // tile filled
  if (missing != Missing::proxy_fence) PTX("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x != 0) return;
  STORE(data, tile);  // tile stored
  if (missing != Missing::wait) PTX("cp.async.bulk.wait_group.read 0;");
  tile[5] = 0;  // tile reused
  if (missing != Missing::full_wait) PTX("cp.async.bulk.wait_group 0;");
  PTX("st.release.gpu.u32 [%0], 1;", "l"(data + flag));
}

__global__ void load(int* data, Missing missing) {
  __shared__ alignas(16) int stage[threads];
  __shared__ std::uint64_t full;
  if (threadIdx.x == 0) INIT(full, 1);  // full initialised
  PTX("fence.proxy.async;");
  if (missing != Missing::barrier_after_init) __syncthreads();
  int sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < 3; ++turn) {
    if (threadIdx.x == 127) LOAD(stage, data, full);                                          // stage loaded
    if (missing != Missing::wait) WAIT(full, missing == Missing::new_parity ? 0 : turn % 2);  // full awaited
    sum += stage[threadIdx.x];                                                                // stage read
    if (missing != Missing::fence_after_reads) PTX("fence.proxy.async;");
    if (missing != Missing::barrier) __syncthreads();
    if (missing == Missing::barrier && turn == 1) break;
  }
  data[threads * (1 + blockIdx.x) + threadIdx.x] = sum;
}

// Warp 0 consumes what the last thread loads.
__global__ void ring(int* data, Missing missing) {
  __shared__ alignas(16) int stage[threads];
  __shared__ std::uint64_t full, empty;
  if (threadIdx.x == 0) INIT(full, 1);
  if (threadIdx.x == 0) INIT(empty, 32);
  PTX("fence.proxy.async;");
  __syncthreads();
  for (int turn = 0; turn < 3 && threadIdx.x == threads - 1; ++turn) {
    WAIT(empty, (turn + 1) % 2);
    LOAD(stage, data, full);  // ring filled
  }
  for (int turn = 0; turn < 3 && threadIdx.x < 32; ++turn) {
    WAIT(full, missing == Missing::new_parity ? 0 : turn % 2);  // ring awaited
    data[threads * (1 + blockIdx.x) + threadIdx.x] = stage[threadIdx.x];
    PTX("fence.proxy.async; mbarrier.arrive.shared.b64 _, [%0];", "r"(shared_address(&empty)));
  }
}

__global__ void library_copy(int* data, Missing /*missing*/) {
  __shared__ alignas(16) int stage[threads];
  __shared__ std::uint64_t storage;
  auto& full = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(storage);
  if (threadIdx.x == 0) init(&full, threads);
  stage[threadIdx.x] = 0;  // cleared for the library
  __syncthreads();
  if (threadIdx.x == 0) cuda::memcpy_async(stage, data, cuda::aligned_size_t<16>(64), full);  // copied by the library
  full.arrive_and_wait();
  data[threads * (1 + blockIdx.x) + threadIdx.x] = stage[threadIdx.x];
}

// One lane arrives for each warp that has written.
__global__ void elected(int* data, Missing missing) {
  __shared__ int tile[threads];
  __shared__ std::uint64_t full;
  if (threadIdx.x == 0) INIT(full, threads / 32);
  __syncthreads();
  tile[threadIdx.x] = static_cast<int>(threadIdx.x);  // written by all lanes
  if (missing != Missing::warp_sync) __syncwarp();
  if (threadIdx.x % 32 == 0) PTX("mbarrier.arrive.shared.b64 _, [%0];", "r"(shared_address(&full)));
  WAIT(full, 0);
  data[blockIdx.x * threads + threadIdx.x] = tile[(threadIdx.x + 32) % threads];  // read after the phase
}

__global__ void multiply(int* data, Missing missing) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(128) int a[512], b[64];
  for (unsigned index = threadIdx.x; index < 512; index += threads) a[index] = 0;
  if (threadIdx.x < 64) b[threadIdx.x] = 0;  // factor written
  if (missing != Missing::proxy_fence) PTX("fence.proxy.async;");
  if (missing != Missing::barrier) __syncthreads();
  const auto describe = [](const int* matrix) { return shared_address(matrix) >> 4 | 8ULL << 16 | 16ULL << 32; };
  float4 sums{};
#define SUMS "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
  PTX("wgmma.fence.sync.aligned;");
  const std::uint64_t first = describe(a), second = describe(b);
#define PRODUCT "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;"
  asm volatile(PRODUCT : SUMS : "l"(first), "l"(second));  // product started
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
  data[blockIdx.x * threads + threadIdx.x] = static_cast<int>(sums.x + sums.y + sums.z + sums.w);
#endif
}

__global__ void read_sums(int* data, Missing missing) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(128) int factors[512];
  for (unsigned index = threadIdx.x; index < 512; index += threads) factors[index] = 0;
  PTX("fence.proxy.async;");
  __syncthreads();
  const std::uint64_t matrix = shared_address(factors) >> 4 | 8ULL << 16 | 16ULL << 32;
  float4 sums{};
  PTX("wgmma.fence.sync.aligned;");
  asm volatile(PRODUCT : SUMS : "l"(matrix), "l"(matrix));  // product left pending
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" : SUMS::"memory");  // short wait
  if (missing != Missing::wait) asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
  data[blockIdx.x * threads + threadIdx.x] = static_cast<int>(sums.x + sums.y + sums.z + sums.w);  // sums read
  PTX("wgmma.wait_group.sync.aligned 0;");
#endif
}

__global__ void reload_factor(int* data, Missing missing) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(128) int factors[threads];
  factors[threadIdx.x] = 0;
  PTX("fence.proxy.async;");
  __syncthreads();
  const std::uint64_t matrix = shared_address(factors) >> 4 | 8ULL << 16 | 16ULL << 32;
  float4 sums{};
#define PRODUCT_OF_REGISTERS \
  "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, {%4,%4,%4,%4}, %5, 1, 1, 1, 0;"
#pragma unroll 1
  for (int turn = 0; turn < 2; ++turn) {
    const int a = factors[threadIdx.x ^ turn];  // factor loaded
    PTX("wgmma.fence.sync.aligned;");
    asm volatile(PRODUCT_OF_REGISTERS : SUMS : "r"(a), "l"(matrix));  // factor in use
    PTX("wgmma.commit_group.sync.aligned;");
    if (missing != Missing::wait) PTX("wgmma.wait_group.sync.aligned 0;");
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
  data[blockIdx.x * threads + threadIdx.x] = static_cast<int>(sums.x + sums.y + sums.z + sums.w);
#endif
}

__global__ void __cluster_dims__(2) neighbours(int* data, Missing missing) {
  __shared__ int tile[threads];
  const auto meet = [] { PTX("barrier.cluster.arrive; barrier.cluster.wait;"); };
  int* other = static_cast<int*>(__cluster_map_shared_rank(tile, blockIdx.x ^ 1));
  if (missing != Missing::first_sync) meet();
  other[threadIdx.x] = 1;  // neighbour written
  meet();
  data[blockIdx.x * threads + threadIdx.x] = other[threads - 1 - threadIdx.x];  // neighbour read
  if (missing != Missing::last_sync) meet();
}

__global__ void last_store(int* data, Missing missing) {
  __shared__ alignas(16) int tile[threads];
  tile[threadIdx.x] = 1;
  PTX("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x == 0) STORE(data + blockIdx.x * threads, tile);  // stored at the end
  if (missing != Missing::wait) PTX("cp.async.bulk.wait_group.read 0;");
}

__global__ void __cluster_dims__(2) remote_arrival(int* data, Missing missing) {
  __shared__ std::uint64_t full;
  if (threadIdx.x == 0) INIT(full, threads);
  PTX("barrier.cluster.arrive; barrier.cluster.wait;");
  if (blockIdx.x == 0) {
    const unsigned remote = shared_address(__cluster_map_shared_rank(&full, 1));
    data[threadIdx.x] = 1;          // sent to the neighbour
    if (missing == Missing::scope)  // NOLINT(bugprone-branch-clone): the PTX differs
      PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", "r"(remote));  // narrow arrival
    else
      PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", "r"(remote));
  } else {
    WAIT(full, 0);
    data[threads + threadIdx.x] = data[threadIdx.x];  // taken from the neighbour
  }
  PTX("barrier.cluster.arrive; barrier.cluster.wait;");
}

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)(int*, Missing)> kernels{{"store", store},
                                                               {"load", load},
                                                               {"ring", ring},
                                                               {"library_copy", library_copy},
                                                               {"elected", elected},
                                                               {"multiply", multiply},
                                                               {"read_sums", read_sums},
                                                               {"reload_factor", reload_factor},
                                                               {"neighbours", neighbours},
                                                               {"last_store", last_store},
                                                               {"remote_arrival", remote_arrival}};
#define NAMED(name) {#name, Missing::name}
  const std::map<std::string, Missing> steps{NAMED(none),       NAMED(proxy_fence),        NAMED(fence_after_reads),
                                             NAMED(barrier),    NAMED(barrier_after_init), NAMED(wait),
                                             NAMED(full_wait),  NAMED(warp_sync),          NAMED(new_parity),
                                             NAMED(first_sync), NAMED(last_sync),          NAMED(scope)};
  int* data = nullptr;
  cudaMalloc(&data, words * sizeof(int));
  cudaMemset(data, 0, words * sizeof(int));
  kernels.at(argv[1])<<<2, threads>>>(data, steps.at(argv[2]));
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  cudaFree(data);
}
