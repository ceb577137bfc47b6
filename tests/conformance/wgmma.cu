// wgmma: every type on every flavour of numbers, and then descriptors of every swizzle with odd starts and strides.
#include "matrices.cuh"

using namespace conformance;

// A form updates d0-d31, given the descriptors da and db or the registers a0-a3, the metadata e and the predicate p.
#define D2 "{d0,d1}"
#define D4 "{d0,d1,d2,d3}"
#define D8 "{d0,d1,d2,d3,d4,d5,d6,d7}"
#define D32                                                                                                         \
  "{d0,d1,d2,d3,d4,d5,d6,d7,d8,d9,d10,d11,d12,d13,d14,d15,d16,d17,d18,d19,d20,d21,d22,d23,d24,d25,d26,d27,d28,d29," \
  "d30,d31}"
#define RS "{a0,a1,a2,a3},db,"
#define SS "da,db,"
#define FLOAT(X, shape, sum, a, b, registers, operands) X(a, b, sum, #shape "." #sum "." #a "." #b, registers, operands)
#define INTEGER(X, form, registers, operands) X(integers, integers, integers, form, registers, operands)

#define EACH_FORM(X)                                              \
  FLOAT(X, m64n8k16, f32, f16, f16, D4, SS "p,1,1,0,0")           \
  FLOAT(X, m64n16k16, f16, f16, f16, D4, RS "p,-1,1,0")           \
  FLOAT(X, m64n128k16, f16, f16, f16, D32, SS "p,1,-1,1,1")       \
  FLOAT(X, m64n64k16, f32, bf16, bf16, D32, SS "p,-1,-1,1,0")     \
  FLOAT(X, m64n16k16, f32, bf16, bf16, D8, RS "p,1,1,1")          \
  FLOAT(X, m64n8k8, f32, tf32, tf32, D4, RS "p,1,1")              \
  FLOAT(X, m64n16k8, f32, tf32, tf32, D8, SS "p,-1,1")            \
  FLOAT(X, m64n8k32, f32, e4m3, e4m3, D4, RS "p,1,1")             \
  FLOAT(X, m64n8k32, f32, e5m2, e5m2, D4, RS "p,1,1")             \
  FLOAT(X, m64n16k32, f32, e5m2, e4m3, D8, SS "p,1,-1")           \
  FLOAT(X, m64n8k32, f16, e4m3, e5m2, D2, RS "p,1,1")             \
  INTEGER(X, "m64n16k32.s32.u8.s8", D8, SS "p")                   \
  INTEGER(X, "m64n8k32.satfinite.s32.s8.s8", D4, RS "p")          \
  INTEGER(X, "m64n16k256.s32.b1.b1.and.popc", D8, SS "p")         \
  FLOAT(X, sp.m64n16k32, f32, f16, f16, D8, SS "e,1,p,1,1,0,0")   \
  FLOAT(X, sp.m64n16k32, f32, bf16, bf16, D8, SS "e,0,p,1,1,1,1") \
  FLOAT(X, sp.m64n8k16, f32, tf32, tf32, D4, RS "e,1,p,1,1")      \
  FLOAT(X, sp.m64n8k64, f32, e4m3, e5m2, D4, RS "e,0,p,1,1")      \
  INTEGER(X, "sp.m64n8k64.s32.s8.u8", D4, SS "e,0,p")

constexpr int threads = 128, sums = 32;
constexpr int a_size = 12 * 256, b_size = 20 * 256, sums_size = threads * sums;
constexpr int batch_size = a_size + b_size + sums_size + threads;
constexpr int layouts = 24, batches = flavours + layouts;

// Without the address of the matrix.
__device__ std::uint64_t descriptor(int layout) {
  if (layout < 0) return 128 / 16 << 16 | std::uint64_t{512 / 16} << 32;
  const std::uint64_t swizzle = layout % 4, variant = layout / 4;
  constexpr std::uint64_t starts = 0x18'18'12'02'00'00, leading = 0x15'40'10'20'40'08, strides = 0x23'40'20'40'30'40;
  const auto pick = [&](std::uint64_t bytes) { return bytes >> 8 * variant & 0xff; };
  return pick(starts) | pick(leading) << 16 | pick(strides) << 32 | (variant >= 4 ? 3ULL : 0) << 49 | swizzle << 62;
}

// clang-format off
#define MOVE_SUMS(MOVE)                                                                                \
  MOVE(0, "d0,d1,d2,d3") MOVE(16, "d4,d5,d6,d7") MOVE(32, "d8,d9,d10,d11") MOVE(48, "d12,d13,d14,d15") \
  MOVE(64, "d16,d17,d18,d19") MOVE(80, "d20,d21,d22,d23") MOVE(96, "d24,d25,d26,d27") MOVE(112, "d28,d29,d30,d31")
// clang-format on
#define LOAD(offset, registers) "ld.v4.b32 {" registers "}, [%0+" #offset "];"
#define STORE(offset, registers) "st.v4.b32 [%0+" #offset "], {" registers "};"

__global__ void multiply(int form, Word* operands) {
  __shared__ alignas(1024) Word tiles[a_size + b_size];
  Word* batch = operands + blockIdx.x * batch_size;
  for (unsigned index = threadIdx.x; index < a_size + b_size; index += threads) tiles[index] = batch[index];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();

  const std::uint64_t a = descriptor(static_cast<int>(blockIdx.x) - flavours) + __cvta_generic_to_shared(tiles) / 16;
  Word* own_sums = batch + a_size + b_size + threadIdx.x * sums;
  asm volatile(
      ".reg .b32 a<4>, d<32>, e; .reg .b64 da, db; .reg .pred p;" MOVE_SUMS(LOAD)
      "ld.v4.b32 {a0,a1,a2,a3}, [%1]; ld.b32 e, [%2]; mov.b64 da, %3; mov.b64 db, %4; setp.ne.u32 p, %5, 15;"
      ::"l"(own_sums), "l"(batch + 4 * threadIdx.x), "l"(batch + batch_size - threads + threadIdx.x), "l"(a),
      "l"(a + a_size / 4), "r"(blockIdx.x));
  int index = 0;
#define RUN(a, b, sum, opcode, registers, operands)                                                          \
  if (index++ == form)                                                                                       \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." opcode " " registers "," operands \
                 "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  EACH_FORM(RUN)
  asm volatile(MOVE_SUMS(STORE)::"l"(own_sums));
}

int main(int argc, char** argv) {
  const Printer print(argc, argv);
  int form = 0;
  const auto run = [&](Format a, Format b, Format sum, const std::string& name) {
    Words words;
    for (int index = 0; index < batches; ++index) {
      const auto flavour = index < flavours ? static_cast<Flavour>(index) : Flavour::exact;
      draw(words, a_size, flavour, Role::a, a, sum);
      draw(words, b_size, flavour, Role::b, b, sum);
      draw(words, sums_size, flavour, Role::c, sum, sum);
      draw_metadata(words, threads, a);
    }
    const DeviceWords operands(words);
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy misreads a launch in a lambda
    multiply<<<batches, threads>>>(form++, operands.data());
    const Words after = operands.read();
    std::array<Words, 2> results;
    for (int index = 0; index < batches; ++index)
      std::copy_n(&after[index * batch_size + a_size + b_size], sums_size, back_inserter(results[index >= flavours]));
    print("numbers of " + name, results[0]);
    print("layouts of " + name, results[1]);
  };
#define CHECK(a, b, sum, opcode, registers, operands) run(a, b, sum, opcode " " operands);
  EACH_FORM(CHECK)
}
