// The loop over K: ldmatrix and mma.sync, for 64 x 64 sums a warp.
#pragma once

#include "gemm/mma/feed.cuh"

namespace bankshot::kernels::mma {

constexpr int blocks = warp_tile / 16;

using WarpMma = decltype(cute::make_tiled_mma(cute::SM80_16x8x16_F32F16F16F32_TN{},
                                              cute::Layout<cute::Shape<cute::_1, cute::_1, cute::_1>>{},
                                              cute::Tile<cute::_16, cute::_16, cute::_16>{}));
template <class T>
using Instruction = std::conditional_t<std::is_same_v<T, __half>, cute::SM80_16x8x16_F32F16F16F32_TN,
                                       cute::SM80_16x8x16_F32BF16BF16F32_TN>;

// One part (16 of K) of a warp's operand: blocks of 16 rows, each four 8 x 8 matrices.
using Registers = uint32_t[blocks][4];

// ldmatrix.trans turns an MN-major slab into the K-major order that mma.sync takes.
template <bool is_a, bool k_major>
class Reader {
 public:
  BANKSHOT_DEVICE explicit Reader(const Bits* slab) {
    const auto tensor = cute::make_tensor(cute::make_smem_ptr(slab), Slab<k_major>{});
    const uint32_t first =
        shared_address(&tiled_copy().get_slice(thread_index() % warp_lanes).partition_S(tensor)(0, 0, 0));
#pragma unroll
    for (int i = 0; i < tile_k / 16; ++i) {
      along_line_[i] = first ^ i * 16 * sizeof(Bits);  // a move along a line commutes with the swizzle's XOR
      asm volatile("" : "+r"(along_line_[i]));
    }
  }

  BANKSHOT_DEVICE void read(Registers& registers, int stage, int part, int block) const {
    // A move by 16 lines keeps the swizzle's phase.
    const uint32_t address = along_line_[k_major ? part : block] + stage + (k_major ? block : part) * 16 * line_bytes;
    uint32_t* r = registers[block];
    Ldmatrix::copy(*static_cast<const cute::uint128_t*>(__cvta_shared_to_generic(address)), r[0], r[1], r[2], r[3]);
  }

 private:
  using Ldmatrix = std::conditional_t<k_major, cute::SM75_U32x4_LDSM_N, cute::SM75_U16x8_LDSM_T>;

  static BANKSHOT_DEVICE auto tiled_copy() {
    if constexpr (is_a) {
      return cute::make_tiled_copy_A(cute::Copy_Atom<Ldmatrix, Bits>{}, WarpMma{});
    } else {
      return cute::make_tiled_copy_B(cute::Copy_Atom<Ldmatrix, Bits>{}, WarpMma{});
    }
  }

  uint32_t along_line_[tile_k / 16];
};

// Multiplies a quarter of the warp's columns. Each instruction shares an operand with the one before.
template <class T>
BANKSHOT_DEVICE void multiply(float (&sums)[Fragment::size], const Registers& a, const Registers& b, int block) {
#pragma unroll
  for (int n = 2 * block; n < 2 * block + 2; ++n) {
#pragma unroll
    for (int i = 0; i < blocks; ++i) {
      const int m = n % 2 == 0 ? i : blocks - 1 - i;
      float* d = sums + m * 32 + n * 4;
      const uint32_t *x = a[m], *y = b[block] + n % 2 * 2;
      Instruction<T>::fma(d[0], d[1], d[2], d[3], x[0], x[1], x[2], x[3], y[0], y[1], d[0], d[1], d[2], d[3]);
    }
  }
}

template <class Kernel>
BANKSHOT_DEVICE void wait_for_stage() {
  wait_for_copies<Kernel::stages - 2>();
  __syncthreads();
}

// Multiplies `steps` stages, and loads as many. On entry and on return the next stage is full, and no warp is reading
// the free one.
//
// ldmatrix queues behind copies, so they go out in one burst where the next read is furthest away.
template <class Kernel, class Layouts>
BANKSHOT_DEVICE void accumulate(float (&sums)[Fragment::size], Feed<Kernel, Layouts>& feed, int steps, const Bits* ring,
                                Cursor<Kernel>& cursor, int warp_m, int warp_n) {
  const Reader<true, Layouts::a_k_major> a_reader(ring + warp_m * slab_elements);
  const Reader<false, Layouts::b_k_major> b_reader(ring + (Kernel::warps_m + warp_n) * slab_elements);
  Registers a[2], b[2];  // the next part is read while this one is multiplied
  const auto read = [&](int part) {
    // In the order of their use.
    b_reader.read(b[part % 2], cursor.reading, part, 0);
#pragma unroll
    for (int block = 0; block < blocks; ++block) a_reader.read(a[part % 2], cursor.reading, part, block);
#pragma unroll
    for (int block = 1; block < blocks; ++block) b_reader.read(b[part % 2], cursor.reading, part, block);
  };
  const auto multiply_blocks = [&](int part, int first, int end) {
#pragma unroll
    for (int block = first; block < end; ++block)
      multiply<typename Kernel::Element>(sums, a[part % 2], b[part % 2], block);
  };

  read(0);
  int left = steps;
#pragma unroll 1
  do {
    read(1);
    multiply_blocks(0, 0, blocks);
    read(2);
    multiply_blocks(1, 0, blocks);
    read(3);
    if (left == steps) __syncthreads();  // the tile before has left through the free stage
    feed.load_next(cursor.loading);
    multiply_blocks(2, 0, blocks);
    multiply_blocks(3, 0, 1);
    wait_for_stage<Kernel>();
    cursor.turn();
    multiply_blocks(3, 1, 2);
    read(0);
    multiply_blocks(3, 2, blocks);
  } while (--left > 0);
}

}  // namespace bankshot::kernels::mma
