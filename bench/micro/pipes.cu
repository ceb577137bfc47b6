// For each kind of instruction: the cycles from one to the next that needs its result, and the cycles that one
// occupies a scheduler's pipe when all four schedulers are kept full.
#include <cstdint>

#include "measure.cuh"

struct State {
  uint32_t r[4];
  uint64_t wide[2];
};

__constant__ uint32_t table[1024];

// `base` is the address of 4 KiB of zeros in shared memory. The compiler does not know that `zero` is 0.
#define OPERATION(Name, ...)                                                                               \
  struct Name {                                                                                            \
    __device__ static void run(State& s, [[maybe_unused]] uint32_t zero, [[maybe_unused]] uint32_t base) { \
      [[maybe_unused]] const uint32_t lane = threadIdx.x % 32;                                             \
      __VA_ARGS__;                                                                                         \
    }                                                                                                      \
  }
#define WORD(Name, text) OPERATION(Name, asm volatile(text : "+r"(s.r[0]) : "r"(zero)))
#define WIDE(Name, text) OPERATION(Name, asm volatile(text : "+l"(s.wide[0]) : "r"(zero)))
#define ALL_FOUR "+r"(s.r[0]), "+r"(s.r[1]), "+r"(s.r[2]), "+r"(s.r[3])
#define MMA(Name, shape, operands)                                                   \
  OPERATION(Name, asm volatile("mma.sync.aligned." shape " {%0,%1,%2,%3}, " operands \
                               ", {%0,%1,%2,%3};" : ALL_FOUR : "r"(zero)))
#define LOAD_WORD(Name, offset) \
  OPERATION(Name, asm volatile("ld.volatile.shared.b32 %0, [%1];" : "=r"(s.r[0]) : "r"(s.r[0] + base + (offset))))
#define LOAD_VECTOR(Name, opcode, offset) \
  OPERATION(Name, asm volatile(opcode " {%0,%1,%2,%3}, [%4];" : ALL_FOUR : "r"(s.r[0] + base + (offset))))

WORD(Ffma, "fma.rn.f32 %0, %0, %1, %1;");
WORD(Imad, "mad.lo.u32 %0, %0, %0, %1;");
WORD(Shf, "shf.l.wrap.b32 %0, %0, %0, %1;");
WORD(Hfma2, "fma.rn.f16x2 %0, %0, %1, %1;");
WORD(Mufu, "ex2.approx.ftz.f32 %0, %0;");
WORD(F2i, "cvt.rzi.ftz.s32.f32 %0, %0;");
WORD(I2fp, "cvt.rn.f32.s32 %0, %0;");
WORD(F2fp, "cvt.rn.f16x2.f32 %0, %0, %1;");
WORD(Popc, "popc.b32 %0, %0;");
WORD(Shfl, "shfl.sync.bfly.b32 %0, %0, 1, 31, -1;");
WORD(Redux, "{ .reg .b32 t; mov.b32 t, %%laneid; add.u32 t, t, %0; redux.sync.add.u32 %0, t, -1; }");
WORD(Match, "match.any.sync.b32 %0, %0, -1;");
WORD(FfmaAndImad, "fma.rn.f32 %0, %0, %1, %1; mad.lo.u32 %0, %0, %0, %1;");
WORD(ShfAndImad, "shf.l.wrap.b32 %0, %0, %0, %1; mad.lo.u32 %0, %0, %0, %1;");
OPERATION(ImadWide, s.wide[0] = (s.wide[0] >> 32) * uint64_t{static_cast<uint32_t>(s.wide[0])});
WORD(ImadHigh, "mul.hi.u32 %0, %0, %0;");
OPERATION(FfmaOfThree, asm volatile("fma.rn.f32 %0, %1, %2, %0;" : "+r"(s.r[0]) : "r"(s.r[1]), "r"(s.r[2])));
WORD(FfmaAndShf, "fma.rn.f32 %0, %0, %1, %1; shf.l.wrap.b32 %0, %0, %0, %1;");
WIDE(Dfma, "fma.rn.f64 %0, %0, %0, %0;");
WIDE(F2fTwice, "{ .reg .f32 t; cvt.rn.f32.f64 t, %0; add.f32 t, t, %1; cvt.f64.f32 %0, t; }");
MMA(Hmma16816, "m16n8k16.row.col.f32.f16.f16.f32", "{%4,%4,%4,%4}, {%4,%4}");
MMA(Hmma1688, "m16n8k8.row.col.f32.f16.f16.f32", "{%4,%4}, {%4}");
MMA(Hmma1688Tf32, "m16n8k8.row.col.f32.tf32.tf32.f32", "{%4,%4,%4,%4}, {%4,%4}");
MMA(Imma16832, "m16n8k32.row.col.s32.s8.s8.s32", "{%4,%4,%4,%4}, {%4,%4}");
OPERATION(Dmma884, asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};" : "+l"(
                                    s.wide[0]),
                                "+l"(s.wide[1]) : "l"(uint64_t{zero})));
