// Values that nobody wrote. A comment names the case whose finding is on its line; the other cases are correct.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdint>

#include "cases.cuh"

#define T threadIdx.x

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// The first half of the array is written.
__device__ float* half_written() {
  __shared__ float tile[64];
  if (T < 32) tile[T] = T;
  __syncthreads();
  return tile;
}

__global__ void shared_stored(Buffers b) {
  const float value = half_written()[63 - T];  // shared_stored
  b.out[T] = value;                            // shared_stored is used
}

__global__ void times_zero(Buffers b) { b.out[T] = half_written()[63 - T] * b.zeros[T]; }  // times_zero

__global__ void integer_times_zero(Buffers b) {
  b.out[T] = __float_as_int(half_written()[63 - T]) * (b.one - 1);  // integer_times_zero
}

__global__ void branch(Buffers b) {
  if (__float_as_int(half_written()[63 - T]) == 12345) b.out[T] = 1;  // branch
}

__global__ void address(Buffers b) {
  b.out[T] = b.zeros[__float_as_uint(half_written()[63 - T]) % elements];  // address
}

__global__ void printed(Buffers /*b*/) { printf("%g", half_written()[63 - T]); }  // printed

__device__ __noinline__ float twice(float value) { return 2 * value; }
__global__ void through_call(Buffers b) { b.out[T] = twice(half_written()[63 - T]); }  // through_call

__global__ void selected_out(Buffers b) {
  const float value = 2 * *static_cast<volatile float*>(&half_written()[63 - T]);
  b.out[T] = twice(T >= 32U * b.one ? value : 0);
}

__global__ void histogram(Buffers b) {
  __shared__ int bins[8];
  atomicAdd(&bins[T % 8], 1);  // histogram
  __syncthreads();
  b.out[T] = bins[T % 8];
}

struct alignas(8) Padded {
  char tag;
  int value;
};

__global__ void padding_copied(Buffers b) {
  __shared__ Padded items[64];
  items[T].tag = 1, items[T].value = T;
  __syncthreads();
  reinterpret_cast<std::uint64_t*>(b.out)[T] = reinterpret_cast<std::uint64_t*>(items)[63 - T];
}

__global__ void half_of_pair(Buffers b) {
  __shared__ half2 pairs[64];
  pairs[T].x = T;
  __syncthreads();
  b.out[T] = __low2float(__hmul2(pairs[63 - T], pairs[T ^ 1]));
}

__global__ void bit_field(Buffers b) {
  __shared__ unsigned flags[64];
  flags[T] |= 4;
  __syncthreads();
  b.out[T] = flags[63 - T] & 4;
}

__global__ void local_array(Buffers b) {
  float items[8];
  for (int index = 0; index < 6 + b.one; ++index) items[index] = b.zeros[index];
  b.out[T] = items[T % 8] + 1;  // local_array
}

__global__ void accumulate(Buffers b) { b.fresh[T] += 1; }        // accumulate managed half_copied copy_of_fresh
__global__ void atomic_sum(Buffers b) { atomicAdd(b.fresh, 1); }  // atomic_sum
__global__ void global_copied(Buffers b) { b.out[T] = b.fresh[T]; }
__global__ void fill_even(float* data) { data[2 * (blockIdx.x * blockDim.x + T)] = 0; }
__global__ void read_even(Buffers b) { b.out[T] = b.fresh[2 * T] + 1; }
__global__ void read_odd(Buffers b) { b.out[T] = b.fresh[2 * T + 1] + 1; }  // read_odd

__global__ void heap(Buffers b) {
  auto* block = static_cast<float*>(malloc(8));
  block[0] = 1;
  b.out[T] = block[b.one] + 1;  // heap
  free(block);
}

__global__ void async_copy(Buffers b) {
  __shared__ alignas(16) float staged[256];
  __pipeline_memcpy_async(&staged[4 * T], b.fresh + 4 * T, 16);
  __pipeline_commit(), __pipeline_wait_prior(0);
  b.out[T] = staged[4 * T] + 1;  // async_copy is used
}

