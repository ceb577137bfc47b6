// Kernels with one bug each, and their correct twins. usage: bugs NAME
// The tests find a line by the comment at its end.
#include <cassert>
#include <cstdio>
#include <cstring>

constexpr int threads = 64;

__global__ void global_overrun(int* data, int /*one*/) {
  data[blockIdx.x * blockDim.x + threadIdx.x + 1] = 1;  // global overrun
}

__global__ void shared_overrun(int* data, int one) {
  __shared__ int first[threads], second[threads];
  second[threadIdx.x] = data[threadIdx.x];
  first[threadIdx.x + one] = 1;  // shared overrun
  __syncthreads();
  data[threadIdx.x] = first[threadIdx.x] + second[threadIdx.x ^ 1];
}

__global__ void dynamic_underrun(int* data, int one) {
  extern __shared__ int staged[];
  data[threadIdx.x] = staged[static_cast<int>(threadIdx.x) - one];  // dynamic underrun
}

__global__ void local_overrun(int* data, int one) {
  int scratch[8];
  for (int index = 0; index < 8; ++index) scratch[index * one] = data[index];
  data[threadIdx.x] = scratch[threadIdx.x * one];  // local overrun
}

__global__ void heap_use_after_free(int* data, int /*one*/) {
  auto* block = static_cast<volatile int*>(malloc(16));
  free(const_cast<int*>(block));
  data[0] = block[1];  // heap use after free
}

__global__ void misaligned_vector(int* data, int one) {
  *reinterpret_cast<int4*>(data + one) = {};  // misaligned vector
}

__device__ __noinline__ int descend(int depth, int one) {
  return depth == 0 ? 0 : descend(depth + one, one) * depth + 1;
}

__global__ void endless_recursion(int* data, int one) { data[0] = descend(one, one); }

__global__ void failed_assertion(int* /*data*/, int one) { assert(threadIdx.x != one); }

__global__ void unknown_instruction(int* data, int one) {
  if (one == 1) asm volatile("multimem.st.relaxed.gpu.global.u32 [%0], 1;" ::"l"(data));  // unknown instruction
}

template <bool BeforeRead, bool BeforeNextWrite>
__global__ void reverse_twice(int* data, int one) {
  __shared__ int tile[threads];
  for (int round = 0; round <= one; ++round) {
    tile[threadIdx.x] = data[blockIdx.x * threads + threadIdx.x] + static_cast<int>(threadIdx.x);  // tile written
    if (BeforeRead) __syncthreads();
    data[blockIdx.x * threads + threadIdx.x] = tile[threads - 1 - threadIdx.x];  // tile read
    if (BeforeNextWrite) __syncthreads();
  }
}

template <bool Synchronised>
__global__ void swap_in_warp(int* data, int /*one*/) {
  __shared__ char bytes[threads];
  bytes[threadIdx.x] = static_cast<char>(threadIdx.x);
  if (Synchronised) __syncwarp(3U << (threadIdx.x & 30));
  data[threadIdx.x] = bytes[threadIdx.x ^ 1];  // NOLINT(bugprone-signed-char-misuse)
}

template <bool SameValue>
__global__ void all_write_one_word(int* data, int one) {
  __shared__ int word[2];
  word[one] = SameValue ? one : static_cast<int>(threadIdx.x);
  data[threadIdx.x] = word[data[threads] + 1];
}

template <bool Cleared>
__global__ void histogram(int* data, int /*one*/) {
  __shared__ int bins[threads];
  bins[threadIdx.x] = 0;
  if (Cleared) __syncthreads();
  atomicAdd(&bins[threadIdx.x * 7 % threads], 1);
  __syncthreads();
  data[threadIdx.x] = bins[threadIdx.x];
}

template <int PendingGroups>
__global__ void copy_in_two_groups(int* data, int /*one*/) {
  __shared__ int stages[2][threads];
  for (int* stage : stages)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"l"(
                     __cvta_generic_to_shared(stage + threadIdx.x)),  // copy started
                 "l"(data + threadIdx.x)
                 : "memory");
  asm volatile("cp.async.wait_group %0;" ::"n"(PendingGroups) : "memory");
  __syncthreads();
  data[threads + threadIdx.x] = stages[0][threads - 1 - threadIdx.x];
}

