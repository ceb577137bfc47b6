// fp32 on the ordinary cores: the textbook tiled GEMM, with each thread holding up to 8 x 16 sums.
//
// The limit is instruction issue, so everything serves to keep other instructions out from between the FFMAs: operands
// move 16 bytes at a time, edges are tested once for the block, and barriers are 32 of K apart.
#include "gemm/partials.cuh"
#include "gemm/portable.cuh"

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

// Shared memory holds an operand as [k][row], whatever its layout. The padding puts the two halves of a K-major row,
// which a warp stores together, 16 banks apart.
template <int rows>
constexpr int pitch = rows + 4;

// Left to itself the compiler takes this store apart, to share an instruction with the K-major branch.
BANKSHOT_DEVICE void store_shared(float* target, const Vector<float>& x) {
  asm volatile("st.shared.v4.f32 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(target)), "f"(x.at[0]), "f"(x.at[1]),
               "f"(x.at[2]), "f"(x.at[3])
               : "memory");
}

// Moves 8 of K at a time, through registers: cp.async could transpose only float by float, with bank conflicts in L1.
template <int rows>
class Loader {
 public:
  BANKSHOT_DEVICE Loader(const Panel<float>& panel, bool k_major, float* ring) : k_major_(k_major) {
    const int row = k_major ? threadIdx.x / 2 : threadIdx.x % (rows / 4) * 4;
    const int k = k_major ? threadIdx.x % 2 * 4 : threadIdx.x / (rows / 4);
    source_ = panel.first + (k_major ? row * panel.ld + k : k * panel.ld + row);
    vector_step_ = (k_major ? rows_apart : k_apart) * panel.ld;
    group_step_ = k_major ? group_k : group_k * panel.ld;
    rows_left_ = panel.rows - row;
    first_k_ = k;
    target_ = ring + k * pitch<rows> + row;
  }

  BANKSHOT_DEVICE void fetch_whole() {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if (takes_part()) vectors_[i] = load_aligned<4>(source_ + i * vector_step_);
    }
    source_ += group_step_;
  }

  BANKSHOT_DEVICE void fetch_clipped(int k_left) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int inside = k_major_ ? (i * rows_apart < rows_left_ ? k_left - first_k_ : 0)
                                  : (i * k_apart + first_k_ < k_left ? rows_left_ : 0);
#pragma unroll
      for (int j = 0; j < 4; ++j) vectors_[i].at[j] = takes_part() && j < inside ? source_[i * vector_step_ + j] : 0;
    }
    source_ += group_step_;
  }

  BANKSHOT_DEVICE void deposit(int offset) const {
    if (!takes_part()) return;
    if (k_major_) {
#pragma unroll
      for (int i = 0; i < 4 * count; ++i)
        target_[offset + i % 4 * pitch<rows> + i / 4 * rows_apart] = vectors_[i / 4].at[i % 4];
    } else {
#pragma unroll
      for (int i = 0; i < count; ++i) store_shared(target_ + offset + i * k_apart * pitch<rows>, vectors_[i]);
    }
  }

 private:
  static constexpr int vectors = rows * group_k / 4, count = ceil_div(vectors, threads);
  static constexpr int rows_apart = threads / 2, k_apart = threads / (rows / 4);  // a thread's vectors
  static BANKSHOT_DEVICE bool takes_part() { return vectors >= threads || threadIdx.x < vectors; }

  bool k_major_;
  const float* source_;
  int64_t vector_step_, group_step_;
  int rows_left_, first_k_;
  float* target_;
  Vector<float> vectors_[count];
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
  static constexpr int blocks_per_sm = config.blocks_per_sm;
  using Fragment = BlockedFragment<tile_m, tile_n>;

  // The ring is counted in groups: 8 lines of A, then 8 of B.
  static constexpr int a_floats = group_k * pitch<tile_m>, group_floats = a_floats + group_k * pitch<tile_n>;
  static constexpr int groups_per_stage = tile_k / group_k;
  static constexpr int shared_bytes = 2 * groups_per_stage * group_floats * sizeof(float);
  static_assert(config.stages == 2);
};

