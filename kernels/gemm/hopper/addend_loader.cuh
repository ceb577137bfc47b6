// The writer in reverse: once the tile before has left, C or the bias comes through the same patch into the same
// registers, a patch at a time while the tensor cores work. It is there when the sums are.
#pragma once

#include "gemm/hopper/writer.cuh"
#include "instructions/cp_async.cuh"

namespace bankshot::kernels::hopper {

// Loads the first addend of one tile. Its rows must be whole, aligned vectors.
template <class Kernel>
class AddendLoader {
 public:
  // `corner` is the warp's first element.
  BANKSHOT_DEVICE AddendLoader(const Output& d, TileOrigin corner, StagedWriter<Kernel>& writer)
      : d_(d), corner_(corner), writer_(writer) {}

  BANKSHOT_DEVICE void start() { next_ = 0; }
  BANKSHOT_DEVICE bool started() const { return next_ != not_started; }
  BANKSHOT_DEVICE bool busy() const { return next_ <= patch_count; }

  // Collects the patch that was requested last time, and requests the next. The writer must be idle.
  BANKSHOT_DEVICE void load_next() {
    const uint32_t patch = shared_address(writer_.patches());
    tma_wait_for_reads<0>();
    wait_for_copies<0>();
    __syncwarp();
    // Registers cannot be indexed at run time.
#pragma unroll
    for (int i = 0; i < patch_count; ++i) {
      if (i + 1 == next_) collect(patch, writer_.pairs() + i * Patch::pairs_per_lane);
    }
    __syncwarp();
    if (next_ < patch_count) request(patch, moved(corner_, 0, next_ * Patch::cols));
    ++next_;
  }

  // sums = alpha * sums + the addend, rounded as finish() would.
  BANKSHOT_DEVICE void scale_and_add(Sums<Kernel>& sums) {
#pragma unroll 1
    while (busy()) load_next();
    scale(sums, d_.alpha);
#pragma unroll
    for (int i = 0; i < Kernel::Fragment::size; i += 2) {
      const float2 pair = widen_pair<Element>(writer_.pairs()[i / 2]);
      sums[i] = fmaf(d_.addends[0].scale, pair.x, sums[i]);
      sums[i + 1] = fmaf(d_.addends[0].scale, pair.y, sums[i + 1]);
    }
  }

 private:
  using Element = typename Kernel::Element;
  static constexpr int patch_count = Kernel::tile_n / Patch::cols;
  static constexpr int not_started = patch_count + 2;

  BANKSHOT_DEVICE void request(uint32_t patch, TileOrigin at) const {
    const int top = lane_index() / 8, col = lane_index() % 8 * 8;
    const Element* source = element_at<Element>(d_.addends[0], moved(at, top, col));
#pragma unroll
    for (int row = top; row < top + Patch::rows; row += 4, source += 4 * d_.addends[0].row_stride) {
      copy_vector_async(patch + Patch::offset(row, col), source, row < d_.m - at.row && col < d_.n - at.col);
    }
    commit_copies();
  }

  static BANKSHOT_DEVICE void collect(uint32_t patch, uint32_t* pairs) {
    const int lane = lane_index();
#pragma unroll
    for (int col = 0; col < Patch::cols; col += 16) {
      load_matrices(pairs + col / 4, patch + Patch::offset(lane % 16, col + lane / 16 * 8));
    }
  }

  const Output& d_;
  TileOrigin corner_;
  StagedWriter<Kernel>& writer_;
  int next_ = not_started;
};

struct NoAddendLoader {
  BANKSHOT_DEVICE NoAddendLoader(const Output&, TileOrigin, const auto&) {}

  BANKSHOT_DEVICE void start() {}
  BANKSHOT_DEVICE bool started() const { return false; }
  BANKSHOT_DEVICE bool busy() const { return false; }
  BANKSHOT_DEVICE void load_next() {}
  BANKSHOT_DEVICE void scale_and_add(const auto&) {}
};

}  // namespace bankshot::kernels::hopper
