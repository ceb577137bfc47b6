// fp32 on the ordinary cores, for products with too few large tiles to fill the GPU.
//
// A small tile would leave each thread a few sums, and shared memory could not feed them. So every warp holds the whole
// tile, 8 x 8 sums a thread, and takes its own eighth of each step of K; the eight results are added at the end. Such a
// product is mostly latency, so cp.async keeps whole stages in flight, in the layout that the operands have.
#include <algorithm>

#include "gemm/majors.cuh"
#include "gemm/partials.cuh"
#include "gemm/portable.cuh"
#include "instructions/cp_async.cuh"

namespace bankshot::kernels {
namespace {

constexpr Config config = configs[find_config(Family::ffma_small, 32)];
constexpr int tile_m = config.tile_m, tile_n = config.tile_n, tile_k = config.tile_k, stages = config.stages;
constexpr int warps = 8, threads = warps * warp_lanes;
constexpr int held = 8;  // a thread's rows, and its columns

// One operand's part of a stage. A thread is number `place` of the rows / 8 that lie along the operand's rows.
template <int rows, bool k_major>
struct Slab {
  static constexpr int places = rows / held;
  static constexpr int lines = k_major ? rows : tile_k, length = k_major ? tile_k : rows;
  static constexpr int floats = lines * length;

  // A swizzle puts the same K of neighbouring K-major rows four banks apart.
  static BANKSHOT_DEVICE int offset(int line, int along) {
    return line * length + (k_major ? along ^ static_cast<unsigned>(line) % places * 4 : along);
  }

  // A thread's rows are chosen so that it reads 16 bytes at a time, and the warp from distinct banks.
  static BANKSHOT_DEVICE int row(int place, int i) {
    return k_major ? i * places + place : i / 4 * 4 * places + place * 4 + i % 4;
  }

  static BANKSHOT_DEVICE void load(float* slab, const Panel<float>& panel, int step) {
    const int k = step * tile_k, vectors_per_line = length / 4;
    const int lines_left = k_major ? panel.rows : panel.k - k, length_left = k_major ? panel.k - k : panel.rows;
    const float* first = panel.first + (k_major ? k : k * panel.ld);
    const int along = threadIdx.x % vectors_per_line * 4, bytes = max(min(length_left - along, 4), 0) * sizeof(float);
#pragma unroll
    for (int pass = 0; pass < lines * vectors_per_line / threads; ++pass) {
      const int line = (pass * threads + threadIdx.x) / vectors_per_line;
      copy_bytes_async(shared_address(slab + offset(line, along)), first + line * panel.ld + along,
                       line < lines_left ? bytes : 0);
    }
  }

