#include "common/region.hpp"

#include <initializer_list>

namespace bankshot::kernels {
namespace {

constexpr double max_span_bytes = 0x1p40;  // the longest stride that TMA takes

// The length of the stretch that a region covers once addresses are taken modulo `period`.
int64_t footprint(const Region& x, int64_t period) {
  return x.run_bytes + (x.runs - 1) * (x.pitch % period) + (x.batch - 1) * (x.batch_pitch % period);
}

}  // namespace

Region input_region(const bankshot_matrix& matrix, int dtype, int64_t rows, int64_t cols, int64_t batch) {
  require(matrix.layout == BANKSHOT_ROW_MAJOR || matrix.layout == BANKSHOT_COL_MAJOR, BANKSHOT_BAD_LAYOUT);
  const int bytes = element_bytes(dtype);
  const int64_t runs = matrix.layout == BANKSHOT_ROW_MAJOR ? rows : cols;
  const int64_t run = matrix.layout == BANKSHOT_ROW_MAJOR ? cols : rows;
  const int64_t ld = runs > 1 ? matrix.ld : 0;
  const int64_t batch_stride = batch > 1 ? matrix.batch_stride : 0;
  require(matrix.data != nullptr, BANKSHOT_NULL_POINTER);
  require(misalignment(matrix.data, bytes) == 0, BANKSHOT_MISALIGNED_POINTER);
  require(runs == 1 || ld >= run, BANKSHOT_BAD_LEADING_DIMENSION);
  require(batch_stride >= 0, BANKSHOT_BAD_BATCH_STRIDE);
  const double span = static_cast<double>(runs - 1) * ld + static_cast<double>(batch - 1) * batch_stride + run;
  require(span * bytes < max_span_bytes, BANKSHOT_TOO_LARGE);
  return {reinterpret_cast<int64_t>(matrix.data), run * bytes, runs, ld * bytes, batch, batch_stride * bytes};
}

Region output_region(const bankshot_matrix& matrix, int dtype, int64_t rows, int64_t cols, int64_t batch) {
  const Region x = input_region(matrix, dtype, rows, cols, batch);
  const bool one_after_another = x.batch_pitch >= (x.runs - 1) * x.pitch + x.run_bytes;
  const bool side_by_side = x.batch_pitch >= x.run_bytes && x.pitch >= (batch - 1) * x.batch_pitch + x.run_bytes;
  require(batch == 1 || one_after_another || side_by_side, BANKSHOT_BAD_BATCH_STRIDE);
  return x;
}

bool may_overlap(const Region& x, const Region& y) {
  constexpr int64_t whole_address_space = int64_t{1} << 62;
  for (const int64_t period : {whole_address_space, x.pitch, y.pitch, x.batch_pitch, y.batch_pitch}) {
    if (period == 0) continue;
    const int64_t x_to_y = ((y.address - x.address) % period + period) % period;
    if (footprint(x, period) <= x_to_y && footprint(y, period) <= period - x_to_y) return false;
  }
  return true;
}

}  // namespace bankshot::kernels
