// The Hopper GEMM: persistent and warp-specialised. One or two consumer warpgroups come first, then the producer's.
#pragma once

#include "gemm/hopper/producer.cuh"
#include "gemm/hopper/writer.cuh"

namespace bankshot::kernels::hopper {

template <class Kernel>
BANKSHOT_DEVICE void consume(const Params& params, const Place& place, char* shared, int warp) {
  using Element = typename Kernel::Element;
  using Fragment = typename Kernel::Fragment;
  std::conditional_t<Kernel::patches_per_warp == 0, DirectWriter<Kernel>, StagedWriter<Kernel>> writer(params, shared,
                                                                                                       warp);
  Stage<Kernel> stage{shared_address(shared)};
  Work next = params.schedule.work(place.cluster);

  for (int item = place.cluster; item < params.schedule.items; item += place.clusters) {
    const Work work = next;
    Sums<Kernel> sums;
    if constexpr (Kernel::split) {
      accumulate_split(sums, stage, work.steps, params, place, warp / 4);
      next = params.schedule.work(item + place.clusters);
    } else {
      const Stage<Kernel> last = start_accumulating(sums, stage, work.steps, params, place, warp / 4, writer);
      next = params.schedule.work(item + place.clusters);
      asm volatile("" : "+r"(next.tile.row), "+r"(next.tile.col), "+r"(next.steps));  // found while the last step runs
      finish_accumulating(sums, last, place);
    }
    writer.flush();

    const TileOrigin corner =
        moved(work.tile, place.rank_m * Kernel::tile_m + warp * 16, place.rank_n * Kernel::tile_n);
    const TileOrigin first = Fragment::first(corner);
    if (__builtin_expect(work.partial >= 0, false)) {
      store_partial<Fragment>(sums, params.schedule, work, params.d, first);
    } else {
      finish<Element, Fragment>(sums, params.d, first);
      writer.take(sums, corner);
    }
  }
  writer.close();
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, 1) hopper_gemm(const __grid_constant__ Params params) {
  extern __shared__ __align__(1024) char shared[];  // swizzles repeat every 1,024 bytes
  const Place place(params);
  const int warp = warp_index();

  if (warp == Kernel::consumer_warps && elect_one()) {
    tma_prefetch_map(params.a_map);
    tma_prefetch_map(params.b_map);
    if (params.store_by_tma) tma_prefetch_map(params.d_map);
  }
  if (warp == 0 && elect_one()) {
#pragma unroll
    for (int index = 0; index < Kernel::stages; ++index) {
      const Stage<Kernel> stage{shared_address(shared), index};
      mbarrier_init(stage.full(), 1);
      mbarrier_init(stage.empty(), Kernel::consumer_warps * place.cluster_blocks);
    }
    fence_mbarrier_init();
  }
  __syncthreads();
  if (place.cluster_blocks > 1) cluster_sync_relaxed();
  let_next_kernel_start();
  wait_for_previous_kernel();

  // Three warpgroups start with 168 registers a thread. The wide tiles need more, and the producer has them to spare.
  constexpr bool trade_registers = Kernel::split || Kernel::tile_n > 128;
  if (warp >= Kernel::consumer_warps) {
    if constexpr (trade_registers) shrink_registers<40>();
    if (warp == Kernel::consumer_warps && elect_one()) produce<Kernel>(params, place, shared_address(shared));
  } else {
    if constexpr (trade_registers) grow_registers<232>();
    consume<Kernel>(params, place, shared, warp);
  }
}

}  // namespace bankshot::kernels::hopper
