// Stray indices and misused synchronisation. A comment names the case whose finding is on its line; the other cases are
// correct.
#include <cstdint>

#include "cases.cuh"

#define T threadIdx.x

__global__ void store_at(float* data, int index) { data[index + T] = 1; }  // next_allocation
__global__ void nothing(Buffers /*b*/) {}

__global__ void next_shared_array(Buffers b) {
  __shared__ float first[64], second[64];
  first[T] = second[T] = T;
  __syncthreads();
  if (T == 0) b.zeros[0] = second - first;
  __syncthreads();
  b.out[T] = first[static_cast<int>(*static_cast<volatile float*>(b.zeros)) + T] + second[63 - T];  // next_shared_array
}

__global__ void next_local_array(Buffers b) {
  float first[8], second[8];
  for (int index = 0; index < 8; ++index) first[index] = second[index] = b.zeros[index];
  first[7 + b.one] = 5;  // next_local_array
  b.out[T] = first[T % 8] + second[T % 8];
}

constexpr int keys_per_warp = 32;

struct Table {
  int count;
  alignas(16) float keys[2 * keys_per_warp];
  float values[64];
};

template <int Shift>
__global__ void look_up(Buffers b) {
  __shared__ Table table;
  for (unsigned word = T; word < sizeof table / 4; word += 64) reinterpret_cast<int*>(&table)[word] = 0;
  __syncthreads();
  table.keys[T] = 1, table.values[T] = 2;
  __syncthreads();
  b.out[T] = table.keys[T + Shift * b.one];  // next_member
}

__global__ void all_in_next_member(Buffers b) {
  __shared__ Table table;
  table.values[T] = 2;
  __syncthreads();
  b.out[T] = table.keys[T + 64 * b.one];  // all_in_next_member
}

// The line's only access is through a pointer to the other member.
__global__ void member_by_pointer(Buffers b) {
  __shared__ Table table;
  const float* values = table.values;
  table.values[T] = 2;
  __syncthreads();
  table.keys[T] = 1;
  b.out[T] = table.keys[T] + values[63 - T];
}

__global__ void next_dynamic_member(Buffers b) {
  extern __shared__ float4 storage[];
  auto& table = *reinterpret_cast<Table*>(storage);
  table.keys[T + b.one] = 1;  // next_dynamic_member
}

__global__ void fill_tables(Table* tables, int shift) {
  tables[blockIdx.x].keys[T + shift] = 1;  // next_global_member
}

__global__ void next_local_member(Buffers b) {
  Table table;
  for (int index = 0; index < 64; ++index) table.values[index] = b.zeros[index];
  table.keys[63 + b.one] = 5;  // next_local_member
  b.out[T] = table.values[T];
}

template <int Shift>
void launch_fill_tables(Buffers& b) {
  fill_tables<<<3, 64>>>(reinterpret_cast<Table*>(b.out), Shift);
}

__global__ void either_member(Buffers b) {
  __shared__ Table table;
  if (T < 40U * b.one)
    table.keys[T] = 1;
  else
    table.values[T] = 1;
  __syncthreads();
  b.out[T] = T < 40U * b.one ? table.keys[T] : table.values[T];
}

__global__ void either_array(Buffers b) {
  __shared__ float first[64], second[64];
  float *from = first, *to = second;
  from[T] = T;
  for (int turn = 0; turn < 3 * b.one; ++turn) {
    __syncthreads();
    to[T] = from[63 - T];
    float* const written = to;
    to = from, from = written;
  }
  (T % 2 == 0 ? b.out : b.zeros)[T] = from[T];
}

__global__ void overflowed_index(Buffers b) {
  const unsigned row = T - b.one;
  b.out[T] = b.zeros[row * b.one];  // overflowed_index
}

__device__ float weights[60];
__global__ void beside_huge_array(Buffers b) { b.out[T] = weights[T]; }  // beside_huge_array

extern __shared__ float lows[];
extern __shared__ float highs[];

