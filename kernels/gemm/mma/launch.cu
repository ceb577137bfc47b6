// fp16 and bf16 for sm_80 and later: a persistent kernel, with a cp.async ring in swizzled shared memory.
#include "gemm/majors.cuh"
#include "gemm/mma/mainloop.cuh"
#include "gemm/mma/writer.cuh"
#include "gemm/partials.cuh"

namespace bankshot::kernels {
namespace mma {
namespace {

// Each pair of layouts has its own kernel: together in one, the four loops spill.
template <class Kernel, class Layouts>
__global__ void __launch_bounds__(Kernel::threads, Kernel::blocks_per_sm)
    mma_gemm(const __grid_constant__ PortableParams params) {
  using Element = typename Kernel::Element;
  extern __shared__ __align__(128) Bits ring[];
  const int warp = warp_index(), warp_m = warp % Kernel::warps_m, warp_n = warp / Kernel::warps_m;
  Feed<Kernel, Layouts> feed(params, ring);
#pragma unroll 1
  for (int stage = 0; stage < Kernel::last_stage; stage += Kernel::stage_bytes) feed.load_next(stage);
  wait_for_stage<Kernel>();

  Cursor<Kernel> cursor;
#pragma unroll 1
  for (int item = blockIdx.x;; item += gridDim.x) {
    const Work work = params.schedule.work(item);
    if (work.steps == 0) return;
    float sums[Fragment::size];
    clear(sums);
    accumulate(sums, feed, work.steps, ring, cursor, warp_m, warp_n);
    const TileOrigin corner = moved(work.tile, warp_m * warp_tile, warp_n * warp_tile);
    if (work.role == Role::helper) {
      store_partial<Fragment>(sums, params.schedule, work, params.d,
                              Fragment::first(corner, thread_index() % warp_lanes));
    } else {
      write_tile<Element>(sums, reinterpret_cast<char*>(ring) + cursor.loading + warp * Patch::bytes, params.d, corner);
    }
  }
}

}  // namespace
}  // namespace mma

void launch_mma(const GemmLaunch& gemm) {
  with_config<Family::mma>(gemm.plan.config, [&](auto index) {
    with_16_bit_type(gemm.problem.dtype, [&]<class T>(T) {
      using Kernel = mma::Traits<T, decltype(index)::value>;
      with_majors(gemm.problem.a.k_major, gemm.problem.b.k_major, [&]<class Layouts>(Layouts) {
        launch_portable(mma::mma_gemm<Kernel, Layouts>,
                        {gemm.schedule.workers.value(), Kernel::threads, Kernel::shared_bytes}, gemm);
      });
    });
  });
}

}  // namespace bankshot::kernels