__global__ void bulk_copy(Buffers b) {
  __shared__ alignas(16) float staged[64];
  __shared__ std::uint64_t full;
  const unsigned barrier = shared_address(&full);
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" ::"r"(barrier) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(
                   shared_address(staged)),
               "l"(b.fresh), "r"(barrier)
               : "memory");
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(barrier)
               : "memory");
  b.out[0] = staged[40] + 1;  // bulk_copy is used
}

__global__ void bulk_sum(Buffers b) {
  __shared__ alignas(16) float part[4];
  for (float& term : part) term = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  const unsigned from = shared_address(part);
#define ADD "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 16;"
  asm volatile(ADD ::"l"(b.out), "r"(from) : "memory");
  asm volatile(ADD ::"l"(b.fresh), "r"(from) : "memory");  // bulk_sum
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Rows of A from 9 on are not written. They spoil only those rows of the product.
template <typename Layout, int StoredRows>
__global__ void tail_rows(Buffers b) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) half a[16 * 16];
  __shared__ alignas(32) float c[16][16];
  for (int index = T; index < 9 * 16; index += 32)
    a[std::is_same_v<Layout, row_major> ? index : index % 16 * 16 + index / 16] = 1;
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, Layout> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(right, 1), fill_fragment(sums, 0);
  load_matrix_sync(left, a, 16);  // one_row_too_many one_column_too_many
  mma_sync(sums, left, right, sums);
  store_matrix_sync(c[0], sums, 16, mem_row_major);
  __syncwarp();
  for (int index = T; index < StoredRows * 16; index += 32) b.out[index] = c[index / 16][index % 16];
}

// Columns of B from 5 on are not written.
template <unsigned StoredColumns>
__global__ void warpgroup_product(Buffers b) {
  __shared__ alignas(128) half factor[2][8][8];
  if (T % 64 < 5 * 8) factor[T / 64][T % 64 / 8][T % 8] = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const std::uint64_t descriptor = shared_address(factor) >> 4 | std::uint64_t{128 >> 4} << 16;
  float sums[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 0;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(0x3c003c00), "l"(descriptor)
      : "memory");
  for (int index = 0; index < 4; ++index)
    if (T % 4 * 2 + index % 2 < StoredColumns) b.out[4 * T + index] = sums[index];  // warpgroup_too_wide is used
}

__global__ void warp_sum(Buffers b) {
  float sum = 1;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);  // narrow_block
  if (T == 0) b.out[0] = sum;
}

__global__ void exited_source(Buffers b) {
  if (T >= 20) return;
  b.out[T] = __shfl_down_sync(~0U, b.zeros[T], 1);  // exited_source
}

__global__ void guarded_sum(Buffers b) {
  float sum = 1;
  for (int distance = 16; distance > 0; distance /= 2) {
    const float other = __shfl_down_sync(~0U, sum, distance);
    sum += T + distance < blockDim.x ? other : 0;
  }
  b.out[T] = sum;
}

__global__ void unset_sums(Buffers b) {
  float sums[2];
  for (int turn = 0; turn < 5 * b.one; ++turn)
    for (int part = 0; part < 2; ++part) sums[part] += b.zeros[2 * turn + part];  // unset_sums
  b.out[T] = sums[0] * sums[1];                                                   // unset_sums is used
}

__global__ void unset_in_tail(Buffers b) {
  float value;
  if (T < 20U * b.one) value = b.zeros[T];
  __syncthreads();
  b.out[T] = value + __shfl_xor_sync(~0U, value, 1);  // unset_in_tail
}

// The compiler sees this one, and puts a NaN in its place.
__global__ void never_set(Buffers b) {
  float sum;
  for (int turn = 0; turn < 16; ++turn) sum += b.zeros[turn];
  b.out[T] = sum;  // never_set is used
}

