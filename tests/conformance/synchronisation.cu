// Barriers, mbarriers and clusters, and threads and blocks that wait for one another. None of it races.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/barrier>

#include "cases.cuh"

namespace cg = cooperative_groups;

__global__ void barrier_votes(Result* results) {
  if (threadIdx.x % 5 == 4) return;
  results[threadIdx.x] = __syncthreads_count(threadIdx.x % 3 == 0) * 16 + __syncthreads_and(threadIdx.x < 100) * 8 +
                         __syncthreads_and(threadIdx.x > 0) * 4 + __syncthreads_or(threadIdx.x == 70) * 2 +
                         __syncthreads_or(threadIdx.x == 4);
}

__global__ void barrier_after_warps_exit(Result* results) {
  __shared__ Result values[128];
  values[threadIdx.x] = scramble(threadIdx.x);
  if (threadIdx.x >= 40) return;
  __syncthreads();
  results[threadIdx.x] = values[39 - threadIdx.x];
}

__global__ void named_barriers(Result* results) {
  __shared__ Result slot[32];
  const unsigned lane = threadIdx.x % 32;
  for (int round = 0; round < 9; ++round) {
    if (threadIdx.x < 32) {
      if (round > 0) asm volatile("bar.sync 2, 96;" ::: "memory");
      slot[lane] = scramble(round * 32 + lane);
      asm volatile("bar.arrive 1, 96;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 96;" ::: "memory");
      results[threadIdx.x] = results[threadIdx.x] * 3 + slot[31 - lane];
      if (round < 8) asm volatile("bar.arrive 2, 96;" ::: "memory");
    }
  }
}

__global__ void warp_barrier_in_both_branches(Result* results) {
  __shared__ Result values[32];
  if (threadIdx.x % 2 == 0) {
    values[threadIdx.x] = scramble(threadIdx.x);
    __syncwarp();
    results[threadIdx.x] = values[threadIdx.x + 1];
  } else {
    values[threadIdx.x] = threadIdx.x;
    __syncwarp();
    atomicAdd(&results[threadIdx.x + 32], values[threadIdx.x - 1]);
  }
}

__global__ void lock_between_lanes(Result* results) {
  __shared__ int lock;
  __shared__ Result total;
  if (threadIdx.x == 0) total = lock = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  __threadfence_block();
  total += scramble(threadIdx.x);
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  results[blockIdx.x] = total;
}

__global__ void lanes_in_reverse(Result* results) {
  volatile Result* chain = results;
  const unsigned own = threadIdx.x;
  if (own + 1 < blockDim.x)
    while (chain[own + 1] == 0) continue;
  chain[own] = scramble(chain[own + 1]) | 1;
}

__global__ void blocks_in_reverse(Result* results) {
  volatile Result* chain = results;
  __shared__ Result received;
  if (threadIdx.x == 0) {
    while (blockIdx.x + 1 < gridDim.x && chain[blockIdx.x + 1] == 0) __nanosleep(20);
    received = chain[blockIdx.x + 1];
  }
  __syncthreads();
  if (threadIdx.x == 40) chain[blockIdx.x] = scramble(received) | 1;
}

// As in a stream-K GEMM: the whole block loops, and one thread polls.
__global__ void blocks_take_turns(Result* results) {
  volatile Result* turn = results;
  while (__syncthreads_or(threadIdx.x == 0 && *turn != gridDim.x - 1 - blockIdx.x)) continue;
  if (threadIdx.x != 0) return;
  turn[1] = scramble(turn[1] + blockIdx.x);
  __threadfence();
  *turn = *turn + 1;
}

__global__ void grid_barrier(Result* results) {
  const cg::grid_group grid = cg::this_grid();
  const unsigned own = grid.thread_rank();
  Result value = own;
  for (int round = 0; round < 3; ++round) {
    results[own] = scramble(value);
    grid.sync();
    value = results[(own * 7 + 500) % grid.size()];
    grid.sync();
  }
}

