// One step of K on the tensor cores: a warpgroup's 64 rows of A times all of B, both from shared memory.
#pragma once

#include "gemm/hopper/params.hpp"
#include "gemm/majors.cuh"
#include "instructions/wgmma.cuh"

namespace bankshot::kernels::hopper {

// wgmma's description of part `part` (16 of K) of the operand at `start`. Its fields count 16 bytes:
//   bits 0-13 start   16-29 from slab to slab   32-45 from 8 rows to the next 8   62-63 swizzle (1: 128 B, 2: 64 B)
template <int rows, bool k_major>
BANKSHOT_DEVICE uint64_t describe(uint32_t start, int part) {
  constexpr int pitch = k_major ? row_bytes : slab_width(rows) * 2;
  constexpr int part_bytes = k_major ? wgmma_k * 2 : wgmma_k * pitch;
  constexpr uint32_t slab_stride = k_major ? 1 : tile_k * pitch / 16;
  constexpr uint64_t high = 8 * pitch / 16 | (pitch == 128 ? 1U : 2U) << 30;
  return high << 32 | (start + (part * part_bytes / 16 + (slab_stride << 16)));
}

template <class Kernel, int width, class Layouts>
BANKSHOT_DEVICE void multiply(typename Kernel::Sums& sums, const typename Kernel::Ring& with_a,
                              const typename Kernel::Ring& with_b, int warpgroup, bool accumulate) {
  const uint32_t a = with_a.vector() + warpgroup * (wgmma_m * row_bytes / 16),
                 b = with_b.vector() + Kernel::a_bytes / 16;
#pragma unroll
  for (int part = 0; part < tile_k / wgmma_k; ++part) {
    wgmma<typename Kernel::Input, width, Layouts::a_k_major, Layouts::b_k_major>(
        sums, describe<wgmma_m, Layouts::a_k_major>(a, part), describe<width, Layouts::b_k_major>(b, part),
        accumulate || part > 0);
  }
}

// Calls `body` with `width`, a multiple of `step` from `low` to `high`, as a constant.
template <int low, int high, int step, class Body>
BANKSHOT_DEVICE void with_width(int width, const Body& body) {
  if constexpr (low == high) {
    body(std::integral_constant<int, low>{});
  } else {
    constexpr int middle = (low + high) / 2 / step * step;
    width <= middle ? with_width<low, middle, step>(width, body) : with_width<middle + step, high, step>(width, body);
  }
}

// The width and the layouts are part of the instruction. So a kernel holds the few lines that `body` makes of them once
// for each shape, and all else once: a tile of any width costs no kernel of its own.
template <class Kernel, class Body>
BANKSHOT_DEVICE void with_shape(const Params& params, const Body& body) {
  with_majors(params.sources[0].k_major, params.sources[1].k_major, [&]<class Layouts>(Layouts layouts) {
    constexpr int step = Kernel::template width_step<Layouts>;
    with_width<step, Kernel::widest, step>(params.tile_n, [&](auto width) { body(width, layouts); });
  });
}

}  // namespace bankshot::kernels::hopper