template <int Stored>
__global__ void sine_of_tail(Buffers b) {
  __shared__ float angles[64];
  if (T < 20U * b.one) angles[T] = b.zeros[T];
  __syncthreads();
  const float angle = angles[T];  // sine_stored
  const float result = sinf(angle) + powf(angle, b.one + 1);
  __syncthreads();
  angles[T] = result;
  __syncthreads();
  if (T < Stored) b.out[T] = angles[Stored - 1 - T];
}

__global__ void unset_and_unused(Buffers b) {
  float first, best;
  int place = -1;
  if (T == 0) first = b.zeros[0];
  first = __shfl_sync(~0U, first, 0);
  for (int turn = 0; turn < 7 * b.one; ++turn)
    if (place < 0 || b.zeros[turn] > best) best = b.zeros[turn], place = turn;
  b.out[T] = first + best + place;
}

__global__ void lane_to_shuffle(Buffers b) {
  __shared__ int lanes[32];
  if (T < 16) lanes[T] = T;
  __syncwarp();
  reinterpret_cast<int*>(b.out)[T] = __shfl_sync(~0U, static_cast<int>(T), lanes[T]);  // lane_to_shuffle
}

int main(int /*argc*/, char** argv) {
  using nvcuda::wmma::col_major;
  using nvcuda::wmma::row_major;
  static const float host[32] = {};
  const auto evens = [](Buffers& b) { fill_even<<<1, 64>>>(b.fresh); };
  const auto first_half = [](Buffers& b) { cudaMemcpy(b.fresh, host, sizeof host, cudaMemcpyHostToDevice); };
  return run_case(
      argv[1], {CASE(shared_stored),
                CASE(times_zero),
                CASE(integer_times_zero),
                CASE(branch),
                CASE(address),
                CASE(printed),
                CASE(through_call),
                CASE(selected_out),
                CASE(histogram),
                CASE(padding_copied),
                CASE(half_of_pair),
                CASE(bit_field),
                CASE(local_array),
                CASE(accumulate),
                CASE(atomic_sum),
                CASE(global_copied),
                CASE(read_even, 64, evens),
                CASE(read_odd, 64, evens),
                CASE(heap, 1),
                CASE(async_copy),
                CASE(bulk_copy, 1),
                CASE(bulk_sum, 1),
                {"after_sample", read_even, 64, [](Buffers& b) { fill_even<<<8, 8>>>(b.fresh); }},
                {"half_copied", accumulate, 64, first_half},
                {"copied_part", accumulate, 32, first_half},
                {"copy_of_fresh", accumulate, 64,
                 [](Buffers& b) { cudaMemcpy(b.fresh, b.fresh + 512, 256, cudaMemcpyDeviceToDevice); }},
                {"managed", accumulate, 64, [](Buffers& b) { cudaMallocManaged(&b.fresh, buffer_bytes); }},
                {"managed_by_host", accumulate, 64,
                 [](Buffers& b) { cudaMallocManaged(&b.fresh, buffer_bytes), std::memset(b.fresh, 0, buffer_bytes); }},
                {"rows_left_out", tail_rows<row_major, 9>, 32},
                {"one_row_too_many", tail_rows<row_major, 10>, 32},
                {"columns_left_out", tail_rows<col_major, 9>, 32},
                {"one_column_too_many", tail_rows<col_major, 10>, 32},
                {"warpgroup_in_bounds", warpgroup_product<5>, 128},
                {"warpgroup_too_wide", warpgroup_product<6>, 128},
                {"whole_warp", warp_sum, 32},
                {"narrow_block", warp_sum, 20},
                CASE(unset_sums),
                CASE(unset_in_tail),
                CASE(never_set),
                {"sine_dropped", sine_of_tail<20>},
                {"sine_stored", sine_of_tail<21>},
                CASE(unset_and_unused, 32),
                CASE(lane_to_shuffle, 32),
                CASE(exited_source, 32),
                CASE(guarded_sum, 20)});
}
