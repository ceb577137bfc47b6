// The main-loop policy for 16-bit operands: a consumer warpgroup's walk along K.
#pragma once

#include "gemm/hopper/multiply.cuh"
#include "gemm/hopper/scheduler.cuh"
#include "instructions/sync.cuh"

namespace bankshot::kernels::hopper {

template <class Kernel>
class Mainloop {
 public:
  using Sums = typename Kernel::Sums;
  using Ring = typename Kernel::Ring;

  BANKSHOT_DEVICE Mainloop(const Params& params, const Place& place, Ring ring, int warpgroup)
      : params_(params), place_(place), warpgroup_(warpgroup), stage_(ring), running_(ring) {}

  // Issues all steps of a tile, and returns while the last is still running. Between runs of steps, in the shadow of
  // the one in flight, the epilogue does its chores.
  //
  // One warpgroup alone can keep the tensor cores busy. So near the end the first lets the last get ahead, and each
  // finishes its sums while the other multiplies.
  template <class Epilogue>
  BANKSHOT_DEVICE void start(Sums& sums, int steps, Epilogue& epilogue) {
    const bool lags = Kernel::warpgroups > 1 && params_.lag > 0 && steps >= params_.layout.stages + params_.lag;
    const int yield_at = lags && warpgroup_ == 0 ? steps - params_.lag : steps;
    int step = 0, released = 0;
#pragma unroll 1
    while (true) {
      const int until_chore = epilogue.steps_until_chore(step), stop = step < yield_at ? yield_at : steps;
      const bool chore_is_due = until_chore <= stop - step;
      run(sums, step, chore_is_due ? step + until_chore : stop, released);
      if (step == steps) break;
      if (step == yield_at) {
        wgmma_wait<0>();
        running_.release(place_);
        released = step;
      }
      if (chore_is_due) epilogue.do_chore();
      if (step == yield_at) named_barrier_sync(lag_barrier, 2 * warpgroup_threads);
    }
    if (lags && warpgroup_ == Kernel::warpgroups - 1) named_barrier_arrive(lag_barrier, 2 * warpgroup_threads);
  }

  BANKSHOT_DEVICE void finish(Sums& sums) {
    if (params_.layout.borrows_stage) stage_.wait_until_empty();
    wgmma_wait<0>();
    pin(sums);
    running_.release(place_);
  }

 private:
  static constexpr int lag_barrier = 1;

  // Each step is issued before the one before it is waited for, so the tensor cores always have work in their queue.
  BANKSHOT_DEVICE void run(Sums& sums, int& step, int end, int released) {
    with_shape<Kernel>(params_, [&]<class Width, class Layouts>(Width, Layouts) {
#pragma unroll 1
      do {
        stage_.wait_until_full();
        wgmma_fence();
        multiply<Kernel, Width::value, Layouts>(sums, stage_, stage_, warpgroup_, step > 0);
        wgmma_commit();
        wgmma_wait<1>();
        if (step > released) running_.release(place_);
        running_ = stage_;
        stage_.advance();
      } while (++step < end);
    });
  }

  const Params& params_;
  const Place& place_;
  int warpgroup_;
  Ring stage_, running_;  // the next to be multiplied, and the one in flight
};

}  // namespace bankshot::kernels::hopper
