// ldmatrix, stmatrix and movmatrix, and the loads and stores of wmma in both layouts and every space.
#include "words.cuh"

using namespace conformance;

// A form moves r0-r7, or the doubles x0 and x1, from or to the addresses `row` (its lane's own), `tile` (shared), `far`
// (global) and `any` (generic, in shared memory), with a stride of `pitch` elements.
#define V1 "{r0}"
#define V2 "{r0,r1}"
#define V4 "{r0,r1,r2,r3}"
#define V8 "{r0,r1,r2,r3,r4,r5,r6,r7}"
#define VX1 "{x0}"
#define VX2 "{x0,x1}"
#define MATRIX(X, count, trans)                                                       \
  X("ldmatrix.sync.aligned.m8n8.x" #count trans ".shared.b16 " V##count ", [row+16]") \
  X("stmatrix.sync.aligned.m8n8.x" #count trans ".shared::cta.b16 [row], " V##count)
#define LOAD(X, matrix, layout, shape, type, count)                                                           \
  X("wmma.load." #matrix ".sync.aligned." #layout "." #shape ".shared." #type " " V##count ", [tile], pitch") \
  X("wmma.load." #matrix ".sync.aligned." #layout "." #shape ".global." #type " " V##count ", [far+32]")
#define FACTORS(X, shape, type, na, nb) \
  LOAD(X, a, row, shape, type, na)      \
  LOAD(X, a, col, shape, type, na) LOAD(X, b, row, shape, type, nb) LOAD(X, b, col, shape, type, nb)
#define SUM(X, layout, shape, type, count)                                                  \
  X("wmma.load.c.sync.aligned." #layout "." #shape "." #type " " V##count ", [any], pitch") \
  X("wmma.store.d.sync.aligned." #layout "." #shape ".global." #type " [far], " V##count)
#define SUMS(X, shape, type, count) SUM(X, row, shape, type, count) SUM(X, col, shape, type, count)
#define SHAPE(X, shape, na, nb, nia, nib) \
  FACTORS(X, shape, f16, 8, 8)            \
  FACTORS(X, shape, bf16, na, nb) FACTORS(X, shape, s8, nia, nib) SUMS(X, shape, f16, 4) SUMS(X, shape, f32, 8)

// clang-format off
#define EACH_FORM(X)                                                                                         \
  MATRIX(X, 1, "") MATRIX(X, 2, "") MATRIX(X, 4, "")                                                         \
  MATRIX(X, 1, ".trans") MATRIX(X, 2, ".trans") MATRIX(X, 4, ".trans")                                       \
  X("movmatrix.sync.aligned.m8n8.trans.b16 r0, r0")                                                          \
  SHAPE(X, m16n16k16, 4, 4, 2, 2) SHAPE(X, m32n8k16, 8, 2, 4, 1) SHAPE(X, m8n32k16, 2, 8, 1, 4)              \
  FACTORS(X, m16n16k8, tf32, 4, 4) SUMS(X, m16n16k8, f32, 8) SUMS(X, m16n16k16, s32, 8)                      \
  FACTORS(X, m8n8k4, f64, X1, X1) SUMS(X, m8n8k4, f64, X2) SUMS(X, m8n8k32, s32, 2)                          \
  LOAD(X, a, row, m8n8k32, s4, 1) LOAD(X, b, col, m8n8k32, u4, 1)                                            \
  LOAD(X, a, row, m8n8k128, b1, 1) LOAD(X, b, col, m8n8k128, b1, 1)                                          \
  X("wmma.store.d.sync.aligned.row.m16n16k16.shared.f32 [tile], " V8 ", pitch")                              \
  X("wmma.store.d.sync.aligned.col.m32n8k16.f16 [any], " V4 ", pitch")
// clang-format on

constexpr int tile_size = 2048, lane_size = 12;

// The memory is a tile for shared memory, one that stays where it is, and the registers.
__global__ void move(int form, int pitch, Word* memory) {
  __shared__ alignas(128) Word tile[tile_size];
  for (unsigned index = threadIdx.x; index < tile_size; index += 32) tile[index] = memory[index];
  __syncwarp();
  Word* registers = memory + 2 * tile_size + threadIdx.x * lane_size;
  const auto shared = static_cast<Word>(__cvta_generic_to_shared(tile));
  asm volatile(
      ".reg .b32 r<8>, row, tile, pitch; .reg .f64 x<2>; .reg .b64 far, any;"
      "ld.v4.b32 {r0,r1,r2,r3}, [%0]; ld.v4.b32 {r4,r5,r6,r7}, [%0+16]; ld.v2.f64 {x0,x1}, [%0+32];"
      "mov.b32 row, %1; mov.b32 tile, %2; mov.b32 pitch, %3; cvta.to.global.u64 far, %4; mov.b64 any, %5;" ::"l"(
          registers),
      "r"(shared + threadIdx.x * 13 % 32 * 48), "r"(shared), "r"(pitch), "l"(memory + tile_size), "l"(tile)
      : "memory");
  int index = 0;
#define RUN(text) \
  if (index++ == form) asm volatile(text ";" ::: "memory");
  EACH_FORM(RUN)
  asm volatile(
      "st.v4.b32 [%0], {r0,r1,r2,r3}; st.v4.b32 [%0+16], {r4,r5,r6,r7}; st.v2.f64 [%0+32], {x0,x1};" ::"l"(registers));
  __syncwarp();
  for (unsigned word = threadIdx.x; word < tile_size; word += 32) memory[word] = tile[word];
}

int main(int argc, char** argv) {
  const Printer print(argc, argv);
  int form = 0;
  const auto run = [&](const std::string& text) {
    const DeviceWords memory(random_words(2 * tile_size + 32 * lane_size, 1));
    const bool tiny = text.find("m8n8k32") != std::string::npos || text.find("m8n8k128") != std::string::npos;
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy misreads a launch in a lambda
    move<<<1, 32>>>(form++, tiny ? 256 : 48, memory.data());
    print(text, memory.read());
  };
#define CHECK(text) run(text);
  EACH_FORM(CHECK)
}
