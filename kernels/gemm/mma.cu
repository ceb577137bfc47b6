// fp16 and bf16 for sm_80 and later: a multi-stage cp.async ring, swizzled shared memory, ldmatrix and mma.sync.
// Each warp computes 64 x 64 of the tile.
#include <cute/tensor.hpp>

#include "gemm/majors.cuh"
#include "gemm/portable.cuh"
#include "gemm/staging.cuh"
#include "instructions/cp_async.cuh"

namespace bankshot::kernels {
namespace {

using cute::_1;
using cute::_16;
using cute::_64;

constexpr int warp_tile = 64;
constexpr int tile_k = 64;
constexpr int parts = tile_k / 16;  // one mma.sync deep each
using Fragment = TensorCoreFragment<warp_tile, warp_tile>;

// Moving data needs only its width, so one set of layouts serves both types.
using Bits = cute::half_t;
using WarpMma = decltype(cute::make_tiled_mma(cute::SM80_16x8x16_F32F16F16F32_TN{},
                                              cute::Layout<cute::Shape<_1, _1, _1>>{}, cute::Tile<_16, _16, _16>{}));
template <class T>
using Instruction = std::conditional_t<std::is_same_v<T, __half>, cute::SM80_16x8x16_F32F16F16F32_TN,
                                       cute::SM80_16x8x16_F32BF16BF16F32_TN>;

// A stage holds an operand as slabs of 64 rows x 64 of K, contiguous in the direction that global memory is. XOR-ing
// the 16-byte column with the 128-byte line spreads the eight lines of an ldmatrix over all banks.
template <bool k_major>
using Slab = decltype(cute::composition(
    cute::Swizzle<3, 3, 3>{},
    cute::Layout<cute::Shape<_64, _64>, std::conditional_t<k_major, cute::Stride<_64, _1>, cute::Stride<_1, _64>>>{}));
constexpr int slab_elements = warp_tile * tile_k;

template <class T, int index>
struct Traits {
  using Element = T;
  static constexpr Config config = configs[index];
  static constexpr int tile_m = config.tile_m, tile_n = config.tile_n;
  static constexpr int stages = config.stages, blocks_per_sm = config.blocks_per_sm;
  static constexpr int warps_m = tile_m / warp_tile, threads = warps_m * tile_n / warp_tile * warp_lanes;
  static constexpr int stage_bytes = (tile_m + tile_n) * tile_k * sizeof(T), shared_bytes = stages * stage_bytes;
  static_assert(config.tile_k == tile_k);
};

// Eight threads copy a line of a slab. Whatever lies past an edge of the matrix becomes zeros; edges never cut a
// vector.
template <int rows, int threads, bool k_major>
class Loader {
 public:
  BANKSHOT_DEVICE Loader(const Panel<Bits>& panel, const Bits* slabs)
      : line_step_(panel.ld * lines_per_copy * sizeof(Bits)) {
    const int line = threadIdx.x / 8, offset = threadIdx.x % 8 * 8;
    source_ = panel.first + line * panel.ld + offset;
    target_ = shared_address(slabs + Slab<true>{}(line, offset));
    rows_left_ = panel.rows - (k_major ? line : offset);
    k_left_ = panel.k - (k_major ? offset : line);
  }

  // Spread over a step, the copies slip in between the mma.sync instead of holding them up.
  template <int shares>
  BANKSHOT_DEVICE void load_share(int share, int stage_offset) {
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      if (copy * shares / copies != share) continue;
      const int row = k_major ? copy * lines_per_copy : copy % slab_count * warp_tile;
      const int k = k_major ? 0 : copy / slab_count * lines_per_copy;
      copy_vector_async(target_ + stage_offset + (row * tile_k + k * warp_tile) * sizeof(Bits),
                        source_ + (k_major ? 0 : row), row < rows_left_ && k < k_left_);
      if (k_major || copy % slab_count == slab_count - 1) advance(source_, line_step_);
    }
    if (share < shares - 1) return;
    if (k_major) advance(source_, tile_k * sizeof(Bits) - copies * line_step_);
    k_left_ -= tile_k;
  }

