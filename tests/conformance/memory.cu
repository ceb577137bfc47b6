// Loads, stores, address spaces, cp.async, and atomics on every pair of edge values.
#include "cases.cuh"

__global__ void widths_and_signs(Result* results) {
  __shared__ Result staged[64];
  staged[threadIdx.x] = scramble(threadIdx.x);
  __syncthreads();
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&staged[63 - threadIdx.x]));
  Result* own = results + threadIdx.x * 16;
#define LOAD(slot, type, offset) \
  asm volatile("ld.shared." type " %0, [%1+" #offset "];" : "=l"(own[slot]) : "r"(address))
  LOAD(0, "s8", 3);
  LOAD(1, "u8", 7);
  LOAD(2, "s16", 2);
  LOAD(3, "b16", 6);
  LOAD(4, "s32", 4);
  LOAD(5, "u32", 0);
  asm volatile("st.global.u8 [%0+49], %1; st.global.s16 [%0+58], %1; st.global.u32 [%0+68], %1;" ::"l"(own),
               "l"(staged[threadIdx.x]));
  asm volatile(
      "{ .reg .s32 a, b, c, d; .reg .b16 e, f; .reg .b128 wide; .reg .b64 low, high;\n"
      "ld.shared.v4.s8 {a, b, c, d}, [%1]; st.global.v4.s32 [%0+80], {d, c, b, a};\n"
      "ld.shared.v2.u16 {e, f}, [%1+4]; st.global.v4.u16 [%0+96], {f, e, 7, f};\n"
      "ld.global.b128 wide, [%0+80]; mov.b128 {low, high}, wide; mov.b128 wide, {high, low}; st.global.b128 [%0+112], "
      "wide; }" ::"l"(own),
      "r"(address)
      : "memory");
}

__constant__ int constants[4] = {10, 20, 30, 40};
__device__ int globals[4] = {1, 2, 3, 4};
__device__ int* inside_globals = &globals[1];

struct Table {
  int entries[4];
};

__device__ __noinline__ Result inspect(const int* pointer) {
  return *pointer * 32 + __isGlobal(pointer) + __isShared(pointer) * 2 + __isLocal(pointer) * 4 +
         __isConstant(pointer) * 8 + __isGridConstant(pointer) * 16;
}

__global__ void generic_addresses(Result* results, const __grid_constant__ Table table) {
  __shared__ int shared[64];
  const int thread = static_cast<int>(threadIdx.x);
  const int locals[2] = {thread, -thread};
  shared[thread] = thread * thread;
  __syncthreads();
  const int* const choices[] = {inside_globals + thread % 3, &shared[63 - thread], &locals[thread % 2],
                                &constants[thread % 4], &table.entries[thread % 4]};
  results[thread] = inspect(choices[thread % 5]);
  results[thread + 64] = constants[thread % 4] + table.entries[(thread + 1) % 4];
}

__global__ void copies_with_zero_fill(Result* results) {
  __shared__ __align__(16) Result staged[256];
  for (unsigned index = threadIdx.x; index < 256; index += blockDim.x)
    staged[index] = results[1024 + index] = scramble(index);
  __syncthreads();
  const Result* source = results + 1024 + (63 - threadIdx.x) * 4;
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(staged + threadIdx.x * 4));
  asm volatile(
      "{ .reg .pred skip; setp.gt.u32 skip, %2, 9;\n"
      "cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.commit_group;\n"
      "cp.async.ca.shared.global.L2::128B [%0+16], [%1+16], 8, skip; cp.async.ca.shared.global [%0+28], [%1+24], 4; "
      "cp.async.wait_all; }" ::"r"(target),
      "l"(source), "r"(threadIdx.x % 17)
      : "memory");
  __syncthreads();
  for (unsigned index = threadIdx.x; index < 256; index += blockDim.x) results[index] = staged[255 - index];
}

// As f64, and cut to their low bytes as f32, as pairs of halves and as integers.
__constant__ Result edges[] = {0,
                               1,
                               5,
                               ~0ULL,
                               0x8000000080000000,
                               0x7fffffff7fffffff,
                               0x7ff000007f800000,
                               0xfff00000ff800000,
                               0x3ff000003f800000,
                               0x0008000000400001,
                               0x800ffffe807fffff,
                               0x0010000000800000,
                               0x3ca000007c003c00,
                               0xbff00001fc008001,
                               0x7ff400007bff0400,
                               0x400921fb3f81bf80};

