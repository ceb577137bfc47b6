// The epilogue policy for an fp32 D, whose pairs fill whole sectors as they are: straight from registers.
#pragma once

#include <climits>

#include "gemm/epilogue.cuh"
#include "gemm/hopper/params.hpp"

namespace bankshot::kernels::hopper {

template <class Kernel>
class DirectEpilogue {
 public:
  BANKSHOT_DEVICE DirectEpilogue(const Params& params, Barriers*, int) : params_(params) {}

  static BANKSHOT_DEVICE void init(Barriers::OfWarp&) {}
  static BANKSHOT_DEVICE void prefetch_maps(const Params&) {}
  BANKSHOT_DEVICE void expect(TileOrigin) {}
  BANKSHOT_DEVICE int steps_until_chore(int) const { return INT_MAX; }
  BANKSHOT_DEVICE void do_chore() {}
  BANKSHOT_DEVICE void flush() {}
  BANKSHOT_DEVICE void close() {}

  BANKSHOT_DEVICE void take(typename Kernel::Sums& sums, TileOrigin corner) {
    using Part = TensorCoreFragment<patch_rows, patch_cols>;
#pragma unroll
    for (int part = 0; part < Kernel::widest / patch_cols; ++part) {
      if (part * patch_cols >= params_.tile_n) break;
      float values[Part::size];
#pragma unroll
      for (int i = 0; i < Part::size; ++i) values[i] = sums[part * Part::size + i];
      const TileOrigin first = Part::first(moved(corner, 0, part * patch_cols));
      finish<typename Kernel::Element, Part, float>(values, params_.d, first);
      store<float, Part>(values, params_.d, first);
    }
  }

 private:
  const Params& params_;
};

}  // namespace bankshot::kernels::hopper
