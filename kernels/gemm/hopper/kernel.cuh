// The Hopper GEMM, phase by phase. A block stays on its SM for the whole launch, and its warps have fixed roles:
//
//   consumer warpgroups, 64 rows each    wait for a stage, multiply it, release it; then finish the tile
//   two producer warps, for A and B      wait for a free stage, and have TMA fill it
//
// How stages change hands, which tile comes next, what a step computes and how a tile leaves are policies.
#pragma once

#include "gemm/hopper/layers.cuh"
#include "gemm/hopper/producer.cuh"
#include "gemm/hopper/ring.cuh"
#include "gemm/pack.hpp"
#include "gemm/partials.cuh"
#include "instructions/wgmma.cuh"

namespace bankshot::kernels::hopper {

constexpr int producer_warps = 2;

template <class T, int index, template <class> class MainloopPolicy, template <class> class EpiloguePolicy,
          class RingPolicy = BarrierRing, class SchedulerPolicy = PersistentScheduler>
struct Policies {
  using Ring = RingPolicy;
  using Scheduler = SchedulerPolicy;
  using Mainloop = MainloopPolicy<Policies>;
  using Epilogue = EpiloguePolicy<Policies>;

  static constexpr Config config = configs[index];
  static constexpr bool split = config.family == Family::split, has_spare_tile = config.has_spare_tile();
  using Element = T;
  using Input = std::conditional_t<split, __nv_bfloat16, T>;

  static constexpr int tile_m = config.tile_m, widest = config.tile_n, a_bytes = tile_m * row_bytes;
  static constexpr int stages_per_step = split ? split_pieces : 1;
  template <class Layouts>
  static constexpr int width_step = config.width_step_for(Layouts::a_k_major, Layouts::b_k_major);
  using Fragment = TensorCoreFragment<patch_rows, widest>;
  using Sums = float[Fragment::size];

