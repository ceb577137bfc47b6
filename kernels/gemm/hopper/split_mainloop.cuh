// The main-loop policy of path split. A step is three stages: (A high, B low), (A middle, B middle), (A low, B high).
// Of the nine products the three smallest fall below fp32's last bit and are left out.
//
// Tensor cores truncate when they accumulate, an error that grows with every addition. So high * high has accumulators
// of its own, which move into the sums with proper rounding every few steps; the corrections, 2^-8 as large, can wait.
#pragma once

#include "gemm/epilogue.cuh"
#include "gemm/hopper/multiply.cuh"
#include "gemm/hopper/scheduler.cuh"

namespace bankshot::kernels::hopper {

template <class Kernel>
class SplitMainloop {
 public:
  using Sums = typename Kernel::Sums;
  using Ring = typename Kernel::Ring;

  BANKSHOT_DEVICE SplitMainloop(const Params& params, const Place& place, Ring ring, int warpgroup)
      : params_(params), place_(place), warpgroup_(warpgroup), stage_(ring) {}

  template <class Epilogue>
  BANKSHOT_DEVICE void start(Sums& sums, int steps, Epilogue&) {
    Sums leading, corrections;
    clear(sums);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      run_step(leading, corrections, step);
      const int done = step + 1;
      if (done == steps || (done & (params_.promotion_steps - 1)) == 0) {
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

  BANKSHOT_DEVICE void finish(Sums&) {}

 private:
  static constexpr int correction_steps = 64;

  BANKSHOT_DEVICE Ring take_stage() {
    const Ring taken = stage_;
    stage_.advance();
    return taken;
  }

  BANKSHOT_DEVICE void run_step(Sums& leading, Sums& corrections, int step) {
    const Ring first = take_stage(), second = take_stage(), third = take_stage();
    with_shape<Kernel>(params_, [&]<class Width, class Layouts>(Width, Layouts) {
      const auto add = [&](Sums& sums, Ring with_a, Ring with_b, bool accumulate = true) {
        multiply<Kernel, Width::value, Layouts>(sums, with_a, with_b, warpgroup_, accumulate);
      };
      first.wait_until_full();
      wgmma_fence();
      add(corrections, first, first, step % correction_steps != 0);
      second.wait_until_full();
      wgmma_fence();
      add(corrections, first, second);
      third.wait_until_full();
      wgmma_fence();
      add(leading, first, third, (step & (params_.promotion_steps - 1)) != 0);
      wgmma_commit();
      add(corrections, second, second);
      add(corrections, second, third);
      wgmma_commit();
      wgmma_wait<1>();
      first.release(place_);
      add(corrections, third, third);
      wgmma_commit();
      wgmma_wait<1>();
      second.release(place_);
      wgmma_wait<0>();
      third.release(place_);
      pin(leading);
      pin(corrections);
    });
  }

  const Params& params_;
  const Place& place_;
  int warpgroup_;
  Ring stage_;
};

}  // namespace bankshot::kernels::hopper