__global__ void large_tiles(Result* results) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  results[threadIdx.x] = cg::reduce(tile, scramble(threadIdx.x), cg::plus<Result>());
}

__global__ void mbarrier_pipeline(Result* results) {
  __shared__ Result storage;
  auto& barrier = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(storage);
  __shared__ Result staged[96];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  for (int round = 0; round < 4; ++round) results[1024 + round * 96 + threadIdx.x] = scramble(round * 96 + threadIdx.x);
  __syncthreads();
  for (int round = 0; round < 4; ++round) {
    cuda::memcpy_async(&staged[threadIdx.x], &results[1024 + round * 96 + threadIdx.x], cuda::aligned_size_t<8>(8),
                       barrier);
    barrier.arrive_and_wait();
    results[threadIdx.x] = results[threadIdx.x] * 5 + staged[95 - threadIdx.x];
    barrier.arrive_and_wait();
  }
}

__global__ void mbarrier_states(Result* results) {
  __shared__ Result barrier;
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));
  const auto note_phase = [&] {
    unsigned over = 0;
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 2, p; }"
                 : "=r"(over)
                 : "r"(address)
                 : "memory");
    *results++ = over;
  };
#define STEP(text)                              \
  asm volatile(text ::"r"(address) : "memory"); \
  note_phase()
  STEP("mbarrier.init.shared.b64 [%0], 5;");
  unsigned pending = 0;
  asm volatile(
      "{ .reg .b64 state; mbarrier.arrive.noComplete.shared.b64 state, [%1], 2; mbarrier.pending_count.b64 %0, state; }"
      : "=r"(pending)
      : "r"(address)
      : "memory");
  *results++ = pending;
  STEP("mbarrier.arrive_drop.shared.b64 _, [%0], 2;");
  STEP("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 48;");
  STEP("mbarrier.complete_tx.shared.b64 [%0], 32;");
  STEP("mbarrier.complete_tx.shared.b64 [%0], 16;");
  STEP("mbarrier.arrive.shared.b64 _, [%0], 2;");
  STEP("mbarrier.arrive.shared.b64 _, [%0];");
}

__global__ void __cluster_dims__(2, 2, 1) distributed_shared_memory(Result* results) {
  __shared__ Result values[64];
  __shared__ unsigned total;
  cg::cluster_group cluster = cg::this_cluster();
  const unsigned block = blockIdx.y * gridDim.x + blockIdx.x, rank = cluster.block_rank();
  values[threadIdx.x] = scramble(block * 64 + threadIdx.x);
  if (threadIdx.x == 0) total = 0;
  cluster.sync();
  const Result* theirs = cluster.map_shared_rank(values, static_cast<int>((rank + threadIdx.x) % 4));
  atomicAdd(cluster.map_shared_rank(&total, static_cast<int>(3 - rank)), block + threadIdx.x);
  Result value = theirs[63 - threadIdx.x] + cluster.query_shared_rank(theirs) + cg::this_grid().cluster_rank() * 8;
  cluster.sync();
  results[block * 64 + threadIdx.x] = value + total;
}

int main() {
  CASE(barrier_votes, 1, 100);
  CASE(barrier_after_warps_exit, 1, 128);
  CASE(named_barriers, 1, 96);
  CASE(warp_barrier_in_both_branches, 1, 32);
  CASE(lock_between_lanes, 3, 100);
  CASE(lanes_in_reverse, 1, 80);
  CASE(blocks_in_reverse, 200, 64);
  CASE(blocks_take_turns, 50, 64);
  report("grid_barrier", [](Result* results) {
    void* arguments[] = {static_cast<void*>(&results)};
    cudaLaunchCooperativeKernel(grid_barrier, 30, 64, arguments);
  });
  CASE(large_tiles, 1, 256);
  CASE(mbarrier_pipeline, 1, 96);
  CASE(mbarrier_states, 1, 1);
  CASE(distributed_shared_memory, dim3(4, 4), 64);
}
