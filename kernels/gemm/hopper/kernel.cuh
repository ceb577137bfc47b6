// The Hopper GEMM: persistent and warp-specialised. The consumer warpgroups come first, then the producers'.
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

  for (int item = place.cluster; next.steps > 0; item += place.clusters) {
    const Work work = next;
    const TileOrigin corner =
        moved(work.tile, place.rank_m * Kernel::tile_m + warp * 16, place.rank_n * Kernel::tile_n);
    Sums<Kernel> sums;
    if constexpr (Kernel::split) {
      accumulate_split(sums, stage, work.steps, params, place, warp / 4);
      next = params.schedule.work(item + place.clusters);
    } else {
      const auto prefetch = [&] {
        if (work.role != Role::helper) prefetch_addends<Element, Kernel::tile_n>(params.d, corner);
      };
      const Stage<Kernel> last = start_accumulating(sums, stage, work.steps, params, place, warp / 4, writer, prefetch);
      next = params.schedule.work(item + place.clusters);
      asm volatile("" : "+r"(next.tile.row), "+r"(next.tile.col), "+r"(next.steps));  // found while the last step runs
      finish_accumulating(sums, last, place);
    }
    if (Kernel::defers_writes) writer.flush();

    const TileOrigin first = Fragment::first(corner);
    const int warp_in_cluster = place.rank * Kernel::consumer_warps + warp;
    if (__builtin_expect(work.role == Role::helper, false)) {
      store_partial<Fragment>(sums, params.schedule, work, params.d, first);
      if (params.schedule.owners > 0) announce_partial(params.schedule, work, warp_in_cluster);
      continue;
    }
    if (__builtin_expect(work.role == Role::owner, false)) {
      add_partials<Fragment>(sums, params.schedule, work, params.d, first, warp_in_cluster);
    }
    finish<Element, Fragment>(sums, params.d, first);
    writer.take(sums, corner);
    if (!Kernel::defers_writes) writer.flush();
  }
  writer.close();
}

template <class Kernel>
BANKSHOT_DEVICE void init_barriers(uint32_t shared, const Place& place) {
#pragma unroll
  for (int index = 0; index < Kernel::stages; ++index) {
    const Stage<Kernel> stage{shared, index};
    mbarrier_init(stage.full(), 2);
    mbarrier_init(stage.empty(), Kernel::consumer_warps * place.cluster_blocks);
  }
  fence_mbarrier_init();
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, 1) hopper_gemm(const __grid_constant__ Params params) {
  extern __shared__ __align__(1024) char shared[];  // swizzles repeat every 1,024 bytes
  const Place place(params);
  const int warp = warp_index();

  const auto start = [&] {
    named_barrier_sync(0, Kernel::threads);
    if (place.cluster_blocks > 1) cluster_sync_relaxed();
    let_next_kernel_start();
    wait_for_previous_kernel();
  };

  if (warp < Kernel::consumer_warps) {
    start();
    if constexpr (Kernel::trades_registers) grow_registers<Kernel::consumer_registers>();
    return consume<Kernel>(params, place, shared, warp);
  }
  // A small GEMM is all latency, so the four warps of the last warpgroup share the set-up.
  if constexpr (Kernel::trades_registers) shrink_registers<Kernel::producer_registers>();
  const int job = warp - Kernel::consumer_warps;
  if (job < 2) {
    if (elect_one()) tma_prefetch_map(params.sources[job].map);
    return produce<Kernel>(params, job == 1, place, shared_address(shared), start);
  }
  if (job == 2 && params.store_by_tma && elect_one()) tma_prefetch_map(params.d_map);
  if (job == 3 && elect_one()) init_barriers<Kernel>(shared_address(shared), place);
  start();
}

}  // namespace bankshot::kernels::hopper