 private:
  static constexpr int lines_per_copy = threads / 8, slab_count = rows / warp_tile, copies = rows / lines_per_copy;

  const Bits* source_;
  int64_t line_step_;
  uint32_t target_;
  int rows_left_, k_left_;
};

// A warp's fragments of one operand. ldmatrix.trans turns an MN-major slab into the K-major order that mma.sync takes.
template <bool is_a, bool k_major>
class Reader {
 public:
  BANKSHOT_DEVICE explicit Reader(const Bits* slab) {
    const auto tensor = cute::make_tensor(cute::make_smem_ptr(slab), Slab<k_major>{});
    first_ = shared_address(&tiled_copy().get_slice(lane_index()).partition_S(tensor)(0, 0, 0));
  }

  BANKSHOT_DEVICE void read(int stage_offset, int part) {
#pragma unroll
    for (int block = 0; block < warp_tile / 16; ++block) {
      // A move by 16 lines keeps the swizzle's phase, and a move along a line commutes with its XOR.
      const int lines = 16 * (k_major ? block : part), along = 16 * (k_major ? part : block);
      const uint32_t address = (first_ + stage_offset ^ along * sizeof(Bits)) + lines * warp_tile * sizeof(Bits);
      uint32_t* r = registers_[part % 2][block];
      Ldmatrix::copy(*static_cast<const cute::uint128_t*>(__cvta_shared_to_generic(address)), r[0], r[1], r[2], r[3]);
    }
  }

  // The four 8 x 8 matrices of a block of 16 rows.
  BANKSHOT_DEVICE const uint32_t* operator()(int block, int part) const { return registers_[part % 2][block]; }

 private:
  using Ldmatrix = std::conditional_t<k_major, cute::SM75_U32x4_LDSM_N, cute::SM75_U16x8_LDSM_T>;

  static BANKSHOT_DEVICE auto tiled_copy() {
    if constexpr (is_a) {
      return cute::make_tiled_copy_A(cute::Copy_Atom<Ldmatrix, Bits>{}, WarpMma{});
    } else {
      return cute::make_tiled_copy_B(cute::Copy_Atom<Ldmatrix, Bits>{}, WarpMma{});
    }
  }