// Thread t starts from edge t / 16 and applies edge t % 16, in global and in shared memory.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a constraint cannot be bracketed
#define ATOMIC(name, Bits, constraint, text)                                                        \
  __global__ void name(Result* results) {                                                           \
    __shared__ Bits staged[256];                                                                    \
    Bits* const targets[] = {reinterpret_cast<Bits*>(results + threadIdx.x), &staged[threadIdx.x]}; \
    for (int space = 0; space < 2; ++space) {                                                       \
      *targets[space] = static_cast<Bits>(edges[threadIdx.x / 16]);                                 \
      Bits old = 0;                                                                                 \
      asm volatile(text                                                                             \
                   : "=" constraint(old)                                                            \
                   : "l"(targets[space]), constraint(static_cast<Bits>(edges[threadIdx.x % 16]))    \
                   : "memory");                                                                     \
      results[256 + space * 512 + threadIdx.x] = old;                                               \
      results[512 + space * 512 + threadIdx.x] = *targets[space];                                   \
    }                                                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define ATOMICS(X)                                                        \
  X(add_u32, unsigned, "r", "atom.add.u32 %0, [%1], %2;")                 \
  X(add_u64, Result, "l", "atom.relaxed.gpu.add.u64 %0, [%1], %2;")       \
  X(min_s32, unsigned, "r", "atom.min.s32 %0, [%1], %2;")                 \
  X(max_u32, unsigned, "r", "atom.max.u32 %0, [%1], %2;")                 \
  X(min_u64, Result, "l", "atom.min.u64 %0, [%1], %2;")                   \
  X(max_s64, Result, "l", "atom.max.s64 %0, [%1], %2;")                   \
  X(inc_u32, unsigned, "r", "atom.inc.u32 %0, [%1], %2;")                 \
  X(dec_u32, unsigned, "r", "atom.dec.u32 %0, [%1], %2;")                 \
  X(and_b64, Result, "l", "atom.and.b64 %0, [%1], %2;")                   \
  X(or_b32, unsigned, "r", "atom.or.b32 %0, [%1], %2;")                   \
  X(xor_b32, unsigned, "r", "mov.b32 %0, 0; red.xor.b32 [%1], %2;")       \
  X(exch_b64, Result, "l", "atom.exch.b64 %0, [%1], %2;")                 \
  X(cas_b16, unsigned short, "h", "atom.cas.b16 %0, [%1], %2, 77;")       \
  X(cas_b32, unsigned, "r", "atom.acq_rel.sys.cas.b32 %0, [%1], %2, 77;") \
  X(cas_b64, Result, "l", "atom.cas.b64 %0, [%1], %2, 77;")               \
  X(add_f32, unsigned, "r", "atom.add.f32 %0, [%1], %2;")                 \
  X(add_f64, Result, "l", "atom.add.f64 %0, [%1], %2;")                   \
  X(add_f16, unsigned short, "h", "atom.add.noftz.f16 %0, [%1], %2;")     \
  X(add_f16x2, unsigned, "r", "atom.add.noftz.f16x2 %0, [%1], %2;")       \
  X(add_bf16, unsigned short, "h", "atom.add.noftz.bf16 %0, [%1], %2;")   \
  X(add_bf16x2, unsigned, "r", "atom.add.noftz.bf16x2 %0, [%1], %2;")
ATOMICS(ATOMIC)

__global__ void wide_atomics(Result* results) {
  Result* own = results + threadIdx.x * 8;
  for (int slot = 0; slot < 6; ++slot) own[slot] = edges[threadIdx.x / 16];
  asm volatile(
      "{ .reg .b32 a, b; .reg .b128 old, expected, fresh; mov.b64 {a, b}, %1;\n"
      "red.global.add.v2.f32 [%0], {a, b}; red.global.max.noftz.v2.f16x2 [%0+8], {a, b};\n"
      "red.global.min.noftz.v2.bf16x2 [%0+16], {a, b}; mov.b128 expected, {%1, %1};\n"
      "mov.b128 fresh, {%1, %2}; atom.global.cas.b128 old, [%0+32], expected, fresh; st.global.b128 [%0+48], old; }" ::
          "l"(own),
      "l"(edges[threadIdx.x % 16]), "l"(scramble(threadIdx.x))
      : "memory");
}

__global__ void contended_atomics(Result* results) {
  __shared__ unsigned counts[7];
  if (threadIdx.x < 7) counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[scramble(threadIdx.x) % 7], blockIdx.x);
  atomicMax(&results[7], scramble(blockIdx.x * blockDim.x + threadIdx.x));
  __syncthreads();
  if (threadIdx.x < 7) atomicAdd(&results[threadIdx.x], counts[threadIdx.x]);
}

int main() {
  CASE(widths_and_signs, 1, 64);
  report("generic_addresses",
         // NOLINTNEXTLINE(modernize-use-nullptr): it means the default stream
         [](Result* results) { generic_addresses<<<1, 64>>>(results, {{5, 6, 7, 8}}); });
  CASE(copies_with_zero_fill, 1, 64);
#define RUN(name, ...) CASE(name, 1, 256);
  ATOMICS(RUN)
  CASE(wide_atomics, 1, 256);
  CASE(contended_atomics, 300, 96);
}
