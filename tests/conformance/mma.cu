// mma and wmma.mma, in every shape and type, on every flavour of numbers.
#include "matrices.cuh"

using namespace conformance;

// A form writes d0-d7 from a0-a15, b0-b7, c0-c7 and the metadata e. With an x before them, these are pairs that hold
// doubles.
#define V1(r) "{" #r "0}"
#define V2(r) "{" #r "0," #r "1}"
#define V4(r) "{" #r "0," #r "1," #r "2," #r "3}"
#define V8(r) "{" #r "0," #r "1," #r "2," #r "3," #r "4," #r "5," #r "6," #r "7}"
#define OPERANDS(nd, na, nb, nc) " " V##nd(d) "," V##na(a) "," V##nb(b) "," V##nc(c)
#define DOUBLES(nd, na, nb) " " V##nd(xd) "," V##na(xa) "," V##nb(xb) "," V##nd(xc)

#define MMA(X, shape, sum, a, b, nd, na, nb) \
  X(a, b, sum, "mma.sync.aligned." #shape ".row.col." #sum "." #a "." #b "." #sum, OPERANDS(nd, na, nb, nd))
#define SPARSE(X, shape, sum, a, b, nd, n, selector)                                                    \
  X(a, b, sum, "mma.sp::ordered_metadata.sync.aligned." #shape ".row.col." #sum "." #a "." #b "." #sum, \
    OPERANDS(nd, n, n, nd) ", e, " #selector)
#define INTEGER(X, opcode, operands) X(integers, integers, integers, opcode, operands)
#define IMMA(X, form, nd, na, nb) INTEGER(X, "mma.sync.aligned.row.col." form, OPERANDS(nd, na, nb, nd))
#define SPARSE_IMMA(X, form, n, selector) \
  INTEGER(X, "mma.sp::ordered_metadata.sync.aligned.row.col." form, OPERANDS(4, n, n, 4) ", e, " #selector)
#define DMMA(X, opcode, nd, na, nb) X(f64, f64, f64, opcode ".f64.f64.f64.f64", DOUBLES(nd, na, nb))
#define VOLTA(X, layouts, d, c, nd, nc) \
  X(f16, f16, c, "mma.sync.aligned.m8n8k4." #layouts "." #d ".f16.f16." #c, OPERANDS(nd, 2, 2, nc))
#define WMMA "wmma.mma.sync.aligned.row.col."
#define WMMA_SHAPE(X, shape, na, nb, nia, nib)                                 \
  X(f16, f16, f16, WMMA #shape ".f16.f16", OPERANDS(4, 8, 8, 4))               \
  X(f16, f16, f16, WMMA #shape ".f32.f16", OPERANDS(8, 8, 8, 4))               \
  X(f16, f16, f32, WMMA #shape ".f16.f32", OPERANDS(4, 8, 8, 8))               \
  X(f16, f16, f32, WMMA #shape ".f32.f32", OPERANDS(8, 8, 8, 8))               \
  X(bf16, bf16, f32, WMMA #shape ".f32.bf16.bf16.f32", OPERANDS(8, na, nb, 8)) \
  INTEGER(X, WMMA #shape ".s32.s8.s8.s32.satfinite", OPERANDS(8, nia, nib, 8))

// clang-format off
#define EACH_FORM(X)                                                                                           \
  MMA(X, m16n8k8, f32, f16, f16, 4, 2, 1)      MMA(X, m16n8k16, f32, f16, f16, 4, 4, 2)                        \
  MMA(X, m16n8k8, f16, f16, f16, 2, 2, 1)      MMA(X, m16n8k16, f16, f16, f16, 2, 4, 2)                        \
  MMA(X, m16n8k8, f32, bf16, bf16, 4, 2, 1)    MMA(X, m16n8k16, f32, bf16, bf16, 4, 4, 2)                      \
  MMA(X, m16n8k4, f32, tf32, tf32, 4, 2, 1)    MMA(X, m16n8k8, f32, tf32, tf32, 4, 4, 2)                       \
  MMA(X, m16n8k16, f32, e5m2, e4m3, 4, 2, 1)   MMA(X, m16n8k32, f32, e4m3, e5m2, 4, 4, 2)                      \
  MMA(X, m16n8k16, f16, e5m2, e5m2, 2, 2, 1)   MMA(X, m16n8k32, f16, e4m3, e4m3, 2, 4, 2)                      \
  IMMA(X, "m8n8k16.s32.s8.u8.s32", 2, 1, 1)    IMMA(X, "m16n8k16.satfinite.s32.u8.s8.s32", 4, 2, 1)            \
  IMMA(X, "m16n8k32.s32.u8.u8.s32", 4, 4, 2)   IMMA(X, "m16n8k32.satfinite.s32.s8.s8.s32", 4, 4, 2)            \
  IMMA(X, "m8n8k32.s32.s4.u4.s32", 2, 1, 1)    IMMA(X, "m16n8k32.satfinite.s32.u4.s4.s32", 4, 2, 1)            \
  IMMA(X, "m16n8k64.s32.u4.u4.s32", 4, 4, 2)   IMMA(X, "m16n8k64.satfinite.s32.s4.s4.s32", 4, 4, 2)            \
  IMMA(X, "m8n8k128.s32.b1.b1.s32.xor.popc", 2, 1, 1)   IMMA(X, "m16n8k128.s32.b1.b1.s32.and.popc", 4, 2, 1)   \
  IMMA(X, "m16n8k256.s32.b1.b1.s32.xor.popc", 4, 4, 2)                                                         \
  DMMA(X, "mma.sync.aligned.m8n8k4.row.col", 2, 1, 1)   DMMA(X, "mma.sync.aligned.m16n8k4.row.col", 4, 2, 1)   \
  DMMA(X, "mma.sync.aligned.m16n8k8.row.col", 4, 4, 2)  DMMA(X, "mma.sync.aligned.m16n8k16.row.col", 4, 8, 4)  \
  DMMA(X, WMMA "m8n8k4.rz", 2, 1, 1)   DMMA(X, WMMA "m8n8k4.rm", 2, 1, 1)   DMMA(X, WMMA "m8n8k4.rp", 2, 1, 1) \
  VOLTA(X, row.col, f32, f32, 8, 8)    VOLTA(X, col.row, f32, f32, 8, 8)    VOLTA(X, row.row, f32, f16, 8, 4)  \
  VOLTA(X, row.col, f16, f16, 4, 4)    VOLTA(X, col.row, f16, f16, 4, 4)    VOLTA(X, col.col, f16, f16, 4, 4)  \
  VOLTA(X, row.row, f16, f16, 4, 4)    VOLTA(X, col.col, f32, f32, 8, 8)    VOLTA(X, row.row, f32, f32, 8, 8)  \
  SPARSE(X, m16n8k16, f32, f16, f16, 4, 2, 3)    SPARSE(X, m16n8k32, f16, f16, f16, 2, 4, 1)                   \
  SPARSE(X, m16n8k16, f32, bf16, bf16, 4, 2, 0)  SPARSE(X, m16n8k32, f32, bf16, bf16, 4, 4, 0)                 \
  SPARSE(X, m16n8k8, f32, tf32, tf32, 4, 2, 2)   SPARSE(X, m16n8k16, f32, tf32, tf32, 4, 4, 1)                 \
  SPARSE(X, m16n8k64, f32, e4m3, e5m2, 4, 4, 0)                                                                \
  SPARSE_IMMA(X, "m16n8k32.s32.s8.u8.s32", 2, 1)  SPARSE_IMMA(X, "m16n8k64.satfinite.s32.s8.s8.s32", 4, 0)     \
  SPARSE_IMMA(X, "m16n8k64.s32.u4.s4.s32", 2, 1)  SPARSE_IMMA(X, "m16n8k128.s32.s4.s4.s32", 4, 0)              \
  WMMA_SHAPE(X, m16n16k16, 4, 4, 2, 2)  WMMA_SHAPE(X, m32n8k16, 8, 2, 4, 1)  WMMA_SHAPE(X, m8n32k16, 2, 8, 1, 4) \
  X(tf32, tf32, f32, WMMA "m16n16k8.f32.tf32.tf32.f32", OPERANDS(8, 4, 4, 8))                                  \
  INTEGER(X, WMMA "m8n8k32.s32.s4.s4.s32", OPERANDS(2, 1, 1, 2))                                               \
  INTEGER(X, "wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", OPERANDS(2, 1, 1, 2))
// clang-format on

// The words of each matrix, in each lane.
constexpr int a_words = 16, words = 8;
constexpr int a_size = 32 * a_words, size = 32 * words, batch_size = a_size + 2 * size + 32;

#define SPLIT(r)                                                                                           \
  "mov.b64 {" #r "0," #r "1},x" #r "0; mov.b64 {" #r "2," #r "3},x" #r "1; mov.b64 {" #r "4," #r "5},x" #r \
  "2; mov.b64 {" #r "6," #r "7},x" #r "3;"

__global__ void multiply(int form, const Word* batches, Word* results) {
  const Word* batch = batches + blockIdx.x * batch_size;
  const unsigned lane = threadIdx.x;
  asm volatile(
      ".reg .b32 a<8>, b<8>, c<8>, d<8>, e; .reg .b64 xa<8>, xb<4>, xc<4>, xd<4>;"
      "ld.v2.b64 {xa0, xa1}, [%0]; ld.v2.b64 {xa2, xa3}, [%0+16]; ld.v2.b64 {xa4, xa5}, [%0+32];"
      "ld.v2.b64 {xa6, xa7}, [%0+48]; ld.v2.b64 {xb0, xb1}, [%1]; ld.v2.b64 {xb2, xb3}, [%1+16];"
      "ld.v2.b64 {xc0, xc1}, [%2]; ld.v2.b64 {xc2, xc3}, [%2+16]; ld.b32 e, [%3];" SPLIT(a) SPLIT(b) SPLIT(
          c) "mov.b64 xd0, 0; mov.b64 xd1, 0; mov.b64 xd2, 0; mov.b64 xd3, 0;" SPLIT(d)::"l"(batch + lane * a_words),
      "l"(batch + a_size + lane * words), "l"(batch + a_size + size + lane * words),
      "l"(batch + a_size + 2 * size + lane));
  int index = 0;
#define RUN(a, b, sum, opcode, operands)           \
  if (index++ == form) {                           \
    asm volatile(opcode operands ";");             \
    if ((sum).width == 64) asm volatile(SPLIT(d)); \
  }
  EACH_FORM(RUN)
  asm volatile("st.v4.b32 [%0], {d0, d1, d2, d3}; st.v4.b32 [%0+16], {d4, d5, d6, d7};" ::"l"(
      results + blockIdx.x * size + lane * words));
}

int main(int argc, char** argv) {
  const Printer print(argc, argv);
  int form = 0;
  const auto run = [&](Format a, Format b, Format sum, const char* opcode) {
    Words batches;
    for (int index = 0; index < 2 * flavours; ++index) {
      const auto flavour = static_cast<Flavour>(index / 2);
      draw(batches, a_size, flavour, Role::a, a, sum);
      draw(batches, size, flavour, Role::b, b, sum);
      draw(batches, size, flavour, Role::c, sum, sum);
      draw_metadata(batches, 32, a);
    }
    const DeviceWords operands(batches), results(Words(2 * flavours * size));
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy misreads a launch in a lambda
    multiply<<<2 * flavours, 32>>>(form++, operands.data(), results.data());
    print(opcode, results.read());
  };
#define CHECK(a, b, sum, opcode, operands) run(a, b, sum, opcode);
  EACH_FORM(CHECK)
}
