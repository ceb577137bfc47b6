// fp16 and bf16 for sm_80 and later: a multi-stage cp.async ring, swizzled shared memory, ldmatrix and mma.sync.
// Each warp computes 64 x 64 of the tile.
#include <cute/tensor.hpp>

#include "gemm/majors.cuh"
#include "gemm/partials.cuh"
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
  static constexpr int last_stage = shared_bytes - stage_bytes;
  static_assert(config.tile_k == tile_k);
};

// Eight threads copy a line of a slab. Edges never cut a vector. Past the end of K come zeros; rows past the edge only
// reach sums outside D.
//
// A copy holds its address registers until it leaves the load queue. So each line has a pointer of its own, and they
// all move at once, well after their use.
template <int rows, int threads, bool k_major>
class Loader {
 public:
  BANKSHOT_DEVICE Loader(const Panel<Bits>& panel, const Bits* slabs)
      : step_bytes_((k_major ? tile_k : tile_k * panel.ld) * sizeof(Bits)) {
    const int line = threadIdx.x / 8, offset = threadIdx.x % 8 * 8;
#pragma unroll
    for (int i = 0; i < line_count; ++i) {
      const int own_line = line + i * lines_per_copy;
      lines_[i] = panel.first + (k_major ? min(own_line, panel.rows - 1) : own_line) * panel.ld + offset;
    }
    target_ = shared_address(slabs + Slab<true>{}(line, offset));
    rows_left_ = panel.rows - offset;
    k_left_ = panel.k - (k_major ? offset : line);
  }

  BANKSHOT_DEVICE void load(int stage_offset) const {
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      const int line = copy % line_count, slab_row = copy / line_count * warp_tile;
      copy_vector_async(target_ + stage_offset + (line * lines_per_copy + slab_row) * tile_k * sizeof(Bits),
                        lines_[line] + slab_row,
                        k_major ? k_left_ > 0 : slab_row < rows_left_ && line * lines_per_copy < k_left_);
    }
  }

  BANKSHOT_DEVICE void advance() {
    // Opaque, or the compiler goes back to one pointer and offsets.
#pragma unroll
    for (int i = 0; i < line_count; ++i) asm volatile("add.s64 %0, %0, %1;" : "+l"(lines_[i]) : "l"(step_bytes_));
    k_left_ -= tile_k;
  }

 private:
  static constexpr int lines_per_copy = threads / 8, copies = rows / lines_per_copy;
  static constexpr int line_count = (k_major ? rows : tile_k) / lines_per_copy;

  const Bits* lines_[line_count];
  int64_t step_bytes_;
  uint32_t target_;
  int rows_left_, k_left_;
};

// One part of a warp's operand: four blocks of 16 rows, each four 8 x 8 matrices.
using Registers = uint32_t[warp_tile / 16][4];

// ldmatrix.trans turns an MN-major slab into the K-major order that mma.sync takes.
template <bool is_a, bool k_major>
class Reader {
 public:
  BANKSHOT_DEVICE explicit Reader(const Bits* slab) {
    const auto tensor = cute::make_tensor(cute::make_smem_ptr(slab), Slab<k_major>{});
    first_ = shared_address(&tiled_copy().get_slice(lane_index()).partition_S(tensor)(0, 0, 0));
  }

  BANKSHOT_DEVICE void read(Registers& registers, int stage_offset, int part) const {
#pragma unroll
    for (int block = 0; block < warp_tile / 16; ++block) {
      // A move by 16 lines keeps the swizzle's phase, and a move along a line commutes with its XOR.
      const int lines = 16 * (k_major ? block : part), along = 16 * (k_major ? part : block);
      const uint32_t address = (first_ + stage_offset ^ along * sizeof(Bits)) + lines * warp_tile * sizeof(Bits);
      uint32_t* r = registers[block];
      Ldmatrix::copy(*static_cast<const cute::uint128_t*>(__cvta_shared_to_generic(address)), r[0], r[1], r[2], r[3]);
    }
  }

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
};

// Multiplies the upper or the lower half of the warp's rows.
template <class T>
BANKSHOT_DEVICE void multiply(float (&sums)[Fragment::size], const Registers& a, const Registers& b, int half) {
#pragma unroll
  for (int m = 2 * half; m < 2 * half + 2; ++m) {
#pragma unroll
    for (int i = 0; i < warp_tile / 8; ++i) {
      const int n = m % 2 == 0 ? i : warp_tile / 8 - 1 - i;  // back and forth, to reuse operands
      float* d = sums + m * 32 + n * 4;
      const uint32_t *x = a[m], *y = b[n / 2] + n % 2 * 2;
      Instruction<T>::fma(d[0], d[1], d[2], d[3], x[0], x[1], x[2], x[3], y[0], y[1], d[0], d[1], d[2], d[3]);
    }
  }
}

template <class Kernel, class Layouts>
BANKSHOT_DEVICE void accumulate(float (&sums)[Fragment::size], const PortableParams& params, const Work& work,
                                const Bits* ring, int warp_m, int warp_n) {
  const Bits* b_slabs = ring + Kernel::tile_m * tile_k;
  Loader<Kernel::tile_m, Kernel::threads, Layouts::a_k_major> a_loader(
      {params.a, params.d.m, params.k, work.tile.row, work, tile_k}, ring);
  Loader<Kernel::tile_n, Kernel::threads, Layouts::b_k_major> b_loader(
      {params.b, params.d.n, params.k, work.tile.col, work, tile_k}, b_slabs);
  const Reader<true, Layouts::a_k_major> a_reader(ring + warp_m * slab_elements);
  const Reader<false, Layouts::b_k_major> b_reader(b_slabs + warp_n * slab_elements);
  Registers a[2], b[2];  // the next part is read while this one is multiplied
  int loading = 0, reading = 0;
  const auto advance = [&] { a_loader.advance(), b_loader.advance(); };
  const auto load = [&] { a_loader.load(loading), b_loader.load(loading); };
  const auto read = [&](int part) {
    if (part == 0) {
      wait_for_copies<Kernel::stages - 2>();
      __syncthreads();
    }
    a_reader.read(a[part % 2], reading, part);
    b_reader.read(b[part % 2], reading, part);
  };

#pragma unroll 1
  for (; loading < Kernel::last_stage; loading += Kernel::stage_bytes) {
    if (loading > 0) advance();
    load();
    commit_copies();
  }
  read(0);
#pragma unroll 1
  for (int left = work.steps; left > 0; --left) {
    advance();
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      // The last part is already in registers, so the block can turn to the next stage before multiplying it.
      if (part == parts - 1) {
        commit_copies();
        loading = reading;
        reading = reading == Kernel::last_stage ? 0 : reading + Kernel::stage_bytes;
      }
      read((part + 1) % parts);
      multiply<typename Kernel::Element>(sums, a[part % 2], b[part % 2], 0);
      if (part == 0) load();
      multiply<typename Kernel::Element>(sums, a[part % 2], b[part % 2], 1);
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
  with_majors(params.a.k_major, params.b.k_major,
              [&]<class Layouts>(Layouts) { accumulate<Kernel, Layouts>(sums, params, work, ring, warp_m, warp_n); });

  const TileOrigin corner = moved(work.tile, warp_m * warp_tile, warp_n * warp_tile);
  if (work.role == Role::helper)
    return store_partial<Fragment>(sums, params.schedule, work, params.d, Fragment::first(corner));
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
