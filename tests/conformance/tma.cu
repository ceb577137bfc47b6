// TMA: boxes, im2col, bulk copies and reductions, multicast, st.async, red.async, and maps that a kernel edits.
#include "boxes.cuh"

using namespace conformance;

// A form runs in each block of a cluster of two. %0 is its tile and %1 its mbarrier, %2 and %3 are the other's, %4 is
// global memory of its own, %5 a tensor map, %6 its rank, and %7 and %8 are a word and two words of each thread's own.
#define SIGNAL ".mbarrier::complete_tx::bytes"
#define TO_GLOBAL(X, operation) \
  X(0, 1, "cp.reduce.async.bulk.global.shared::cta.bulk_group." operation " [%4], [%0], 2048")
#define TO_OTHER(X, operation) \
  X(1024, 1, "cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNAL "." operation " [%2+2048], [%0], 1024, [%3]")
#define RED(X, bytes, operation, value) \
  X(32 * (bytes), 32, "red.async.relaxed.cluster.shared::cluster" SIGNAL "." operation " [%2], " value ", [%3]")

// clang-format off
// The bytes that each block gets, the threads that take part, and the form.
#define EACH_FORM(X)                                                                                                \
  X(528, 1, "cp.async.bulk.shared::cluster.global" SIGNAL " [%0+16], [%4+48], 528, [%1]")                           \
  X(512, 32, "mad.lo.u32 at, %9, 32, %2; cp.async.bulk.shared::cluster.global" SIGNAL " [at], [%4], 16, [%3]")      \
  X(512, 1, "mad.lo.u32 at, %6, 512, %0; cp.async.bulk.shared::cluster.global" SIGNAL ".multicast::cluster [at], [%4], 256, [%1], 3") \
  X(1024, 1, "cp.async.bulk.shared::cluster.shared::cta" SIGNAL " [%2+2048], [%0+32], 1024, [%3]")                  \
  X(0, 1, "cp.async.bulk.prefetch.L2.global [%4], 64; cp.async.bulk.global.shared::cta.bulk_group [%4+16], [%0+32], 1040") \
  X(2048, 1, "mad.lo.u32 at, %6, 1024, %0; cp.async.bulk.tensor.2d.shared::cluster.global" SIGNAL ".multicast::cluster [at], [%5, {8, %6}], [%1], 3") \
  X(1024, 1, "cp.async.bulk.prefetch.tensor.2d.L2.global [%5, {0, 0}]; cp.async.bulk.tensor.2d.shared::cluster.global" SIGNAL " [%2], [%5, {0, %6}], [%3]") \
  TO_GLOBAL(X, "add.f32")  TO_GLOBAL(X, "add.f64")  TO_GLOBAL(X, "add.noftz.f16")  TO_GLOBAL(X, "add.noftz.bf16")   \
  TO_GLOBAL(X, "min.f16")  TO_GLOBAL(X, "max.bf16") TO_GLOBAL(X, "min.s64")        TO_GLOBAL(X, "add.u64")          \
  TO_GLOBAL(X, "inc.u32")  TO_GLOBAL(X, "xor.b64")                                                                  \
  TO_OTHER(X, "add.u64")   TO_OTHER(X, "max.s32")   TO_OTHER(X, "dec.u32")         TO_OTHER(X, "and.b32")           \
  X(128, 32, "mad.lo.u32 at, %9, 8, %2; st.async.shared::cluster" SIGNAL ".b32 [at], %7, [%3]")                     \
  X(512, 32, "mad.lo.u32 at, %9, 16, %2; st.async.weak.shared::cluster" SIGNAL ".v2.b64 [at], {%8, 5}, [%3]")       \
  X(512, 32, "mad.lo.u32 at, %9, 32, %2; st.async.shared::cluster" SIGNAL ".v4.b32 [at], {%7, %6, 1, %9}, [%3]")    \
  RED(X, 4, "add.u32", "%7")  RED(X, 4, "min.s32", "%7")  RED(X, 4, "xor.b32", "%7")  RED(X, 8, "add.u64", "%8")
// clang-format on

__global__ void __cluster_dims__(2)
    exchange(const __grid_constant__ CUtensorMap map, int form, Word bytes, Word* memory) {
  __shared__ Stage stage;
  Word* own = memory + blockIdx.x * tile_words;
  stage.open(own, bytes);
  const Word tile = shared_address(stage.tile), mbarrier = shared_address(&stage.mbarrier);
  Word other_tile = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(other_tile) : "r"(tile), "r"(blockIdx.x ^ 1));
  const Word word = own[threadIdx.x];
  int index = 0;
#define RUN(bytes, threads, text)                                                                                     \
  if (index++ == form && threadIdx.x < (threads))                                                                     \
    asm volatile("{ .reg .b32 at; " text "; }" ::"r"(tile), "r"(mbarrier), "r"(other_tile),                           \
                 "r"(other_tile + mbarrier - tile), "l"(own + 2 * tile_words), "l"(&map), "r"(blockIdx.x), "r"(word), \
                 "l"(word * 0x1234'5679ULL), "r"(threadIdx.x)                                                         \
                 : "memory");
  EACH_FORM(RUN)
  stage.close(own);
}

// Turns a map of 2D words into one of 3D halves, in shared memory, and then uses it from global memory.
__global__ void edit_map(const __grid_constant__ CUtensorMap map, CUtensorMap* edited, Word* memory) {
  __shared__ Stage stage;
  __shared__ alignas(128) CUtensorMap copy;
#define REPLACE(field, operands) "tensormap.replace.tile." field ".shared::cta.b1024.b32 [%0], " operands ";"
  if (threadIdx.x == 0) {
    copy = map;
    asm volatile(
        "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
        "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 0, 96;"
        "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 1, 1600;" REPLACE("rank", "2") REPLACE(
            "elemtype", "10") REPLACE("swizzle_mode", "2") REPLACE("fill_mode", "1") REPLACE("global_dim", "0, 24")
            REPLACE("global_dim", "1, 7") REPLACE("global_dim", "2, 3") REPLACE("box_dim", "0, 32")
                REPLACE("box_dim", "1, 8") REPLACE("box_dim", "2, 2") REPLACE("element_stride", "1, 2")
                    REPLACE("element_stride", "2, 1") REPLACE("interleave_layout", "0")::"r"(shared_address(&copy)),
        "l"(memory + tile_words + 64)
        : "memory");
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(edited),
      "r"(shared_address(&copy))
      : "memory");
  stage.open(memory, 512);
  if (threadIdx.x == 0) start_move(stage, edited, 3, {Move::load, {0, 2, 1}});
  stage.close(memory);
}

#define PIXELS(dimensions, coordinates, offsets)                                                                 \
  if (rank == (dimensions) && box.move == Move::load)                                                            \
    BOX("cp.async.bulk.tensor." #dimensions "d.shared::cluster.global.im2col" SIGNAL " [%0], [%1, {" coordinates \
        "}], [%2], {" offsets "}");                                                                              \
  if (rank == (dimensions) && box.move == Move::store)                                                           \
    BOX("cp.async.bulk.tensor." #dimensions "d.global.shared::cta.im2col_no_offs.bulk_group [%1, {" coordinates  \
        "}], [%0]");

__global__ void move_pixels(const __grid_constant__ CUtensorMap encoded, int rank, BoxMove box, Word bytes,
                            Word* memory) {
  __shared__ Stage stage;
  stage.open(memory, box.move == Move::load ? bytes : 0);
  const Word tile = shared_address(stage.tile), mbarrier = shared_address(&stage.mbarrier);
  const CUtensorMap* map = &encoded;
  const int* at = box.corner;
  if (threadIdx.x == 0) {
    PIXELS(3, "%3,%4,%5", "2")
    PIXELS(4, "%3,%4,%5,%6", "1,2")
    PIXELS(5, "%3,%4,%5,%6,%7", "0,1,1")
  }
  stage.close(memory);
}

#define TYPE(name) CU_TENSOR_MAP_DATA_TYPE_##name

void move_boxes(const Printer& print) {
  const auto both_ways = [&](const std::string& name, const Tensor& tensor, BoxMove box) {
    print("load " + name, run(tensor, box));
    box.move = Move::store;
    print("store " + name, run(tensor, box));
  };
  both_ways("1D", {TYPE(UINT8), {1000}, {208}}, {Move::load, {800}});
  both_ways("2D", {TYPE(UINT16), {67, 30}, {24, 9}}, {Move::load, {48, 25}, 128});
  both_ways("3D", {TYPE(FLOAT32), {9, 5, 6}, {8, 3, 4}}, {Move::load, {4, 1, 3}});
  both_ways("4D", {TYPE(INT64), {5, 4, 3, 5}, {4, 2, 3, 2}}, {Move::load, {2, 3, 0, 2}});
  both_ways("5D", {TYPE(FLOAT16), {20, 3, 4, 3, 4}, {16, 2, 3, 2, 3}}, {Move::load, {8, 1, 2, 0, 2}});
  both_ways("outside", {TYPE(UINT32), {16, 16}, {8, 8}}, {Move::load, {16, 3}});
  both_ways("with steps", {TYPE(UINT32), {20, 17, 9}, {8, 11, 6}, {}, {1, 3, 2}}, {Move::load, {4, 9, 1}});
  print("load before the start", run({TYPE(UINT32), {10, 6}, {16, 9}, {}, {1, 2}}, {Move::load, {-4, -3}}));

  for (const Word span : {32, 64, 128})
    for (const Word row : {span, span / 2})
      for (const Word offset : {0, 384}) {
        const auto swizzle = static_cast<CUtensorMapSwizzle>(span / 64 + 1);
        both_ways("swizzle " + std::to_string(span) + " rows " + std::to_string(row) + " at " + std::to_string(offset),
                  {TYPE(BFLOAT16), {72, 30}, {row / 2, 19}, swizzle}, {Move::load, {16, 13}, offset});
      }
  for (const auto type : {TYPE(FLOAT16), TYPE(BFLOAT16), TYPE(FLOAT32), TYPE(FLOAT64), TYPE(FLOAT32_FTZ),
                          TYPE(TFLOAT32), TYPE(TFLOAT32_FTZ)}) {
    const Tensor tensor{type, {29, 14}, {32, 16}, {}, {1, 1}, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA};
    both_ways("filled with NaN, type " + std::to_string(type), tensor, {});
  }
}

void move_columns(const Printer& print) {
  const auto move = [&](const std::string& name, const Tensor& tensor, const BoxMove& box) {
    const DeviceWords memory(edgy_words());
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy misreads a launch in a lambda
    move_pixels<<<1, 32>>>(tensor.encode(memory.data() + tile_words), static_cast<int>(tensor.extent.size()), box,
                           tensor.box_bytes(), memory.data());
    print("im2col " + name, memory.read());
  };
  move("load 3D", {TYPE(UINT32), {12, 9, 5}, {8, 40}, {}, {1, 1, 1}, {}, {-1}, {-2}}, {Move::load, {8, 3, 1}});
  move("load 4D",
       {TYPE(FLOAT16), {32, 7, 6, 3}, {32, 60}, CU_TENSOR_MAP_SWIZZLE_64B, {1, 1, 1, 1}, {}, {-1, -2}, {-1, 1}},
       {Move::load, {0, -1, 2, 0}});
  move("load 4D with steps", {TYPE(UINT32), {4, 9, 8, 4}, {4, 70}, {}, {1, 2, 3, 1}, {}, {-1, -1}, {0, -1}},
       {Move::load, {0, 3, 2, 0}});
  move("load 5D", {TYPE(UINT8), {16, 4, 3, 4, 2}, {16, 99}, {}, {1, 1, 1, 2, 1}, {}, {0, -1, -1}, {-1, 0, 1}},
       {Move::load, {0, 1, 0, -1, 0}});
  move("store 3D", {TYPE(UINT32), {12, 9, 5}, {8, 40}, {}, {1, 1, 1}, {}, {0}, {0}}, {Move::store, {8, 3, 1}});
  move("store 4D", {TYPE(UINT32), {8, 7, 6, 3}, {8, 50}, CU_TENSOR_MAP_SWIZZLE_32B, {1, 1, 1, 1}, {}, {0, 0}, {0, 0}},
       {Move::store, {0, 2, 4, 1}});
  move("load 4D between steps", {TYPE(UINT32), {4, 9, 8, 4}, {4, 70}, {}, {1, 2, 3, 2}, {}, {-1, -1}, {0, -1}},
       {Move::load, {0, 2, 1, 0}});
}

void reduce_boxes(const Printer& print) {
  const auto reduce = [&](CUtensorMapDataType type, Move first, Move last) {
    for (int move = static_cast<int>(first); move <= static_cast<int>(last); ++move)
      print("reduction " + std::to_string(move) + ", type " + std::to_string(type),
            run({type, {40, 20}, {16, 24}, CU_TENSOR_MAP_SWIZZLE_NONE}, {static_cast<Move>(move), {8, 1}}));
  };
  reduce(TYPE(UINT32), Move::add, Move::bit_xor);
  for (const auto type : {TYPE(INT32), TYPE(UINT64), TYPE(FLOAT16), TYPE(BFLOAT16)}) reduce(type, Move::add, Move::max);
  for (const auto type : {TYPE(FLOAT32), TYPE(FLOAT32_FTZ), TYPE(FLOAT64)}) reduce(type, Move::add, Move::add);
  reduce(TYPE(INT64), Move::min, Move::max);
}

int main(int argc, char** argv) {
  const Printer print(argc, argv);
  move_boxes(print);

  const Tensor tensor{TYPE(UINT32), {48, 9}, {32, 8}, CU_TENSOR_MAP_SWIZZLE_128B};
  int form = 0;
  const auto run_form = [&](Word bytes, const char* text) {
    const DeviceWords memory(edgy_words(2));
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy misreads a launch in a lambda
    exchange<<<2, 32>>>(tensor.encode(memory.data() + 2 * tile_words), form++, bytes, memory.data());
    print(text, memory.read());
  };
#define CHECK(bytes, threads, text) run_form(bytes, text);
  EACH_FORM(CHECK)

  reduce_boxes(print);
  const DeviceWords memory(edgy_words()), edited(Words(32));
  edit_map<<<1, 32>>>(tensor.encode(memory.data()), reinterpret_cast<CUtensorMap*>(edited.data()), memory.data());
  print("tensormap.replace", memory.read());
  move_columns(print);
}
