// fp32 on the ordinary cores: the textbook tiled GEMM, with each thread holding up to 8 x 16 sums.
//
// The limit is instruction issue, so everything serves to keep other instructions out from between the FFMAs: operands
// arrive by cp.async without passing through registers, and leave shared memory 16 bytes at a time.
#include "gemm/epilogue.cuh"
#include "gemm/portable.cuh"
#include "instructions/cp_async.cuh"

namespace bankshot::kernels {
namespace {

constexpr int threads = 256;  // 16 x 16
constexpr int group_k = 8;    // one sector of a K-major row

// A thread holds 4 x 4 blocks, 64 apart in both directions.
template <int tile_m, int tile_n>
struct BlockedFragment {
  static constexpr int rows = tile_m / 16, cols = tile_n / 16;
  static constexpr int size = rows * cols, width = 4;
  static BANKSHOT_DEVICE constexpr int spread(int i) { return i / 4 * 64 + i % 4; }
  static BANKSHOT_DEVICE constexpr int row(int i) { return spread(i / cols); }
  static BANKSHOT_DEVICE constexpr int col(int i) { return spread(i % cols); }

  // Lanes l and l^2 read the same 16 bytes of A, and lanes l and l^1 of B, which halves the wavefronts of both loads.
  static BANKSHOT_DEVICE int first_row() {
    return 4 * (threadIdx.x / 64 * 4 + threadIdx.x / 16 % 2 * 2 + threadIdx.x % 2);
  }
  static BANKSHOT_DEVICE int first_col() { return 4 * (threadIdx.x / 32 % 2 * 8 + threadIdx.x / 2 % 8); }
};

// Shared memory holds an operand as [k][row], whatever its layout: copying single floats transposes for free, and takes
// any alignment. The padding spreads a warp's 8 k x 4 rows over all banks.
template <int rows>
constexpr int pitch = rows + 4;

// In either layout a thread copies one k of every 32nd row.
template <int rows>
class Loader {
 public:
  BANKSHOT_DEVICE Loader(const Panel<float>& panel, bool k_major, const float* tile) {
    const int row = k_major ? threadIdx.x / group_k : threadIdx.x % warp_lanes;
    const int k = k_major ? threadIdx.x % group_k : threadIdx.x / warp_lanes;
    const int64_t row_stride = k_major ? panel.ld : 1, k_stride = k_major ? 1 : panel.ld;
    source_ = panel.first + row * row_stride + k * k_stride;
    row_step_ = warp_lanes * row_stride * sizeof(float);
    k_step_ = group_k * k_stride * sizeof(float) - (rows / warp_lanes - 1) * row_step_;
    rows_left_ = panel.rows - row;
    k_left_ = panel.k - k;
    target_ = shared_address(tile + k * pitch<rows> + row);
  }

  // Copies the next 8 of K to `offset` bytes past the first stage.
  BANKSHOT_DEVICE void load_group(int offset) {
    const int rows_left = k_left_ > 0 ? rows_left_ : 0;
#pragma unroll
    for (int row = 0; row < rows; row += warp_lanes) {
      copy_float_async(target_ + offset + row * sizeof(float), source_, row < rows_left);
      advance(source_, row + warp_lanes < rows ? row_step_ : k_step_);
    }
    k_left_ -= group_k;
  }

 private:
  const float* source_;
  int64_t row_step_, k_step_;
  int rows_left_, k_left_;
  uint32_t target_;
};

template <int count>
BANKSHOT_DEVICE void read_values(float (&values)[count], const float* line) {
#pragma unroll
  for (int i = 0; i < count; i += 4) {
    const float4 four = *reinterpret_cast<const float4*>(line + i * 16);
    values[i] = four.x, values[i + 1] = four.y, values[i + 2] = four.z, values[i + 3] = four.w;
  }
}

template <int index>
struct Traits {
  static constexpr Config config = configs[index];
  static constexpr int tile_m = config.tile_m, tile_n = config.tile_n, tile_k = config.tile_k;
  static constexpr int stages = config.stages, blocks_per_sm = config.blocks_per_sm;
  using Fragment = BlockedFragment<tile_m, tile_n>;

