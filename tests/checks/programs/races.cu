// Kernels with one race each and their correct twins, and idioms that must pass. usage: races NAME...
// The tests find a line by the comment at its end.
#include <cstdio>
#include <map>
#include <string>

constexpr int threads = 64;

// The words of `data` are zero. Its second half is for flags and counters.
constexpr int words = 2048, flags = words / 2;

__global__ void all_add_to_one_word(int* data) {
  if (threadIdx.x == 0) data[0] += 1;  // plain sum
}

__global__ void shift_in_place(int* data) {
  const unsigned index = blockIdx.x * threads + threadIdx.x;
  const int next = data[index + threads];  // neighbour read
  data[index] = next + 1;                  // own written
}

template <bool Ordered>
__global__ void reverse_in_global(int* data) {
  data[threadIdx.x] = static_cast<int>(threadIdx.x);  // global written
  if (Ordered) __syncthreads();
  data[flags + threadIdx.x] = data[threads - 1 - threadIdx.x];  // global read
}

enum class Fencing : std::uint8_t { none, block, writer, both };

template <Fencing How>
__global__ void pass_by_flag(int* data) {
  volatile int* flag = data + flags;
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    data[0] = 42;                                      // message written
    if (How == Fencing::block) __threadfence_block();  // narrow fence
    if (How >= Fencing::writer) __threadfence();
    *flag = 1;  // flag set
  } else {
    while (*flag == 0) continue;
    if (How == Fencing::both) __threadfence();
    data[blockIdx.x] = data[0];  // message read
  }
}

template <bool Relaxed>
__global__ void weak_reader(int* data) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    data[0] = 42;  // released
    __threadfence();
    atomicExch(&data[flags], 1);
    return;
  }
  if (Relaxed) {
    for (int set = 0; set == 0;)
      asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(set) : "l"(data + flags) : "memory");  // relaxed poll
  } else {
    while (atomicAdd(&data[flags], 0) == 0) continue;
    __threadfence_block();  // reader's narrow fence
  }
  data[blockIdx.x] = data[0];  // not acquired
}

// Each thread fences its own store, so the barrier must come before the ticket.
template <bool Gathered>
__global__ void last_block_sums(int* data) {
  __shared__ bool is_last;
  data[blockIdx.x * threads + threadIdx.x] = 1;  // part written
  __threadfence();
  if (Gathered) __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(&data[flags], 1) == static_cast<int>(gridDim.x) - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  int sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) sum += data[block * threads + threadIdx.x];  // parts read
  data[flags + 1 + threadIdx.x] = sum;
  if (threadIdx.x == 0) data[flags] = 0;
}

template <bool Fenced>
__global__ void last_block_collects(int* data) {
  if (threadIdx.x != 0) return;
  atomicAdd(&data[0], 1);  // total added to
  if (Fenced) __threadfence();
  const int ticket = atomicAdd(&data[flags], 1);  // ticket taken
  if (ticket != static_cast<int>(gridDim.x) - 1) return;
  data[1] = *static_cast<volatile int*>(data);  // total read
}

__global__ void progress_sampled(int* data) {
  atomicAdd(&data[0], 1);
  data[1 + blockIdx.x * threads + threadIdx.x] = *static_cast<volatile int*>(data);
}

__global__ void atomics_of_a_block(int* data) { atomicAdd_block(&data[0], 1); }  // narrow atomic

__global__ void guard_before_atomic(int* data) {
  const int own = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  if (data[0] < own)           // guard read
    atomicMax(&data[0], own);  // guarded atomic
}

__global__ void atomic_is_no_barrier(int* data) {
  __shared__ int values[threads], count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  values[threadIdx.x] = static_cast<int>(threadIdx.x);  // written before atomic
  atomicAdd(&count, 1);
  if (threadIdx.x >= 32) data[blockIdx.x * threads + threadIdx.x] = values[threadIdx.x - 32];  // read after atomic
}

__global__ void volatile_is_no_barrier(int* data) {
  __shared__ volatile int sums[threads];
  sums[threadIdx.x] = 1;
  __syncthreads();
  for (unsigned half = threads / 2; half > 0; half /= 2)
    if (threadIdx.x < half) sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + half];  // volatile sum
  if (threadIdx.x == 0) data[blockIdx.x] = sums[0];
}

template <bool Ordered>
__global__ void shuffle_is_no_barrier(int* data) {
  __shared__ int values[threads];
  values[threadIdx.x] = static_cast<int>(threadIdx.x);  // written before shuffle
  const unsigned other = __shfl_xor_sync(~0U, threadIdx.x, 1);
  if (Ordered) __syncwarp();
  data[blockIdx.x * threads + threadIdx.x] = values[other];  // read after shuffle
}

