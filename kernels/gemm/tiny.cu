// fp16 and bf16 for batches of tiny matrices, which would leave any staged tile nearly empty. A warp reads a 16 x 16
// tile's operands straight into the registers of mma.sync, element by element; L1 turns that into whole sectors.
#include "gemm/epilogue.cuh"
#include "gemm/portable.cuh"

namespace bankshot::kernels {
namespace {

constexpr int side = 16, warps = 4, threads = warps * warp_lanes;
static_assert(configs[find_config(Family::tiny, side)].tile_n == side);
using Fragment = TensorCoreFragment<side, side>;

// The lane's part of 16 rows x 16 of K: in each 8 x 8 quarter, two neighbours along K. Quarters count down the rows.
BANKSHOT_DEVICE void load_quarters(uint32_t (&pairs)[4], const Panel<uint16_t>& panel, bool k_major, int first_k) {
  const auto element = [&](int row, int k) -> uint32_t {
    return row < panel.rows && k < panel.k ? panel.first[k_major ? row * panel.ld + k : k * panel.ld + row] : 0;
  };
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int row = i % 2 * 8 + lane_index() / 4, k = first_k + i / 2 * 8 + lane_index() % 4 * 2;
    pairs[i] = element(row, k) | element(row, k + 1) << 16;
  }
}

#define BANKSHOT_MMA(type)                                                   \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low), "r"(b_high))

// For 8 columns.
template <class T>
BANKSHOT_DEVICE void multiply(float* sums, const uint32_t (&a)[4], uint32_t b_low, uint32_t b_high) {
  if constexpr (std::is_same_v<T, __half>) BANKSHOT_MMA("f16");
  if constexpr (std::is_same_v<T, __nv_bfloat16>) BANKSHOT_MMA("bf16");
}

template <class T>
__global__ void __launch_bounds__(threads) tiny_gemm(const __grid_constant__ PortableParams params) {
  let_next_kernel_start();
  const Work work = params.schedule.work(blockIdx.x * warps + warp_index());
  const Panel<uint16_t> a(params.a, params.d.m, params.k, work.tile.row, work, side);
  const Panel<uint16_t> b(params.b, params.d.n, params.k, work.tile.col, work, side);
  wait_for_previous_kernel();
  if (work.steps == 0) return;

  float sums[Fragment::size];
  clear(sums);
#pragma unroll 1
  for (int k = 0; k < params.k; k += side) {
    uint32_t a_pairs[4], b_pairs[4];
    load_quarters(a_pairs, a, params.a.k_major, k);
    load_quarters(b_pairs, b, params.b.k_major, k);
    multiply<T>(sums, a_pairs, b_pairs[0], b_pairs[2]);
    multiply<T>(sums + 4, a_pairs, b_pairs[1], b_pairs[3]);
  }
  finish<T, Fragment>(sums, params.d, Fragment::first(work.tile));
  store<T, Fragment>(sums, params.d, Fragment::first(work.tile));
}

}  // namespace

void launch_tiny(const GemmLaunch& gemm) {
  const Launch launch{
      .blocks = ceil_div(gemm.schedule.items, warps), .threads = threads, .starts_early = gemm.device.is_hopper()};
  with_16_bit_type(gemm.problem.dtype, [&]<class T>(T) { launch_portable(tiny_gemm<T>, launch, gemm); });
}

}  // namespace bankshot::kernels