  // Four of K, from `k` on, for each of the thread's rows.
  static BANKSHOT_DEVICE void read(float (&values)[held][4], const float* slab, int place, int k) {
#pragma unroll
    for (int i = 0; i < held; ++i) {
      const int at = k_major ? offset(place, k) + i * places * length : offset(k + i / 2, row(place, i % 2 * 4));
      const Vector<float> four = load_aligned<4>(slab + at);
#pragma unroll
      for (int j = 0; j < 4; ++j) (k_major ? values[i][j] : values[i % 2 * 4 + j][i / 2]) = four.at[j];
    }
  }
};

// After the warps' sums are added, a thread holds two runs of four columns, 32 columns apart.
struct Fragment {
  static constexpr int size = 8, width = 4;
  static BANKSHOT_DEVICE constexpr int row(int i) { return i / size; }
  static BANKSHOT_DEVICE constexpr int col(int i) { return i % size / 4 * 32 + i % 4; }
};

template <class Layouts>
struct Traits {
  using A = Slab<tile_m, Layouts::a_k_major>;
  using B = Slab<tile_n, Layouts::b_k_major>;
  static constexpr int stage_floats = A::floats + B::floats;
  static constexpr int shared_bytes = std::max(stages * stage_floats, warps* tile_m* tile_n) * sizeof(float);
};

BANKSHOT_DEVICE int row_place() { return lane_index() / 16 * 2 + lane_index() % 2; }
BANKSHOT_DEVICE int col_place() { return lane_index() / 2 % 8; }

template <class Kernel>
BANKSHOT_DEVICE void accumulate(float (&sums)[held * held], const PortableParams& params, const Work& work,
                                float* ring) {
  using A = typename Kernel::A;
  using B = typename Kernel::B;
  const Panel<float> a(params.a, params.d.m, params.k, work.tile.row, work, tile_k);
  const Panel<float> b(params.b, params.d.n, params.k, work.tile.col, work, tile_k);
  const auto stage_of = [&](int step) { return ring + step % stages * Kernel::stage_floats; };
  const auto load = [&](int step) {
    if (step < work.steps) A::load(stage_of(step), a, step), B::load(stage_of(step) + A::floats, b, step);
    commit_copies();
  };
  wait_for_previous_kernel();
#pragma unroll 1
  for (int step = 0; step < stages - 1; ++step) load(step);
#pragma unroll 1
  for (int step = 0; step < work.steps; ++step) {
    wait_for_copies<stages - 2>();
    __syncthreads();
    load(step + stages - 1);
#pragma unroll
    for (int part = 0; part < tile_k / warps; part += 4) {
      const int k = threadIdx.x / warp_lanes * (tile_k / warps) + part;
      float a_values[held][4], b_values[held][4];
      A::read(a_values, stage_of(step), row_place(), k);
      B::read(b_values, stage_of(step) + A::floats, col_place(), k);
#pragma unroll
      for (int i = 0; i < 4 * held * held; ++i) {
        const int depth = i / (held * held), row = i / held % held, col = row % 2 == 0 ? i % held : held - 1 - i % held;
        sums[row * held + col] += a_values[row][depth] * b_values[col][depth];
      }
    }
  }
}

// Adds the warps' tiles through shared memory, in their order. `row` and `col` are the place of total[0].
template <class Kernel, class Layouts>
BANKSHOT_DEVICE void add_warps(float (&total)[Fragment::size], const float (&sums)[held * held], float* shared, int row,
                               int col) {
  constexpr int run = Layouts::b_k_major ? 1 : 4;
  // The four rows that a warp stores together are turned into distinct banks.
  const auto offset = [](int down, int across) {
    const int place = Layouts::a_k_major ? down % 4 : down / 4 % 4;
    return down * tile_n + (across ^ (place % 2 * 16 + place / 2 * 8));
  };
  __syncthreads();
  float* mine = shared + threadIdx.x / warp_lanes * tile_m * tile_n;
#pragma unroll
  for (int i = 0; i < held * held; i += run) {
    float* target = mine + offset(Kernel::A::row(row_place(), i / held), Kernel::B::row(col_place(), i % held));
    store_aligned(target, rounded<float, run>(sums + i));
  }
  __syncthreads();
  clear(total);
#pragma unroll
  for (int i = 0; i < warps * Fragment::size; i += 4) {
    const Vector<float> four =
        load_aligned<4>(shared + i / Fragment::size * tile_m * tile_n + offset(row, col + Fragment::col(i)));
#pragma unroll
    for (int j = 0; j < 4; ++j) total[i % Fragment::size + j] += four.at[j];
  }
}

template <class Layouts>
__global__ void __launch_bounds__(threads, config.blocks_per_sm)
    small_ffma_gemm(const __grid_constant__ PortableParams params) {
  extern __shared__ __align__(16) float ring[];
  const Work work = params.schedule.work(blockIdx.x);
  float sums[held * held], total[Fragment::size];
  clear(sums);
  accumulate<Traits<Layouts>>(sums, params, work, ring);
  let_next_kernel_start();  // any sooner, its blocks would crowd onto the SMs that have room

  const int row = threadIdx.x / 8, col = threadIdx.x % 8 * 4;
  add_warps<Traits<Layouts>, Layouts>(total, sums, ring, row, col);
  const TileOrigin first = moved(work.tile, row, col);
  if (work.role == Role::helper) return store_partial<Fragment>(total, params.schedule, work, params.d, first);
  finish<float, Fragment>(total, params.d, first);
  store<float, Fragment>(total, params.d, first);
}

}  // namespace

void launch_small_ffma(const GemmLaunch& gemm) {
  with_majors(gemm.problem.a.k_major, gemm.problem.b.k_major, [&]<class Layouts>(Layouts) {
    launch_portable(small_ffma_gemm<Layouts>,
                    {.blocks = gemm.schedule.items,
                     .threads = threads,
                     .shared_bytes = Traits<Layouts>::shared_bytes,
                     .starts_early = gemm.device.is_hopper()},
                    gemm);
  });
}

}  // namespace bankshot::kernels