template <bool InTurn>
__global__ void two_names(Buffers b) {
  lows[T] = 1;
  __syncthreads();
  if (InTurn) b.out[T] = lows[63 - T];
  __syncthreads();
  highs[T] = 2;  // aliased
  __syncthreads();
  b.out[T] += highs[63 - T] + (InTurn ? 0 : lows[T ^ 1]);
}

__device__ __noinline__ int descend(int depth, volatile float* out) {
  if (depth == 0) return 0;
  const int below = descend(depth - 1, out);  // deep_recursion
  *out = below;
  return below + 1;
}

template <int Depth>
__global__ void recurse(Buffers b) {
  b.out[1] = descend(Depth * b.one, b.out);
}

__device__ __noinline__ int descend_with_array(int depth, const int* above) {
  int own[64];
  for (int index = 0; index < 64; ++index) own[index] = above[index] + depth;
  return depth == 0 ? own[0] : own[descend_with_array(depth - 1, own) & 63];  // wide_frames
}

__global__ void wide_frames(Buffers b) {
  b.out[0] = descend_with_array(8 * b.one, reinterpret_cast<const int*>(b.zeros));
}

__global__ void outside_own_mask(Buffers b) { b.out[T] = __shfl_sync(0xffff, T, 0); }  // outside_own_mask

__global__ void source_outside_mask(Buffers b) {
  if (T < 16) b.out[T] = T + __shfl_down_sync(0xffff, T, 8);  // source_outside_mask
}

__global__ void tiles(Buffers b) { b.out[T] = __shfl_down_sync(0xffffU << (T & 16), T, 8, 16); }

__global__ void split_barrier(Buffers b) {
  if (T % 2 == 0) {
    b.out[T] = 1;
    __syncthreads();  // split_barrier
    b.zeros[T] = b.out[T + 1];
  } else {
    atomicExch(&b.out[T], 2);
    __syncthreads();  // split_barrier
    atomicAdd(&b.zeros[T], b.out[T - 1]);
  }
}

__global__ void uneven_turns(Buffers b) {
  for (unsigned index = T; index < 100U * b.one; index += 64) {
    b.out[index] = 1;
    __syncthreads();  // uneven_turns
  }
}

__device__ void reverse(Buffers b, unsigned count) {
  if (T >= count) return;
  b.out[T] = T;
  __syncthreads();
  b.zeros[T] = b.out[count - 1 - T];
}

__global__ void early_exit(Buffers b) { reverse(b, 50 * b.one); }

__global__ void unset_mbarrier(Buffers b) {
  __shared__ std::uint64_t barrier;
  const unsigned address = __cvta_generic_to_shared(&barrier);
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%0], 1; }" ::"r"(address));  // unset_mbarrier
  b.out[T] = 1;
}

__global__ void extra_arrival(Buffers b) {
  __shared__ std::uint64_t barrier;
  const unsigned address = __cvta_generic_to_shared(&barrier);
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(address));
  asm volatile("mbarrier.arrive.shared.b64 _, [%0], %1;" ::"r"(address), "r"(2 * b.one));  // extra_arrival
}

// It sleeps the longer the longer it has waited, as cuda::barrier does.
__global__ void arrival_missing(Buffers b) {
  __shared__ std::uint64_t barrier;
  const unsigned address = __cvta_generic_to_shared(&barrier);
  asm volatile("mbarrier.init.shared.b64 [%0], 2; mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address));
  int passed = 0;
#define TEST_PHASE "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.s32 %0, 1, 0, p; }"
  for (const long long start = clock64(); passed == 0; __nanosleep((clock64() - start) / 4))  // arrival_missing
    asm volatile(TEST_PHASE : "=r"(passed) : "r"(address));                                   // arrival_missing
  b.out[0] = 1;
}

struct alignas(64) TensorMap {
  int words[32];
};

__global__ void map_on_stack(Buffers b) {
  __shared__ alignas(128) float tile[32];
  const TensorMap map{{b.one}};
  const unsigned source = __cvta_generic_to_shared(tile);
#define STORE_TILE "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];"
  asm volatile(STORE_TILE::"l"(&map), "r"(0), "r"(source) : "memory");  // map_on_stack
}

// The block starts with 168 registers a thread.
template <int Wanted>
__global__ void __launch_bounds__(384, 1) trade_registers(Buffers b) {
  if (T >= 256)
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  else
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Wanted));  // too_many_registers
  __syncthreads();
  b.out[T] = 1;
}