  // All warps start with equal shares of the registers. Larger tiles need more, which the producers can spare; only a
  // whole warpgroup can give them up, so two idle warps then join the producers.
  static constexpr int warpgroups = tile_m / wgmma_m, consumer_warps = 4 * warpgroups;
  static constexpr bool trades_registers = warpgroups > 1;
  static constexpr int producer_registers = warpgroups == 2 ? 40 : 32, consumer_registers = warpgroups == 2 ? 232 : 160;
  static constexpr int threads = (consumer_warps + (trades_registers ? 4 : producer_warps)) * warp_lanes;
  static constexpr int blocks_per_sm = config.blocks_per_sm;
  static_assert(config.tile_k == tile_k);
};

// An instruction that misses the constant cache stalls its warp, so the parameters would arrive a line at a time. Loads
// at addresses that differ by thread overlap, with one another and with the tensor maps. The vote only keeps them from
// being dropped.
BANKSHOT_DEVICE void fetch_params(const Params& params, int warp) {
  constexpr int line_bytes = 64, lines = offsetof(Params, maps) / line_bytes;
  const uint8_t byte = reinterpret_cast<const uint8_t*>(&params)[threadIdx.x / 16 % lines * line_bytes];
  if (elect_one()) tma_prefetch_map(params.maps[warp % 2].whole);
  if (__any_sync(~0U, byte == 0xA5)) __nanosleep(0);
}

// Ends the set-up: after this, the barriers of the whole cluster are ready.
template <class Kernel>
BANKSHOT_DEVICE void meet(const Params& params) {
  if (__builtin_expect(params.cluster_blocks.value() > 1, false)) {
    cluster_arrive_relaxed();
    cluster_wait();
  }
  named_barrier_sync(0, Kernel::threads);
}

// The consumers do this, and share it out, while the producers find their first tile.
template <class Kernel>
BANKSHOT_DEVICE void set_up(const Params& params, const Place& place, typename Kernel::Ring ring, Barriers* barriers,
                            int warp) {
  if (elect_one()) {
    ring.template init<Kernel::consumer_warps>(warp, producer_warps, Kernel::warpgroups * place.layer_blocks);
    Layers<Kernel>(params, place, barriers, warp).init();
    Kernel::Epilogue::init(barriers->warps[warp]);
    fence_mbarrier_init();
  }
  meet<Kernel>(params);
  if (warp == 0 && params.next_launch == NextLaunch::at_once) let_next_kernel_start();
  if (warp == 1) Kernel::Epilogue::prefetch_maps(params);
  const int operand = warp % 2;
  if (warp / 2 == 1 && params.sources[operand].has_edge && elect_one()) tma_prefetch_map(params.maps[operand].edge);
}

template <class Kernel>
BANKSHOT_DEVICE void produce(const Params& params, const Place& place, typename Kernel::Ring ring, bool is_b) {
  // 1. Find the first tile while the barriers are being set up. A block that has had to wait for its SM delays the
  // whole launch by all that it does before its first load, and a branch costs as much as ten other instructions.
  typename Kernel::Scheduler scheduler(params, place);
  Producer<Kernel> producer(params, place, is_b);
  Work work = scheduler.first();
  producer.aim(work);
  meet<Kernel>(params);
  if (!elect_one()) return;

  // 2. Load tile after tile. Only a full ring holds the producer back, so it is well into the next tile when the
  // consumers finish one.
  do {
    producer.load_tile(ring, work.steps);
    work = scheduler.next();
    producer.aim(work);
  } while (work.steps > 0);

  // 3. The block must outlive the last arrivals from its neighbours.
  if (place.layer_blocks == 1 || is_b) return;
#pragma unroll 1
  for (int i = 0; i < params.layout.stages; ++i, ring.advance()) ring.wait_until_empty();
}

// Rows past an operand's end are never loaded, so the sums outside D are made of whatever the stages held.
template <class Fragment>
BANKSHOT_DEVICE void clear_outside(float (&sums)[Fragment::size], const Params& params, TileOrigin corner) {
  const int n = params.d.gated ? INT_MAX : params.d.n;  // a gated B is loaded in whole boxes
  if (corner.row + patch_rows <= params.d.m && corner.col + params.tile_n <= n) return;
  const TileOrigin first = Fragment::first(corner);
  const int rows = params.d.m - first.row, cols = n - first.col;
#pragma unroll
  for (int i = 0; i < Fragment::size; ++i) sums[i] = Fragment::row(i) < rows && Fragment::col(i) < cols ? sums[i] : 0;
}

template <class Kernel>
BANKSHOT_DEVICE void consume(const Params& params, const Place& place, typename Kernel::Ring ring, Barriers* barriers,
                             int warp) {
  using Fragment = typename Kernel::Fragment;
  typename Kernel::Scheduler scheduler(params, place);
  typename Kernel::Mainloop mainloop(params, place, ring, warp / 4);
  typename Kernel::Epilogue epilogue(params, barriers, warp);
  const Layers<Kernel> layers(params, place, barriers, warp);
  Work next = scheduler.first();

  while (next.steps > 0) {
    // 1. Ask for the bias and C, which have the whole main loop to arrive.
    const Work work = next;
    const TileOrigin corner =
        moved(work.tile, place.rank_m * Kernel::tile_m + warp * patch_rows, place.rank_n * params.tile_n);
    if (work.role == Role::whole && layers.keeps_rows()) epilogue.expect(corner);

    // 2. Multiply. The next tile is found while the last step runs; the empty statement keeps the compiler to that.
    typename Kernel::Sums sums;
    mainloop.start(sums, work.steps, epilogue);
    next = scheduler.next();
    asm volatile("" : "+r"(next.tile.row), "+r"(next.tile.col), "+r"(next.steps));
    wait_for_previous_kernel();  // so far only the chores have touched global memory, and they wait themselves
    mainloop.finish(sums);

    // 3. If K is shared out, the sums come together: from the cluster's layers, or from helpers to the tile's owner.
    if (!Kernel::split && __builtin_expect(layers.are_several(), false)) {
      layers.add(sums, corner.row < params.d.m);
      if (!layers.keeps_rows()) return;
    }
    if (__builtin_expect(work.role != Role::whole, false)) {
      const int warp_in_cluster = place.rank * Kernel::consumer_warps + warp;
      const TileOrigin first = Fragment::first(corner);
      epilogue.flush();
      if (work.role == Role::helper) {
        clear_outside<Fragment>(sums, params, corner);
        store_partial<Fragment>(sums, params.schedule, work, params.d, first, params.tile_n);
        if (params.schedule.cut.owners > 0) announce_partial(params.schedule, work, warp_in_cluster);
        continue;
      }
      epilogue.expect(corner);
      add_partials<Fragment>(sums, params.schedule, work, params.d, first, params.tile_n, warp_in_cluster);
    }

    // 4. Scale, add, activate and round. The stores may wait for the next main loop.
    epilogue.take(sums, corner);
  }
  if (params.next_launch == NextLaunch::at_last_stores && warp == 0) let_next_kernel_start();
  epilogue.close();
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, Kernel::blocks_per_sm)
    hopper_gemm(const __grid_constant__ Params params) {
  extern __shared__ Barriers barriers[];  // and behind them, all else
  const int warp = warp_index();
  if (warp < Kernel::consumer_warps) {
    fetch_params(params, warp);
    const Place place(params);
    const typename Kernel::Ring ring(params.layout, barriers);
    set_up<Kernel>(params, place, ring, barriers, warp);
    if constexpr (Kernel::trades_registers) grow_registers<Kernel::consumer_registers>();
    consume<Kernel>(params, place, ring, barriers, warp);
  } else {
    if constexpr (Kernel::trades_registers) shrink_registers<Kernel::producer_registers>();
    const int job = warp - Kernel::consumer_warps;
    const bool idles = Kernel::trades_registers && job >= producer_warps;
    idles ? meet<Kernel>(params) : produce<Kernel>(params, Place(params), {params.layout, barriers}, job == 1);
  }
}

template <class Kernel>
Instance instance_of() {
  return {hopper_gemm<Kernel>, Kernel::threads};
}

}  // namespace bankshot::kernels::hopper