// All the lanes of a warp store one value, which is fine, but each warp has a word of its own.
template <bool Ordered>
__global__ void sum_of_warps(int* data) {
  __shared__ int sums[threads / 32];
  sums[threadIdx.x / 32] = __reduce_add_sync(~0U, static_cast<int>(threadIdx.x));  // warp's sum written
  if (Ordered) __syncthreads();
  data[blockIdx.x * threads + threadIdx.x] = sums[(threadIdx.x / 32 + 1) % 2];  // other sum read
}

template <bool Ordered>
__global__ void read_only_path(int* data) {
  const unsigned index = blockIdx.x * threads + threadIdx.x;
  if (Ordered) data[index] = 7;  // written under the promise
  __syncthreads();
  const int value = __ldg(&data[index ^ 1]);  // read-only load
  __syncthreads();
  data[Ordered ? flags + index : index] = value;  // written after the promise
}

__global__ void prefetch_dropped(int* data) {
  __shared__ int ring[2][threads];
  ring[0][threadIdx.x] = ring[1][threadIdx.x] = 1;
  __syncthreads();
  const auto load = [](const int* from) {
    int value = 0;
    const auto address = __cvta_generic_to_shared(from);
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");  // loaded ahead
    return value;
  };
  const int steps = data[flags] + 4;
  int sum = 0, next = load(&ring[0][0]);
#pragma unroll 1
  for (int step = 1; step <= steps; ++step) {
    const int now = next;
    __syncthreads();
    next = load(&ring[step % 2][0]);
    sum += now;
  }
  ring[steps % 2][threadIdx.x] = sum;  // stage reused
  __syncthreads();
  data[blockIdx.x * threads + threadIdx.x] = ring[steps % 2][threads - 1 - threadIdx.x];
}

// As Triton compiles an update of a scalar: every thread loads it, and a guard picks those that store.
template <bool AllUseIt>
__global__ void guarded_update(int* data) {
  const auto store_if = [](bool wanted, int* to, int value) {
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p st.u32 [%1], %2; }" ::"r"(+wanted), "l"(to), "r"(value));
  };
  int value = 0;
  asm volatile("ld.u32 %0, [%1];" : "=r"(value) : "l"(data));
  if (AllUseIt) store_if(threadIdx.x >= 32, data + 1 + threadIdx.x, value);
  store_if(threadIdx.x == 0, data, value + 1);
}

__global__ void read_before_its_write(int* data) {
  __shared__ int values[threads];
  values[threadIdx.x] = 1;
  data[threadIdx.x] = values[threads - 1 - threadIdx.x];
}

__global__ void seeded_swap(int* data) {
  int seen = data[0];  // first guess
  for (int guess = ~seen; guess != seen;) {
    guess = seen;
    seen = atomicCAS(&data[0], guess, guess * 3 + 1);  // swap
  }
}

__global__ void lock(int* data) {
  for (bool done = false; !done;)
    if (atomicCAS(&data[flags], 0, 1) == 0) {
      __threadfence();
      data[0] += 1;
      __threadfence();
      atomicExch(&data[flags], 0);
      done = true;
    }
}

__global__ void same_value(int* data) {
  __shared__ int found;
  found = 1;
  data[0] = found;
  data[1 + blockIdx.x * threads + threadIdx.x] = data[0];
}

// The first step is fused into a multiply-add, so the lanes' sums differ in their rounding.
__global__ void sums_differ_by_rounding(int* data) {
  __shared__ float sums[threads / 32];
  const float x = 1 / (3.0F + static_cast<float>(threadIdx.x + data[flags])), y = 0.7F + x;
  float sum = fmaf(x, y, __shfl_xor_sync(~0U, x * y, 16));
  for (int distance = 8; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum * 1.0000001F, distance);
  sums[threadIdx.x / 32] = sum;
  __syncthreads();
  data[blockIdx.x * threads + threadIdx.x] = static_cast<int>(sums[threadIdx.x % 2]);
}

// Rounding does not explain why the sums of two warps differ.
__global__ void close_sums_of_warps(int* data) {
  __shared__ float total;
  float sum = 1000 + static_cast<float>(threadIdx.x + data[flags]) / 64;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  total = sum;  // close sums
  __syncthreads();
  data[blockIdx.x * threads + threadIdx.x] = static_cast<int>(total);
}

#ifdef UNRESTRICTED
#define RESTRICT
#else
#define RESTRICT __restrict__
#endif

__device__ int swap_through(int* RESTRICT slots, unsigned partner) {  // restricted
  slots[threadIdx.x] += 1;                                            // written through it
  __syncthreads();
  return slots[partner];  // read through it
}