__device__ float swap_with_neighbour(float value) {
  __shared__ float values[64];
  values[T] = value;
  __syncthreads();  // barrier_in_helper
  return values[T ^ 1];
}

__global__ void barrier_in_helper(Buffers b) {
  if (T < 40U * b.one) b.out[T] = swap_with_neighbour(b.zeros[T]);
}

__global__ void after_block_returns(Buffers b) {
  const unsigned row = blockIdx.x / 2;
  if (row >= b.one) return;
  if (T < 40U * b.one) __syncthreads();  // after_block_returns
  b.out[T] = 1;
}

__global__ void after_threads_return(Buffers b) {
  if (T >= 60U * b.one) return;
  __syncthreads();
  if (T < 32U * b.one) __syncthreads();  // after_threads_return
  b.out[T] = 1;
}

__global__ void late_exits(Buffers b) {
  unsigned index = blockIdx.x;
  index += T;
  if (index >= 60U * b.one) return;
  for (int turn = 0; turn < 3 * b.one; ++turn) {
    __syncthreads();
    if (T >= 50U - turn) return;
    b.out[T] += 1;
  }
}

__global__ void unequal_counts(Buffers /*b*/) {
  asm volatile("bar.sync 1, %0;" ::"r"(T < 32 ? 64 : 96));  // unequal_counts
}

__global__ void counts_in_turn(Buffers /*b*/) {
  if (T < 64) asm volatile("bar.sync 1, 64;");
  __syncthreads();
  asm volatile("bar.sync 1, 96;");
}

int main(int /*argc*/, char** argv) {
  return run_case(
      argv[1], {{"next_allocation", nothing, 1, [](Buffers& b) { store_at<<<1, 32>>>(b.out, b.zeros - b.out); }},
                CASE(next_shared_array),
                CASE(next_local_array),
                {"next_member", look_up<1>},
                {"own_member", look_up<0>},
                CASE(all_in_next_member),
                CASE(member_by_pointer),
                CASE(next_dynamic_member),
                CASE(next_local_member),
                {"next_global_member", nothing, 1, launch_fill_tables<1>},
                {"own_global_member", nothing, 1, launch_fill_tables<0>},
                CASE(either_member),
                CASE(either_array),
                CASE(overflowed_index),
                CASE(beside_huge_array, 64, [](Buffers& b) { cudaMalloc(&b.out, 9ULL << 30); }),
                {"aliased", two_names<false>},
                {"overlaid", two_names<true>},
                {"deep_recursion", recurse<1000>, 1},
                {"shallow_recursion", recurse<20>, 1},
                {"raised_limit", recurse<1000>, 1, [](Buffers&) { cudaDeviceSetLimit(cudaLimitStackSize, 1 << 16); }},
                CASE(wide_frames, 1),
                CASE(outside_own_mask, 32),
                CASE(source_outside_mask, 32),
                CASE(tiles, 32),
                CASE(split_barrier),
                CASE(uneven_turns),
                CASE(barrier_in_helper),
                CASE(arrival_missing, 1),
                CASE(map_on_stack, 1),
                CASE(early_exit),
                CASE(after_block_returns),
                CASE(after_threads_return),
                CASE(late_exits),
                CASE(unequal_counts, 96),
                CASE(counts_in_turn, 96),
                CASE(unset_mbarrier, 1),
                CASE(extra_arrival, 1),
                {"too_many_registers", trade_registers<240>, 384},
                {"enough_registers", trade_registers<232>, 384}});
}