  // The ring is counted in groups: 8 lines of A, then 8 of B.
  static constexpr int a_floats = group_k * pitch<tile_m>, group_floats = a_floats + group_k * pitch<tile_n>;
  static constexpr int groups_per_stage = tile_k / group_k, groups = stages * groups_per_stage;
  static constexpr int shared_bytes = groups * group_floats * sizeof(float);
};

template <class Kernel>
BANKSHOT_DEVICE void accumulate(float (&sums)[Kernel::Fragment::size], const PortableParams& params, const Work& work,
                                const float* ring) {
  using Fragment = typename Kernel::Fragment;
  constexpr int per_stage = Kernel::groups_per_stage;
  Loader<Kernel::tile_m> a({params.a, params.d.m, params.k, work.tile.row, work, Kernel::tile_k}, params.a.k_major,
                           ring);
  Loader<Kernel::tile_n> b({params.b, params.d.n, params.k, work.tile.col, work, Kernel::tile_k}, params.b.k_major,
                           ring + Kernel::a_floats);
  const auto load_group = [&](int group) {
    a.load_group(group * Kernel::group_floats * sizeof(float));
    b.load_group(group * Kernel::group_floats * sizeof(float));
    commit_copies();
  };
  // Two sets of operands: the next k is read while this one is multiplied.
  float a_values[2][Fragment::rows], b_values[2][Fragment::cols];
  const auto read = [&](int group, int k) {
    const float* lines = ring + group * Kernel::group_floats;
    read_values(a_values[k % 2], lines + k * pitch<Kernel::tile_m> + Fragment::first_row());
    read_values(b_values[k % 2], lines + Kernel::a_floats + k * pitch<Kernel::tile_n> + Fragment::first_col());
  };
  const auto wait_for_stage = [] {
    wait_for_copies<Kernel::groups - 2 * per_stage>();
    __syncthreads();
  };

  int loading = 0, reading = 0;
#pragma unroll 1
  for (; loading < Kernel::groups - per_stage; ++loading) load_group(loading);
  wait_for_stage();
  read(0, 0);
#pragma unroll 1
  for (int left = work.steps * per_stage; left > 0; --left) {
#pragma unroll
    for (int k = 0; k < group_k; ++k) {
      if (k == 0) {
        load_group(loading);
        loading = loading + 1 < Kernel::groups ? loading + 1 : 0;
      }
      if (k == group_k - 1) {
        reading = reading + 1 < Kernel::groups ? reading + 1 : 0;
        if (reading % per_stage == 0) wait_for_stage();
      }
      read(reading, (k + 1) % group_k);
      // Back and forth, so that each FFMA shares an operand with the one before, and takes it from the reuse cache.
#pragma unroll
      for (int col = 0; col < Fragment::cols; ++col) {
#pragma unroll
        for (int i = 0; i < Fragment::rows; ++i) {
          const int row = col % 2 == 0 ? i : Fragment::rows - 1 - i;
          sums[row * Fragment::cols + col] += a_values[k % 2][row] * b_values[k % 2][col];
        }
      }
    }
  }
  wait_for_copies<0>();
}

template <class Kernel>
__global__ void __launch_bounds__(threads, Kernel::blocks_per_sm)
    ffma_gemm(const __grid_constant__ PortableParams params) {
  using Fragment = typename Kernel::Fragment;
  extern __shared__ __align__(16) float ring[];
  const Work work = params.schedule.work(blockIdx.x);
  float sums[Fragment::size];
  clear(sums);
  accumulate<Kernel>(sums, params, work, ring);

  const TileOrigin first = moved(work.tile, Fragment::first_row(), Fragment::first_col());
  if (work.partial >= 0) return store_partial<Fragment>(sums, params.schedule, work, params.d, first);
  finish<float, Fragment>(sums, params.d, first);
  store<float, Fragment>(sums, params.d, first);
}

}  // namespace

void launch_ffma(const GemmLaunch& gemm) {
  with_config<Family::ffma>(gemm.plan.config, [&](auto index) {
    launch_portable(ffma_gemm<Traits<index>>, threads, Traits<index>::shared_bytes, gemm);
  });
}

}  // namespace bankshot::kernels