  uint32_t first_;
  uint32_t registers_[2][warp_tile / 16][4];  // the next part is read while this one is multiplied
};

template <class T, class A, class B>
BANKSHOT_DEVICE void multiply(float (&sums)[Fragment::size], const A& a, const B& b, int part) {
#pragma unroll
  for (int m = 0; m < warp_tile / 16; ++m) {
#pragma unroll
    for (int i = 0; i < warp_tile / 8; ++i) {
      const int n = m % 2 == 0 ? i : warp_tile / 8 - 1 - i;  // back and forth, to reuse operands
      float* d = sums + m * 32 + n * 4;
      const uint32_t *x = a(m, part), *y = b(n / 2, part) + n % 2 * 2;
      Instruction<T>::fma(d[0], d[1], d[2], d[3], x[0], x[1], x[2], x[3], y[0], y[1], d[0], d[1], d[2], d[3]);
    }
  }
}

template <class Kernel, bool a_k_major, bool b_k_major>
BANKSHOT_DEVICE void accumulate(float (&sums)[Fragment::size], const PortableParams& params, const Work& work,
                                const Bits* ring, int warp_m, int warp_n) {
  const Bits* b_slabs = ring + Kernel::tile_m * tile_k;
  Loader<Kernel::tile_m, Kernel::threads, a_k_major> load_a(
      {params.a, params.d.m, params.k, work.tile.row, work, tile_k}, ring);
  Loader<Kernel::tile_n, Kernel::threads, b_k_major> load_b(
      {params.b, params.d.n, params.k, work.tile.col, work, tile_k}, b_slabs);
  Reader<true, a_k_major> a(ring + warp_m * slab_elements);
  Reader<false, b_k_major> b(b_slabs + warp_n * slab_elements);
  constexpr int last_stage = (Kernel::stages - 1) * Kernel::stage_bytes;
  const auto wait_for_stage = [] {
    wait_for_copies<Kernel::stages - 2>();
    __syncthreads();
  };

  int loading = 0, reading = 0;
#pragma unroll 1
  for (; loading < last_stage; loading += Kernel::stage_bytes) {
    load_a.template load_share<1>(0, loading);
    load_b.template load_share<1>(0, loading);
    commit_copies();
  }
  wait_for_stage();
  a.read(0, 0);
  b.read(0, 0);
#pragma unroll 1
  for (int step = 0; step < work.steps; ++step) {
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      // The last part is already in registers, so the block can turn to the next stage before multiplying it.
      if (part == parts - 1) {
        commit_copies();
        wait_for_stage();
        loading = reading;
        reading = reading == last_stage ? 0 : reading + Kernel::stage_bytes;
      }
      a.read(reading, (part + 1) % parts);
      b.read(reading, (part + 1) % parts);
      if (part < parts - 1) {
        load_a.template load_share<parts - 1>(part, loading);
        load_b.template load_share<parts - 1>(part, loading);
      }
      multiply<typename Kernel::Element>(sums, a, b, part);
    }
  }
  wait_for_copies<0>();
}

template <class T>
BANKSHOT_DEVICE void store_staged(const float (&sums)[Fragment::size], char* patches, const Output& d,
                                  TileOrigin corner) {
  const TileOrigin first = Fragment::first({});
#pragma unroll
  for (int i = 0; i < Fragment::size; i += 2) {
    const int offset = Patch::offset(first.row + Fragment::row(i), first.col + Fragment::col(i));
    *reinterpret_cast<uint32_t*>(patches + offset) = round_pair<T>(sums[i], sums[i + 1]);
  }
  __syncwarp();
#pragma unroll 1
  for (int row = 0; row < warp_tile; row += Patch::rows) {
    write_patch<T>(patches + Patch::offset(row, 0), d, moved(corner, row, 0));
  }
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, Kernel::blocks_per_sm)
    mma_gemm(const __grid_constant__ PortableParams params) {
  extern __shared__ __align__(128) Bits ring[];
  const Work work = params.schedule.work(blockIdx.x);
  const int warp = warp_index(), warp_m = warp % Kernel::warps_m, warp_n = warp / Kernel::warps_m;
  float sums[Fragment::size];
  clear(sums);
  with_majors(params.a.k_major, params.b.k_major, [&]<class Layouts>(Layouts) {
    accumulate<Kernel, Layouts::a_k_major, Layouts::b_k_major>(sums, params, work, ring, warp_m, warp_n);
  });

  const TileOrigin corner = moved(work.tile, warp_m * warp_tile, warp_n * warp_tile);
  if (work.partial >= 0) return store_partial<Fragment>(sums, params.schedule, work, params.d, Fragment::first(corner));
  finish<typename Kernel::Element, Fragment>(sums, params.d, Fragment::first(corner));
  __syncthreads();  // the ring becomes the warps' patches
  store_staged<typename Kernel::Element>(sums, reinterpret_cast<char*>(ring + warp * slab_elements), params.d, corner);
}

}  // namespace

void launch_mma(const GemmLaunch& gemm) {
  with_config<Family::mma>(gemm.plan.config, [&](auto index) {
    with_16_bit_type(gemm.problem.dtype, [&]<class T>(T) {
      using Kernel = Traits<T, decltype(index)::value>;
      launch_portable(mma_gemm<Kernel>, Kernel::threads, Kernel::shared_bytes, gemm);
    });
  });
}

}  // namespace bankshot::kernels
