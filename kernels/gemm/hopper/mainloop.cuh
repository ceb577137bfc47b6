// The consumers' loops over K. Each warpgroup multiplies its 64 rows of A by all of B, both from shared memory.
#pragma once

#include "gemm/hopper/params.cuh"
#include "gemm/majors.cuh"

namespace bankshot::kernels::hopper {

// wgmma's description of part `part` (16 of K) of a stage's operand. Its fields count 16 bytes:
//   bits 0-13 start   16-29 from slab to slab   32-45 from 8 rows to the next 8   62-63 swizzle (1: 128 B, 2: 64 B)
template <int rows, bool k_major>
BANKSHOT_DEVICE uint64_t describe(uint32_t start, int part) {
  constexpr int pitch = k_major ? row_bytes : slab_width(rows) * 2;
  constexpr int part_bytes = k_major ? wgmma_k * 2 : wgmma_k * pitch;
  constexpr uint32_t slab_stride = k_major ? 1 : tile_k * pitch / 16;
  constexpr uint64_t high = 8 * pitch / 16 | (pitch == 128 ? 1U : 2U) << 30;
  return high << 32 | (start + (part * part_bytes / 16 + (slab_stride << 16)));
}

// Where a warpgroup's operands start in the first stage, as descriptors count.
template <class Kernel>
struct Starts {
  uint32_t a, b;

  BANKSHOT_DEVICE Starts(uint32_t shared, int warpgroup)
      : a((shared & 0x3FFFF) / 16 + warpgroup * (wgmma_m * row_bytes / 16)),
        b((shared & 0x3FFFF) / 16 + Kernel::a_bytes / 16) {}
};

template <class Kernel>
using Sums = float[Kernel::Fragment::size];

template <class Kernel, class Layouts>
BANKSHOT_DEVICE void multiply(Sums<Kernel>& sums, Stage<Kernel> with_a, Stage<Kernel> with_b, Starts<Kernel> starts,
                              bool accumulate) {
  constexpr int stage_stride = Kernel::stage_bytes / 16;
#pragma unroll
  for (int part = 0; part < tile_k / wgmma_k; ++part) {
    wgmma<typename Kernel::Input, Layouts::a_k_major, Layouts::b_k_major>(
        sums, describe<wgmma_m, Layouts::a_k_major>(starts.a + with_a.index * stage_stride, part),
        describe<Kernel::tile_n, Layouts::b_k_major>(starts.b + with_b.index * stage_stride, part),
        accumulate || part > 0);
  }
}

// One step is always in flight, and in its shadow the tile before is written. Returns the stage of the last step, which
// is still running.
//
// One warpgroup alone can keep the tensor cores busy. So near the end the last lets the first run ahead, and each
// rounds its sums while the other multiplies.
template <class Kernel, class Writer, class Prefetch>
BANKSHOT_DEVICE Stage<Kernel> start_accumulating(Sums<Kernel>& sums, Stage<Kernel>& stage, int steps,
                                                 const Params& params, const Place& place, int warpgroup,
                                                 Writer& writer, const Prefetch& prefetch) {
  constexpr int lag_barrier = 1, last_warpgroup = Kernel::tile_m / wgmma_m - 1;
  const bool lags = Kernel::lag > 0 && steps >= Kernel::stages + Kernel::lag;
  const int yield_at = lags && warpgroup == last_warpgroup ? Kernel::lag : 0;
  const Starts<Kernel> starts(stage.shared, warpgroup);
  Stage<Kernel> previous = stage;
  int left = steps;
  const auto run_step = [&]<class Layouts>(Layouts, bool is_first) {
    if (Kernel::lag > 0 && left == yield_at) named_barrier_sync(lag_barrier, 2 * warpgroup_threads);
    stage.wait_until_full();
    wgmma_fence();
    multiply<Kernel, Layouts>(sums, stage, stage, starts, !is_first);
    wgmma_commit();
    wgmma_wait<1>();
    if (!is_first) previous.release(place);
    previous = stage;
    stage = stage.next();
  };
  with_majors(params.a_k_major, params.b_k_major, [&](auto layouts) { run_step(layouts, true); });
  --left;
#pragma unroll 1
  while (left > 0) {  // NOLINT(bugprone-infinite-loop): the lambda counts down
    const int prefetch_at = min(params.addend_lead, steps - 1);
    if (__builtin_expect(left == prefetch_at, false)) prefetch();
    int pause_at = left > prefetch_at ? prefetch_at : 0;
    // Stores and loads queue for the same TMA unit, so the patches are spaced out.
    if (Kernel::defers_writes && __builtin_expect(writer.busy(), false)) {
      writer.write_next();
      pause_at = max(left - params.patch_interval, pause_at);
    }
    with_majors(params.a_k_major, params.b_k_major, [&](auto layouts) {
#pragma unroll 1
      do run_step(layouts, false);
      while (--left > pause_at);
    });
  }
  if (lags && warpgroup == 0) named_barrier_arrive(lag_barrier, 2 * warpgroup_threads);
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
  const Starts<Kernel> starts(stage.shared, warpgroup);
  Sums<Kernel> leading, corrections;
  clear(sums);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const Stage<Kernel> first = stage, second = first.next(), third = second.next();
    stage = third.next();
    with_majors(params.a_k_major, params.b_k_major, [&]<class Layouts>(Layouts) {
      first.wait_until_full();
      wgmma_fence();
      multiply<Kernel, Layouts>(corrections, first, first, starts, step % correction_steps != 0);
      second.wait_until_full();
      wgmma_fence();
      multiply<Kernel, Layouts>(corrections, first, second, starts, true);
      third.wait_until_full();
      wgmma_fence();
      multiply<Kernel, Layouts>(leading, first, third, starts, (step & (params.promotion_steps - 1)) != 0);
      wgmma_commit();
      multiply<Kernel, Layouts>(corrections, second, second, starts, true);
      multiply<Kernel, Layouts>(corrections, second, third, starts, true);
      wgmma_commit();
      wgmma_wait<1>();
      first.release(place);
      multiply<Kernel, Layouts>(corrections, third, third, starts, true);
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