LOAD_WORD(Lds, lane * 4);
LOAD_WORD(Lds2Way, lane * 8);
LOAD_WORD(Lds32Way, lane * 128);
OPERATION(Lds64Broadcast,
          asm volatile("ld.volatile.shared.v2.b32 {%0,%1}, [%2];" : "=r"(s.r[0]), "=r"(s.r[1]) : "r"(s.r[0] + base)));
LOAD_VECTOR(Lds128, "ld.volatile.shared.v4.b32", lane * 16);
LOAD_VECTOR(Lds128Broadcast, "ld.volatile.shared.v4.b32", 0);
LOAD_VECTOR(Ldsm4, "ldmatrix.sync.aligned.m8n8.x4.shared.b16", lane * 16);
OPERATION(Sts, asm volatile("st.volatile.shared.b32 [%0], %1;" ::"r"(base + lane * 4), "r"(zero)));
OPERATION(Sts128, asm volatile("st.volatile.shared.v4.b32 [%0], {%1,%1,%1,%1};" ::"r"(base + lane * 16), "r"(zero)));
OPERATION(Atoms, asm volatile("atom.shared.add.u32 %0, [%1], %0;" : "+r"(s.r[0]) : "r"(base + lane * 4)));
OPERATION(Atoms4Way, asm volatile("atom.shared.add.u32 %0, [%1], %0;" : "+r"(s.r[0]) : "r"(base + lane / 4 * 4)));
OPERATION(AtomsFloat, asm volatile("atom.shared.add.f32 %0, [%1], %0;" : "+r"(s.r[0]) : "r"(base + threadIdx.x * 4)));
OPERATION(AtomsFloat32Way,
          asm volatile("atom.shared.add.f32 %0, [%1], %0;" : "+r"(s.r[0]) : "r"(base + threadIdx.x / 32 * 4)));
OPERATION(Ldc, s.r[0] = table[s.r[0]]);
OPERATION(Ldc8Addresses, s.r[0] = table[s.r[0] + lane % 8]);
OPERATION(Ldc32Addresses, s.r[0] = table[s.r[0] + lane]);
OPERATION(SpecialRegister, asm volatile("{ .reg .b32 t; mov.u32 t, %%smid; add.u32 %0, %0, t; }" : "+r"(s.r[0])));
// Independent instructions for different pipes, which still share a scheduler's dispatch port and register file.
#define MIX(Name, text) OPERATION(Name, asm volatile(text : ALL_FOUR, "+l"(s.wide[0]) : "r"(zero)))
MIX(MixFfmaShf, "fma.rn.f32 %0, %0, 0f3f000000, %5; shf.l.wrap.b32 %1, %1, %5, 3;");
MIX(MixFfmaImad, "fma.rn.f32 %0, %0, 0f3f000000, %5; mad.lo.u32 %1, %1, 12345, %5;");
MIX(MixShfImad, "shf.l.wrap.b32 %0, %0, %5, 3; mad.lo.u32 %1, %1, 12345, %5;");
MIX(MixDfmaShf, "mul.rn.f64 %4, %4, 0d3fe8000000000000; shf.l.wrap.b32 %1, %1, %5, 3;");
MIX(MixDfmaFfma, "mul.rn.f64 %4, %4, 0d3fe8000000000000; fma.rn.f32 %0, %0, 0f3f000000, %5;");
MIX(MixWideDfmaFfma, "fma.rn.f64 %4, %4, %4, %4; fma.rn.f32 %0, %0, %1, %2;");
MIX(MixDfmaImad, "mul.rn.f64 %4, %4, 0d3fe8000000000000; mad.lo.u32 %1, %1, 12345, %5;");
OPERATION(Barrier, __syncthreads());