template <class Kernel>
BANKSHOT_DEVICE void accumulate(float (&sums)[Kernel::Fragment::size], const PortableParams& params, const Work& work,
                                float* ring) {
  using Fragment = typename Kernel::Fragment;
  constexpr int per_stage = Kernel::groups_per_stage;
  const Panel<float> a_panel(params.a, params.d.m, params.k, work.tile.row, work, Kernel::tile_k);
  const Panel<float> b_panel(params.b, params.d.n, params.k, work.tile.col, work, Kernel::tile_k);
  Loader<Kernel::tile_m> a(a_panel, params.a.k_major, ring);
  Loader<Kernel::tile_n> b(b_panel, params.b.k_major, ring + Kernel::a_floats);
  const bool interior =
      params.a.aligned && params.b.aligned && a_panel.rows >= Kernel::tile_m && b_panel.rows >= Kernel::tile_n;
  const int least_whole_k = interior ? group_k : INT_MAX;
  int k_left = a_panel.k;
  const auto fetch = [&] {
    if (__builtin_expect(k_left >= least_whole_k, true)) {
      a.fetch_whole();
      b.fetch_whole();
    } else {
      a.fetch_clipped(k_left);
      b.fetch_clipped(k_left);
    }
    k_left -= group_k;
  };
  const auto deposit = [&](int group) {
    a.deposit(group * Kernel::group_floats);
    b.deposit(group * Kernel::group_floats);
  };
  // Two sets of operands: the next k is read while this one is multiplied.
  float a_values[2][Fragment::rows], b_values[2][Fragment::cols];
  const auto read = [&](int group, int k) {
    const float* lines = ring + group * Kernel::group_floats;
    read_values(a_values[k % 2], lines + k * pitch<Kernel::tile_m> + Fragment::first_row());
    read_values(b_values[k % 2], lines + Kernel::a_floats + k * pitch<Kernel::tile_n> + Fragment::first_col());
  };

  // While a group of one stage is multiplied, the same group of the other is filled.
#pragma unroll 1
  for (int group = 0; group < per_stage; ++group) {
    fetch();
    deposit(group);
  }
  __syncthreads();
  int reading = 0;
  read(0, 0);
#pragma unroll 1
  for (int left = ceil_div(a_panel.k, group_k); left > 0; --left) {
    fetch();
#pragma unroll
    for (int k = 0; k < group_k; ++k) {
      if (k == group_k - 1) {
        deposit(reading ^ per_stage);
        reading = (reading + 1) % (2U * per_stage);
        if (reading % per_stage == 0) __syncthreads();
      }
      read(reading, (k + 1) % group_k);
      // Back and forth, so that each FFMA shares an operand with the one before, and takes it from the reuse cache.
#pragma unroll
      for (int row = 0; row < Fragment::rows; ++row) {
#pragma unroll
        for (int i = 0; i < Fragment::cols; ++i) {
          const int col = row % 2 == 0 ? i : Fragment::cols - 1 - i;
          sums[row * Fragment::cols + col] += a_values[k % 2][row] * b_values[k % 2][col];
        }
      }
    }
  }
}

template <class Kernel>
__global__ void __launch_bounds__(threads, Kernel::blocks_per_sm)
    ffma_gemm(const __grid_constant__ PortableParams params) {
  using Fragment = typename Kernel::Fragment;
  extern __shared__ __align__(16) float ring[];
  const Work work = params.schedule.work(blockIdx.x);
  float sums[Fragment::size];
  clear(sums);
  wait_for_previous_kernel();
  accumulate<Kernel>(sums, params, work, ring);
  let_next_kernel_start();

  const TileOrigin first = moved(work.tile, Fragment::first_row(), Fragment::first_col());
  if (work.role == Role::helper) return store_partial<Fragment>(sums, params.schedule, work, params.d, first);
  finish<float, Fragment>(sums, params.d, first);
  store<float, Fragment>(sums, params.d, first);
}

}  // namespace

void launch_ffma(const GemmLaunch& gemm) {
  with_config<Family::ffma>(gemm.plan.config, [&](auto index) {
    launch_portable(ffma_gemm<Traits<index>>,
                    {.blocks = gemm.schedule.items,
                     .threads = threads,
                     .shared_bytes = Traits<index>::shared_bytes,
                     .starts_early = gemm.device.is_hopper()},
                    gemm);
  });
}

}  // namespace bankshot::kernels
