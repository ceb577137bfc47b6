// A product on Hopper's asynchronous units, with the mistake that its argument names. A producer warp feeds two stages
// by TMA, and a warpgroup multiplies them by themselves.
#include <cuda_fp16.h>

#include <map>

#include "../../conformance/boxes.cuh"

using namespace conformance;

enum class Mistake : std::uint8_t {
  none,
  full_not_waited_for,
  released_before_wait,
  result_reused_in_flight,
  descriptor_past_the_end,
  misaligned_stage,
  misaligned_corner,
  wrong_rank,
  multicast_without_cluster,
  odd_bulk_size,
  warp_left_behind,
  tensor_past_its_memory,
  not_a_map,
};

constexpr int rows = 64, depth = 64, turns = 6;
constexpr Word stage_bytes = rows * depth * sizeof(half), result_bytes = 128 * sizeof(float4);

__device__ void wait(Word mbarrier, int phase) {
  asm volatile(
      "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(mbarrier),
      "r"(phase % 2)
      : "memory");
}

#define LOAD(dimensions) "cp.async.bulk.tensor." dimensions ".shared::cluster.global.mbarrier::complete_tx::bytes"

__device__ void produce(Mistake mistake, const CUtensorMap* map, Word stage, Word full, int turn) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full), "r"(stage_bytes));
  const int column = turn * depth + (mistake == Mistake::misaligned_corner ? 3 : 0);
  if (mistake == Mistake::misaligned_stage) stage -= turn * 64;
  if (mistake == Mistake::wrong_rank)
    asm volatile(LOAD("1d") " [%0], [%1, {0}], [%2];" ::"r"(stage), "l"(map), "r"(full));
  if (mistake == Mistake::multicast_without_cluster)
    asm volatile(LOAD("2d") ".multicast::cluster [%0], [%1, {0, 0}], [%2], 3;" ::"r"(stage), "l"(map), "r"(full));
  asm volatile(LOAD("2d") " [%0], [%1, {%3, 0}], [%2];" ::"r"(stage), "l"(map), "r"(full), "r"(column));
}

__device__ void release(Word empty) {
  if (threadIdx.x == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty) : "memory");
}

__global__ void multiply(const __grid_constant__ CUtensorMap map, Mistake mistake, float* product) {
  __shared__ alignas(1024) half stages[2][rows][depth];
  __shared__ alignas(16) float4 result[128];
  __shared__ std::uint64_t full[2], empty[2];
  if (threadIdx.x < 2)
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;" ::"r"(
                     shared_address(&full[threadIdx.x])),
                 "r"(shared_address(&empty[threadIdx.x])));
  __syncthreads();

  for (int turn = 0; threadIdx.x == 128 && turn < turns; ++turn) {
    wait(shared_address(&empty[turn % 2]), turn / 2 + 1);
    produce(mistake, &map, shared_address(stages[turn % 2]), shared_address(&full[turn % 2]), turn);
  }
  if (threadIdx.x >= (mistake == Mistake::warp_left_behind ? 96 : 128)) return;

  float4 sums{};
  for (int turn = 0; turn < turns; ++turn) {
    if (mistake != Mistake::full_not_waited_for || turn > 0) wait(shared_address(&full[turn % 2]), turn / 2);
    const std::uint64_t stride = mistake == Mistake::descriptor_past_the_end ? 4096 : 1024;
    const std::uint64_t descriptor = shared_address(stages[turn % 2]) / 16 | stride / 16 << 32 | 1ULL << 62;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int step = 0; step < depth / 16; ++step)
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
                   : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
                   : "l"(descriptor + 2ULL * step));
    asm volatile("wgmma.commit_group.sync.aligned;");
    if (mistake == Mistake::released_before_wait) release(shared_address(&empty[turn % 2]));
    asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)::"memory");
    if (mistake != Mistake::released_before_wait) release(shared_address(&empty[turn % 2]));
  }

  result[threadIdx.x] = sums;
  asm volatile("fence.proxy.async; bar.sync 1, 128;" ::: "memory");
  if (threadIdx.x != 0) return;
  const Word bytes = mistake == Mistake::odd_bulk_size ? result_bytes - 8 : result_bytes;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(product),
               "r"(shared_address(result)), "r"(bytes)
               : "memory");
  if (mistake == Mistake::result_reused_in_flight) result[5] = {};
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

int main(int /*argc*/, char** argv) {
#define NAMED(name) {#name, Mistake::name}
  const std::map<std::string, Mistake> mistakes{NAMED(none),
                                                NAMED(full_not_waited_for),
                                                NAMED(released_before_wait),
                                                NAMED(result_reused_in_flight),
                                                NAMED(descriptor_past_the_end),
                                                NAMED(misaligned_stage),
                                                NAMED(misaligned_corner),
                                                NAMED(wrong_rank),
                                                NAMED(multicast_without_cluster),
                                                NAMED(odd_bulk_size),
                                                NAMED(warp_left_behind),
                                                NAMED(tensor_past_its_memory),
                                                NAMED(not_a_map)};
  const Mistake mistake = mistakes.at(argv[1]);

  constexpr int columns = turns * depth - 8;  // the last box is partly filled with zeros
  constexpr Word two_ones = 0x3c00'3c00;
  const DeviceWords ones(
      Words((mistake == Mistake::tensor_past_its_memory ? rows - 1 : rows) * (columns / 2 + 8), two_ones));
  const DeviceWords product(Words(result_bytes / sizeof(Word)));
  const Tensor tensor{CU_TENSOR_MAP_DATA_TYPE_FLOAT16, {columns, rows}, {depth, rows}, CU_TENSOR_MAP_SWIZZLE_128B};
  multiply<<<1, 160>>>(mistake == Mistake::not_a_map ? CUtensorMap{} : tensor.encode(ones.data()), mistake,
                       reinterpret_cast<float*>(product.data()));
  constexpr Word columns_as_float = 0x43bc'0000;
  const Words sums = product.read();
  std::puts(sums == Words(sums.size(), columns_as_float) ? "right" : "wrong");
}