template <bool Exchanges>
__global__ void restricted(int* data) {
  __shared__ int slots[threads];
  slots[threads - 1 - threadIdx.x] = 1;
  __syncthreads();
  data[blockIdx.x * threads + threadIdx.x] = swap_through(slots, threadIdx.x + data[flags] ^ (Exchanges ? 1 : 0));
}

// Each block waits for the sum of those before it, which is its flag too.
__global__ void look_back(int* data) {
  volatile int* sums = data + flags;
  if (threadIdx.x != 0) return;
  int before = 0;
  while (blockIdx.x > 0 && (before = sums[blockIdx.x - 1]) == 0) continue;
  sums[blockIdx.x] = before + 1;
}

__global__ void grid_barrier(int* data) {
  const unsigned index = blockIdx.x * threads + threadIdx.x;
  const auto meet = [&](int count) {
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(&data[flags], 1);
      while (atomicAdd(&data[flags], 0) < count * static_cast<int>(gridDim.x)) continue;
      __threadfence();
    }
    __syncthreads();
  };
  for (int round = 0; round < 3; ++round) {
    const int value = data[0] + data[(index + threads) % (gridDim.x * threads)];
    meet(2 * round + 1);
    data[index] = value + 1;
    meet(2 * round + 2);
  }
}

// Lanes 0, 1 and 31 meet, and the others that read are left out.
template <bool Scattered>
__global__ void lanes_left_out(int* data) {
  __shared__ int words[4];
  if (threadIdx.x < 4) words[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  data[threadIdx.x] = words[Scattered ? threadIdx.x / 2 % 4 : 0];  // read by many lanes
  if (threadIdx.x < 2 || threadIdx.x == 31) __syncwarp(0x80000003);
  if (threadIdx.x == 0) words[0] = 2;  // written after some
}

__device__ __noinline__ void put_own(int* tile, int value) { tile[threadIdx.x] = value; }     // put by a helper
__device__ __noinline__ int get_other(int* tile) { return tile[threads - 1 - threadIdx.x]; }  // got by a helper

__global__ void helpers_called_twice(int* data) {
  __shared__ int tile[threads];
  put_own(tile, 1);
  __syncthreads();
  const int first = get_other(tile);
  put_own(tile, 2);
  __syncthreads();
  data[threadIdx.x] = first + get_other(tile);
}

__global__ void one_barrier_a_turn(int* data) {
  __shared__ int tile[threads];
  int sum = 0;
  for (int turn = 0; turn < 4; ++turn) {
    tile[threadIdx.x] = turn;  // turn written
    __syncthreads();
    sum += tile[threads - 1 - threadIdx.x];  // turn read
  }
  data[threadIdx.x] = sum;
}

template <bool Own>
__global__ void pairs_of_warps(int* data) {
  __shared__ int tile[128];
  tile[threadIdx.x] = 1;
  asm volatile("bar.sync %0, 64;" ::"r"(Own ? 1 + threadIdx.x / 64 : 1) : "memory");  // barrier of a pair
  data[threadIdx.x] = tile[threadIdx.x ^ 32];
}

// A barrier on one counter, of which a second follows the two accesses.
template <bool Between>
__global__ void rounds_of_a_counter(int* data) {
  int* const counter = data + words - 1;
  int goal = 0;
  const auto meet = [&] {
    __syncthreads();
    goal += gridDim.x;
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(counter, 1);
      while (*static_cast<volatile int*>(counter) < goal) continue;
      __threadfence();
    }
    __syncthreads();
  };
  const unsigned own = blockIdx.x * threads + threadIdx.x, all = gridDim.x * threads;
  meet();
  if (blockIdx.x == gridDim.x - 1) data[own] = 1;  // written in a round
  if (Between) meet();
  if (blockIdx.x == 0) data[all + own] = data[all - 1 - own];  // read in that round
  meet();
}

// Each block takes its turn several times, by one counter.
__global__ void turns_by_a_counter(int* data) {
  for (unsigned turn = blockIdx.x; turn < 3 * gridDim.x && threadIdx.x == 0; turn += gridDim.x) {
    while (*static_cast<volatile int*>(data) != turn) continue;
    __threadfence();
    data[1] += turn;
    __threadfence();
    atomicAdd(data, 1);
  }
}

// Each block looks for its number, which is zero until the block before has handed it on.
__global__ void numbers_handed_on(int* data) {
  volatile int* numbers = data;
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) numbers[0] = 1;
  for (int look = 0; look < 50; ++look)
    if (const int number = numbers[blockIdx.x]; number > 0) numbers[blockIdx.x + 1] = number + 1;
}

__global__ void count_read_early(int* data) {
  if (threadIdx.x == 0) data[1 + atomicAdd(data, 1)] = 1;                 // slot taken
  if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1) data[32] = *data;  // count read
}