__device__ void wait_for_first_phase(unsigned barrier) {
#define SPIN "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }"
  asm volatile(SPIN::"r"(barrier) : "memory");  // mbarrier wait
}

template <bool Waits, int ExpectedBytes>
__global__ void bulk_copy(int* data, int /*one*/) {
  __shared__ __align__(16) int tile[threads];
  __shared__ unsigned long long arrival;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrival));
  if (threadIdx.x == 0)
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 256, [%0];" ::"r"(barrier),
        "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))), "l"(data), "n"(ExpectedBytes)
        : "memory");
  __syncthreads();
  if (Waits) wait_for_first_phase(barrier);
  data[threads + threadIdx.x] = tile[threadIdx.x];
}

__global__ void different_barriers(int* /*data*/, int /*one*/) {
  if (threadIdx.x < 32)           // NOLINT(bugprone-branch-clone): it does not read asm
    asm volatile("bar.sync 1;");  // barrier one
  else
    asm volatile("bar.sync 2;");  // barrier two
}

__global__ void flag_never_set(int* data, int /*one*/) {
  while (atomicAdd(data, 0) == 0) continue;  // flag wait
}

// It reads the same volatile word throughout, but it is working and not waiting.
__global__ void volatile_benchmark(int* data, int one) {
  __shared__ volatile int words[threads];
  words[threadIdx.x] = one;
  int sum = 0;
  for (int round = 0; round < 5000 * one; ++round) sum += words[threadIdx.x];
  data[threadIdx.x] = sum;
}

__global__ void endless_loop(int* data, int one) {
  for (unsigned index = 0; index != 7; index += 2 * one) data[index % threads] += one;  // endless loop
}

int main(int /*argc*/, char** argv) {
  const struct {
    const char* name;
    void (*kernel)(int*, int);
  } kernels[] = {
      {"global_overrun", global_overrun},
      {"use_after_free", global_overrun},
      {"null_pointer", global_overrun},
      {"shared_overrun", shared_overrun},
      {"dynamic_underrun", dynamic_underrun},
      {"local_overrun", local_overrun},
      {"heap_use_after_free", heap_use_after_free},
      {"misaligned_vector", misaligned_vector},
      {"endless_recursion", endless_recursion},
      {"failed_assertion", failed_assertion},
      {"unknown_instruction", unknown_instruction},
      {"no_barrier_before_read", reverse_twice<false, true>},
      {"no_barrier_before_write", reverse_twice<true, false>},
      {"both_barriers", reverse_twice<true, true>},
      {"no_warp_barrier", swap_in_warp<false>},
      {"warp_barrier", swap_in_warp<true>},
      {"different_values", all_write_one_word<false>},
      {"same_value", all_write_one_word<true>},
      {"histogram_not_cleared", histogram<false>},
      {"histogram", histogram<true>},
      {"copy_not_waited_for", copy_in_two_groups<2>},
      {"copy_waited_for", copy_in_two_groups<1>},
      {"bulk_copy_not_waited_for", bulk_copy<false, 256>},
      {"bulk_copy_waited_for", bulk_copy<true, 256>},
      {"too_many_bytes_expected", bulk_copy<true, 512>},
      {"different_barriers", different_barriers},
      {"flag_never_set", flag_never_set},
      {"volatile_benchmark", volatile_benchmark},
      {"endless_loop", endless_loop},
  };
  constexpr int blocks = 4;
  const auto chosen = [&](const char* name) { return std::strcmp(argv[1], name) == 0; };
  int* data = nullptr;
  if (!chosen("null_pointer")) cudaMalloc(&data, blocks * threads * sizeof(int));
  if (data != nullptr) cudaMemset(data, 0, blocks * threads * sizeof(int));
  if (chosen("use_after_free")) cudaFree(data);
  for (const auto& [name, kernel] : kernels)
    if (chosen(name)) kernel<<<blocks, threads, threads * sizeof(int)>>>(data, 1);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
