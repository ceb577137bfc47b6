#pragma once

#include <cuda.h>

#include <array>

#include "words.cuh"

// Copies of one box between a tensor and a tile of shared memory.
namespace conformance {

enum class Move : std::uint8_t { load, store, add, min, max, inc, dec, bit_and, bit_or, bit_xor };

inline void* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  return function;
}
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(driver_function(#name))

struct Tensor {
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  std::vector<cuuint64_t> extent;
  std::vector<cuuint32_t> box;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  std::array<cuuint32_t, 5> step{1, 1, 1, 1, 1};
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  std::vector<int> lower_corner{}, upper_corner{};  // for im2col, whose box is the channels and the pixels

  Word element_bytes() const { return std::array<Word, 13>{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4}[type]; }

  Word box_bytes() const {
    Word bytes = element_bytes();
    if (!lower_corner.empty()) return bytes * box[0] * box[1];
    for (std::size_t axis = 0; axis < box.size(); ++axis) bytes *= (box[axis] + step[axis] - 1) / step[axis];
    return bytes;
  }

  // Each stride has some padding.
  CUtensorMap encode(void* address) const {
    std::array<cuuint64_t, 5> strides{};
    for (std::size_t axis = 0; axis < extent.size(); ++axis)
      strides[axis] = extent[axis] * (axis == 0 ? element_bytes() : strides[axis - 1]) / 16 * 16 + 32;
    CUtensorMap map;
    const CUresult result =
        lower_corner.empty()
            ? DRIVER(cuTensorMapEncodeTiled)(&map, type, extent.size(), address, extent.data(), strides.data(),
                                             box.data(), step.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                                             CU_TENSOR_MAP_L2_PROMOTION_NONE, fill)
            : DRIVER(cuTensorMapEncodeIm2col)(&map, type, extent.size(), address, extent.data(), strides.data(),
                                              lower_corner.data(), upper_corner.data(), box[0], box[1], step.data(),
                                              CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                              fill);
    check(static_cast<cudaError_t>(result));
    reinterpret_cast<std::uint64_t*>(&map)[1] &= ~(1ULL << 21);  // as CuTe does for small tensors
    return map;
  }
};

struct BoxMove {
  Move move = Move::load;
  int corner[5]{};
  Word offset = 0;  // in the tile
};

constexpr int tile_words = 1024, tensor_words = 8192;

inline __device__ Word shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// A block's tile and mbarrier. The block is one warp.
struct Stage {
  alignas(1024) Word tile[tile_words];
  std::uint64_t mbarrier;

  __device__ void open(const Word* words, Word expected_bytes) {
    for (unsigned index = threadIdx.x; index < tile_words; index += 32) tile[index] = words[index];
    if (threadIdx.x == 0)
      asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
                       shared_address(&mbarrier)),
                   "r"(expected_bytes));
    asm volatile("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }

  // Leaves the words as they were if the expected bytes never come.
  __device__ void close(Word* words) {
    asm volatile(
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; barrier.cluster.arrive; barrier.cluster.wait;" ::
            : "memory");
    Word complete = 0;
    for (int tries = 0; tries < 10'000 && complete == 0; ++tries)
      asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                   : "=r"(complete)
                   : "r"(shared_address(&mbarrier))
                   : "memory");
    for (unsigned index = threadIdx.x; complete != 0 && index < tile_words; index += 32) words[index] = tile[index];
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }
};

#define BOX(text)                                                                                             \
  asm volatile(text ";" ::"r"(tile), "l"(map), "r"(mbarrier), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), \
               "r"(at[4])                                                                                     \
               : "memory")
#define COPY_BOX(dimensions, coordinates)                                                             \
  if (rank == (dimensions) && box.move == Move::load)                                                 \
    BOX("cp.async.bulk.tensor." #dimensions                                                           \
        "d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" coordinates "}], [%2]"); \
  if (rank == (dimensions) && box.move == Move::store)                                                \
    BOX("cp.async.bulk.tensor." #dimensions "d.global.shared::cta.tile.bulk_group [%1, {" coordinates "}], [%0]");
#define REDUCE_BOX(name, operation) \
  if (box.move == Move::name)       \
    BOX("cp.reduce.async.bulk.tensor.2d.global.shared::cta." operation ".bulk_group [%1, {%3,%4}], [%0]");

inline __device__ void start_move(Stage& stage, const void* map, int rank, const BoxMove& box) {
  const Word tile = shared_address(stage.tile) + box.offset, mbarrier = shared_address(&stage.mbarrier);
  const int* at = box.corner;
  COPY_BOX(1, "%3")
  COPY_BOX(2, "%3,%4")
  COPY_BOX(3, "%3,%4,%5")
  COPY_BOX(4, "%3,%4,%5,%6")
  COPY_BOX(5, "%3,%4,%5,%6,%7")
  REDUCE_BOX(add, "add")
  REDUCE_BOX(min, "min")
  REDUCE_BOX(max, "max")
  REDUCE_BOX(inc, "inc")
  REDUCE_BOX(dec, "dec")
  REDUCE_BOX(bit_and, "and")
  REDUCE_BOX(bit_or, "or")
  REDUCE_BOX(bit_xor, "xor")
}

__global__ void move_box(const __grid_constant__ CUtensorMap map, int rank, BoxMove box, Word bytes, Word* tile) {
  __shared__ Stage stage;
  stage.open(tile, box.move == Move::load ? bytes : 0);
  if (threadIdx.x == 0) start_move(stage, &map, rank, box);
  stage.close(tile);
}

// Tiles and then a tensor. Among the random words are zeros, subnormals, infinities, NaNs and ties of several formats.
inline Words edgy_words(int tiles = 1) {
  constexpr std::array<Word, 16> edges{0,           0x8000'0000, 0x8000'8000, 1,           0x0001'3000, 0x807f'ffff,
                                       0x0080'0001, 0x7f80'0000, 0x7f80'0001, 0xffff'ffff, 0x7f7f'ffff, 0x3f80'1000,
                                       0x3f80'3000, 0x7c00'fc00, 0x7ff0'0000, 0x0040'0000};
  Words words = random_words(tiles * tile_words + tensor_words, 2);
  for (Word& word : words) word = word % 2 == 0 ? edges[word / 2 % 16] : word ^ word >> 16;
  return words;
}

inline Words run(const Tensor& tensor, const BoxMove& box) {
  const DeviceWords memory(edgy_words());
  move_box<<<1, 32>>>(tensor.encode(memory.data() + tile_words), static_cast<int>(tensor.box.size()), box,
                      tensor.box_bytes(), memory.data());
  return memory.read();
}

}  // namespace conformance
