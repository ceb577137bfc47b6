// The copies that fill the ring. They keep a few steps ahead of the arithmetic, also from one tile into the next.
#pragma once

#include "gemm/mma/ring.cuh"
#include "gemm/portable.cuh"
#include "instructions/cp_async.cuh"

namespace bankshot::kernels::mma {

// Eight threads copy a line of a slab. Edges never cut a vector, and past them come zeros.
template <int rows, int threads, bool k_major>
class Loader {
 public:
  BANKSHOT_DEVICE explicit Loader(const Bits* slabs)
      : target_(shared_address(slabs + Slab<true>{}(line(), offset()))) {}

  BANKSHOT_DEVICE void start(const Panel<Bits>& panel) {
    source_ = panel.first + line() * panel.ld + offset();
    lines_left_ = (k_major ? panel.rows : panel.k) - line();
    length_left_ = (k_major ? panel.k : panel.rows) - offset();
  }

  template <bool checked>
  BANKSHOT_DEVICE void load_next(int stage, int64_t ld) {
    const Bits* source = source_;
#pragma unroll
    for (int line = 0; line < (k_major ? rows : tile_k); line += lines_per_copy) {
#pragma unroll
      for (int slab = 0; slab < (k_major ? 1 : rows); slab += warp_tile) {
        copy_vector_async(target_ + stage + (line + slab) * line_bytes, source + slab,
                          !checked || (line < lines_left_ && slab < length_left_));
      }
      // Opaque, or the compiler multiplies for each line.
      asm volatile("add.s64 %0, %0, %1;" : "+l"(source) : "l"(ld * lines_per_copy * sizeof(Bits)));
    }
    source_ = k_major ? source_ + tile_k : source;
    (k_major ? length_left_ : lines_left_) -= tile_k;
  }

 private:
  static constexpr int lines_per_copy = threads / 8;

  static BANKSHOT_DEVICE int line() { return thread_index() / 8; }
  static BANKSHOT_DEVICE int offset() { return thread_index() % 8 * 8; }

  uint32_t target_;
  const Bits* source_ = nullptr;
  int lines_left_ = 0, length_left_ = 0;
};

// Walks through the block's work items, a step of K at a time.
template <class Kernel, class Layouts>
class Feed {
 public:
  BANKSHOT_DEVICE Feed(const PortableParams& params, const Bits* ring)
      : params_(params), a_(ring), b_(ring + Kernel::tile_m * tile_k) {
    start(blockIdx.x);
  }

  // The branches also keep the compiler from spreading the burst of copies among the multiplications.
  BANKSHOT_DEVICE void load_next(int stage) {
    if (__builtin_expect(steps_left_ > checked_steps_, true)) {
      load<false>(stage);
    } else if (steps_left_ > 0) {
      load<true>(stage);
      if (__builtin_expect(steps_left_ == 0, false)) start(item_ + gridDim.x);
    }
    commit_copies();
  }

 private:
  template <bool checked>
  BANKSHOT_DEVICE void load(int stage) {
    a_.template load_next<checked>(stage, params_.a.ld);
    b_.template load_next<checked>(stage, params_.b.ld);
    --steps_left_;
  }

  BANKSHOT_DEVICE void start(int item) {
    const Work work = params_.schedule.work(item);
    a_.start({params_.a, params_.d.m, params_.k, work.tile.row, work, tile_k});
    b_.start({params_.b, params_.d.n, params_.k, work.tile.col, work, tile_k});
    const bool inside = params_.d.m - work.tile.row >= Kernel::tile_m && params_.d.n - work.tile.col >= Kernel::tile_n;
    checked_steps_ = inside ? 1 : work.steps;
    item_ = item;
    steps_left_ = work.steps;
  }

  const PortableParams& params_;
  Loader<Kernel::tile_m, Kernel::threads, Layouts::a_k_major> a_;
  Loader<Kernel::tile_n, Kernel::threads, Layouts::b_k_major> b_;
  int item_ = 0, steps_left_ = 0;
  int checked_steps_ = 0;  // the last ones, which may cross an edge
};

}  // namespace bankshot::kernels::mma