__global__ void one_lane_acquires(int* data) {
  if (threadIdx.x >= 32) return;
  if (blockIdx.x == 0) {
    data[32 + threadIdx.x] = 1;  // written for a warp
    __syncwarp();
    if (threadIdx.x == 0) __threadfence(), atomicExch(data, 1);
    return;
  }
  if (threadIdx.x == 0) {
    while (atomicAdd(data, 0) == 0) continue;
    __threadfence();
  }
  const int value = data[32 + threadIdx.x];  // read by lanes that did not wait
  data[64 + threadIdx.x] = __shfl_xor_sync(~0U, value, 1);
}

struct Case {
  void (*kernel)(int*);
  int blocks = 4;
  int block_threads = threads;
};

int main(int argc, char** argv) {
  const std::map<std::string, Case> cases{
      {"all_add_to_one_word", Case{all_add_to_one_word}},
      {"shift_in_place", Case{shift_in_place}},
      {"no_barrier_in_global", Case{reverse_in_global<false>, 1}},
      {"barrier_in_global", Case{reverse_in_global<true>, 1}},
      {"flag_without_fence", Case{pass_by_flag<Fencing::none>}},
      {"flag_with_block_fence", Case{pass_by_flag<Fencing::block>}},
      {"flag_with_writers_fence", Case{pass_by_flag<Fencing::writer>}},
      {"flag_with_both_fences", Case{pass_by_flag<Fencing::both>}},
      {"relaxed_reader", Case{weak_reader<true>}},
      {"reader_with_block_fence", Case{weak_reader<false>}},
      {"close_sums_of_warps", Case{close_sums_of_warps}},
      {"exchange_through_restrict", Case{restricted<true>}},
      {"own_through_restrict", Case{restricted<false>}},
      {"guarded_update", Case{guarded_update<false>, 1}},
      {"guarded_update_used_by_all", Case{guarded_update<true>, 1}},
      {"read_before_its_write", Case{read_before_its_write, 1}},
      {"ticket_before_the_others", Case{last_block_sums<false>}},
      {"ticket", Case{last_block_sums<true>, 16}},
      {"total_without_fence", Case{last_block_collects<false>}},
      {"total_with_fence", Case{last_block_collects<true>}},
      {"progress_sampled", Case{progress_sampled}},
      {"atomics_of_a_block", Case{atomics_of_a_block}},
      {"atomics_of_the_only_block", Case{atomics_of_a_block, 1}},
      {"guard_before_atomic", Case{guard_before_atomic}},
      {"atomic_is_no_barrier", Case{atomic_is_no_barrier}},
      {"volatile_is_no_barrier", Case{volatile_is_no_barrier}},
      {"shuffle_is_no_barrier", Case{shuffle_is_no_barrier<false>}},
      {"shuffle_and_syncwarp", Case{shuffle_is_no_barrier<true>}},
      {"sums_of_warps_unordered", Case{sum_of_warps<false>}},
      {"sums_of_warps", Case{sum_of_warps<true>}},
      {"written_then_read_only", Case{read_only_path<true>}},
      {"read_only_then_written", Case{read_only_path<false>}},
      {"prefetch_dropped", Case{prefetch_dropped}},
      {"seeded_swap", Case{seeded_swap}},
      {"middle_lanes", Case{lanes_left_out<false>, 1}},
      {"third_lane", Case{lanes_left_out<true>, 1}},
      {"helpers_called_twice", Case{helpers_called_twice, 1}},
      {"one_barrier_a_turn", Case{one_barrier_a_turn, 1}},
      {"one_barrier_for_pairs", Case{pairs_of_warps<false>, 1, 128}},
      {"barriers_of_pairs", Case{pairs_of_warps<true>, 1, 128}},
      {"grid_barrier_left_out", Case{rounds_of_a_counter<false>}},
      {"rounds_of_a_counter", Case{rounds_of_a_counter<true>}},
      {"turns_by_a_counter", Case{turns_by_a_counter}},
      {"numbers_handed_on", Case{numbers_handed_on}},
      {"count_read_early", Case{count_read_early}},
      {"one_lane_acquires", Case{one_lane_acquires, 2}},
      {"lock", Case{lock}},
      {"same_value", Case{same_value}},
      {"sums_differ_by_rounding", Case{sums_differ_by_rounding}},
      {"look_back", Case{look_back, 100}},
      {"grid_barrier", Case{grid_barrier, 12}},
  };
  int* data = nullptr;
  cudaMalloc(&data, words * sizeof(int));
  for (int index = 1; index < argc; ++index) {
    const Case& chosen = cases.at(argv[index]);
    cudaMemset(data, 0, words * sizeof(int));
    chosen.kernel<<<chosen.blocks, chosen.block_threads>>>(data);
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  }
  cudaFree(data);
}