constexpr int turns = 64, unrolled = 32;

template <class Operation, int Chains>
__global__ void __launch_bounds__(512) repeat(uint32_t* data) {
  __shared__ __align__(16) uint32_t memory[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) memory[i] = 0;
  const uint32_t zero = data[threadIdx.x], base = __cvta_generic_to_shared(memory);
  State states[Chains];
  for (int chain = 0; chain < Chains; ++chain) {
    for (uint32_t& word : states[chain].r) word = data[threadIdx.x + chain + 1];
    for (uint64_t& wide : states[chain].wide) wide = states[chain].r[0];
  }
  {
    const Stopwatch stopwatch;
#pragma unroll 1
    for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
      for (int step = 0; step < unrolled; ++step) Operation::run(states[step % Chains], zero, base);
    }
  }
  for (const State& s : states)
    data[1024 + threadIdx.x] += s.r[0] + s.r[1] + s.r[2] + s.r[3] + (s.wide[0] + s.wide[1]) / 3;
}

__global__ void bare_loop(uint32_t* data, int count) {
  float sum = 0;
  {
    const Stopwatch stopwatch;
#pragma unroll 1
    for (int turn = 0; turn < count; ++turn) sum += 1.5f;
  }
  data[1024] = sum;
}

template <class Operation>
void measure(const char* name, uint32_t* data) {
  const double steps = turns * unrolled;
  std::printf("%s latency\t%.1f\n", name, cycles_of([&] { repeat<Operation, 1><<<1, 32>>>(data); }) / steps);
  std::printf("%s one warp\t%.2f\n", name, cycles_of([&] { repeat<Operation, 8><<<1, 32>>>(data); }) / steps);
  std::printf("%s interval\t%.2f\n", name, cycles_of([&] { repeat<Operation, 8><<<1, 512>>>(data); }) / steps / 4);
}

int main() {
  uint32_t* data = zeroed<uint32_t>(2048);
#define M(Name) measure<Name>(#Name, data)
  M(Ffma), M(Imad), M(Shf), M(Hfma2), M(Mufu), M(F2i), M(I2fp), M(F2fp), M(Popc), M(Shfl), M(Redux), M(Match);
  M(FfmaAndImad), M(ShfAndImad), M(FfmaAndShf), M(FfmaOfThree), M(ImadHigh), M(ImadWide), M(Dfma), M(F2fTwice);
  M(Hmma16816), M(Hmma1688), M(Hmma1688Tf32), M(Imma16832), M(Dmma884);
  M(Lds), M(Lds2Way), M(Lds32Way), M(Lds64Broadcast), M(Lds128), M(Lds128Broadcast), M(Ldsm4), M(Sts), M(Sts128);
  M(Atoms), M(Atoms4Way), M(AtomsFloat), M(AtomsFloat32Way), M(Ldc), M(Ldc8Addresses), M(Ldc32Addresses), M(MixFfmaShf),
      M(MixFfmaImad), M(MixShfImad), M(MixDfmaShf), M(MixDfmaFfma), M(MixWideDfmaFfma), M(MixDfmaImad);
  M(Barrier), M(SpecialRegister);
  for (const int threads : {32, 1024})
    std::printf("turn of a bare loop, %d threads\t%.1f\n", threads,
                cycles_of([&] { bare_loop<<<1, threads>>>(data, 4096); }) / 4096);
}
