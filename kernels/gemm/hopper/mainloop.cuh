// The consumers' loops over K. Each warpgroup multiplies its 64 rows of A by all of B, both from shared memory.
#pragma once

#include "gemm/hopper/params.cuh"
#include "gemm/majors.cuh"

namespace bankshot::kernels::hopper {

// wgmma's description of part `part` (16 of K) of a stage's operand. Its fields count 16 bytes:
//   bits 0-13 start   16-29 from slab to slab   32-45 from 8 rows to the next 8   62-63 swizzle (1: 128 B, 2: 64 B)
template <int rows, bool k_major>
BANKSHOT_DEVICE uint64_t describe(uint32_t address, int part) {
  constexpr int pitch = k_major ? row_bytes : slab_width(rows) * 2;
  constexpr int part_bytes = k_major ? wgmma_k * 2 : wgmma_k * pitch;
  constexpr uint32_t slab_stride = k_major ? 1 : tile_k * pitch / 16;
  constexpr uint64_t high = 8 * pitch / 16 | (pitch == 128 ? 1U : 2U) << 30;
  return high << 32 | ((address & 0x3FFFF) / 16 + (part * part_bytes / 16 + (slab_stride << 16)));
}

template <class Kernel>
using Sums = float[Kernel::Fragment::size];

template <class Kernel, class Layouts>
BANKSHOT_DEVICE void multiply(Sums<Kernel>& sums, Stage<Kernel> with_a, Stage<Kernel> with_b, int warpgroup,
                              bool accumulate) {
#pragma unroll
  for (int part = 0; part < tile_k / wgmma_k; ++part) {
    wgmma<typename Kernel::Input, Layouts::a_k_major, Layouts::b_k_major>(
        sums, describe<wgmma_m, Layouts::a_k_major>(with_a.a() + warpgroup * wgmma_m * row_bytes, part),
        describe<Kernel::tile_n, Layouts::b_k_major>(with_b.b(), part), accumulate || part > 0);
  }
}

// One step is always in flight, and in its shadow the tile before is written. Returns the stage of the last step, which
// is still running.
template <class Kernel, class Writer>
BANKSHOT_DEVICE Stage<Kernel> start_accumulating(Sums<Kernel>& sums, Stage<Kernel>& stage, int steps,
                                                 const Params& params, const Place& place, int warpgroup,
                                                 Writer& writer) {
  Stage<Kernel> previous = stage;
  int step = 0;
  const auto run_step = [&]<class Layouts>(Layouts) {
    stage.wait_until_full();
    wgmma_fence();
    multiply<Kernel, Layouts>(sums, stage, stage, warpgroup, step > 0);
    wgmma_commit();
    wgmma_wait<1>();
    if (step++ > 0) previous.release(place);
    previous = stage;
    stage = stage.next();
  };
#pragma unroll 1
  while (__builtin_expect(writer.busy() && step < steps, false)) {
    with_majors(params.a.k_major, params.b.k_major, run_step);
    writer.write_next();
  }
  with_majors(params.a.k_major, params.b.k_major, [&](auto layouts) {
#pragma unroll 1
    while (step < steps) run_step(layouts);
  });
  return previous;
}

template <class Kernel>
BANKSHOT_DEVICE void finish_accumulating(Sums<Kernel>& sums, Stage<Kernel> last, const Place& place) {
  wgmma_wait<0>();
  pin(sums);
  last.release(place);
}

// Path split. A step is three stages: (A high, B low), (A middle, B middle), (A low, B high). Of the nine products the
// three smallest fall below fp32's last bit and are left out.
//
// Tensor cores truncate when they accumulate, an error that grows with every addition. So high * high has accumulators
// of its own, which move into `sums` with proper rounding every few steps; the corrections, 2^-8 as large, can wait.
template <class Kernel>
BANKSHOT_DEVICE void accumulate_split(Sums<Kernel>& sums, Stage<Kernel>& stage, int steps, const Params& params,
                                      const Place& place, int warpgroup) {
  constexpr int correction_steps = 64;
  Sums<Kernel> leading, corrections;
  clear(sums);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const Stage<Kernel> first = stage, second = first.next(), third = second.next();
    stage = third.next();
    with_majors(params.a.k_major, params.b.k_major, [&]<class Layouts>(Layouts) {
      first.wait_until_full();
      wgmma_fence();
      multiply<Kernel, Layouts>(corrections, first, first, warpgroup, step % correction_steps != 0);
      second.wait_until_full();
      wgmma_fence();
      multiply<Kernel, Layouts>(corrections, first, second, warpgroup, true);
      third.wait_until_full();
      wgmma_fence();
      multiply<Kernel, Layouts>(leading, first, third, warpgroup, (step & (params.promotion_steps - 1)) != 0);
      wgmma_commit();
      multiply<Kernel, Layouts>(corrections, second, second, warpgroup, true);
      multiply<Kernel, Layouts>(corrections, second, third, warpgroup, true);
      wgmma_commit();
      wgmma_wait<1>();
      first.release(place);
      multiply<Kernel, Layouts>(corrections, third, third, warpgroup, true);
      wgmma_commit();
      wgmma_wait<1>();
      second.release(place);
      wgmma_wait<0>();
      third.release(place);
      pin(leading);
      pin(corrections);
    });
    const int done = step + 1;
    if (done == steps || (done & (params.promotion_steps - 1)) == 0) {
#pragma unroll
      for (int i = 0; i < Kernel::Fragment::size; ++i) sums[i] += leading[i];
    }
    if (done == steps || done % correction_steps == 0) {
      // An infinite input makes NaN of the corrections, while high * high is already what IEEE arithmetic gives.
#pragma unroll
      for (int i = 0; i < Kernel::Fragment::size; ++i) sums[i] += isfinite(sums[i]) ? corrections[i] : 0;
    }
  }
}

}  // namespace bankshot::kernels::hopper
