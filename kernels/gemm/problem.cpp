#include "gemm/problem.hpp"

#include <utility>

#include "common/region.hpp"

namespace bankshot::kernels {
namespace {

// TMA's coordinates are 32-bit, and path split triples K.
int64_t max_k(int path) { return path == BANKSHOT_PATH_SPLIT ? int64_t{1} << 29 : (int64_t{1} << 31) - 1024; }

bankshot_matrix bias_row(const bankshot_gemm_args& args) { return {args.bias, args.n, 0, BANKSHOT_ROW_MAJOR}; }

bankshot_matrix transposed(bankshot_matrix matrix) {
  matrix.layout = matrix.layout == BANKSHOT_ROW_MAJOR ? BANKSHOT_COL_MAJOR : BANKSHOT_ROW_MAJOR;
  return matrix;
}

Operand make_operand(bankshot_matrix matrix, int dtype, int64_t rows, int64_t k, int64_t batch) {
  // A dense vector is one run, not many runs of one element.
  const int64_t run = matrix.layout == BANKSHOT_ROW_MAJOR ? k : rows;
  if (run == 1 && matrix.ld == 1) matrix = transposed(matrix);
  const Region region = input_region(matrix, dtype, rows, k, batch);
  const int bytes = element_bytes(dtype);
  return {matrix.data, region.pitch / bytes, region.batch_pitch / bytes, matrix.layout == BANKSHOT_ROW_MAJOR,
          region.aligned_to(vector_bytes)};
}

Addend make_addend(const bankshot_matrix& matrix, int dtype, int64_t rows, int64_t cols, int64_t batch, float scale) {
  const Region region = input_region(matrix, dtype, rows, cols, batch);
  const int bytes = element_bytes(dtype);
  Addend addend{matrix.data, region.pitch / bytes, 1, region.batch_pitch / bytes, scale};
  if (matrix.layout == BANKSHOT_COL_MAJOR) std::swap(addend.row_stride, addend.col_stride);
  addend.vectorised = addend.col_stride == 1 && matrix.layout == BANKSHOT_ROW_MAJOR && region.aligned_to(vector_bytes);
  return addend;
}

}  // namespace

bool validate(const bankshot_gemm_args& args) {
  const int other_path = args.dtype == BANKSHOT_F32 ? BANKSHOT_PATH_SPLIT : BANKSHOT_PATH_MMA;
  require(args.path == BANKSHOT_PATH_AUTO || args.path == other_path, BANKSHOT_BAD_PATH);
  require(args.activation >= BANKSHOT_IDENTITY && args.activation <= BANKSHOT_GELU_TANH, BANKSHOT_BAD_ACTIVATION);
  require(args.gated == 0 || (args.gated == 1 && args.n % 2 == 0 && args.beta == 0), BANKSHOT_BAD_GATE);
  require(args.output == BANKSHOT_OUTPUT_SAME || args.output == BANKSHOT_OUTPUT_F32, BANKSHOT_BAD_DTYPE);
  require((args.constant & ~(BANKSHOT_CONSTANT_A | BANKSHOT_CONSTANT_B)) == 0, BANKSHOT_BAD_FLAGS);
  require(args.m >= 0 && args.n >= 0 && args.k >= 0 && args.batch >= 0, BANKSHOT_NEGATIVE_SIZE);
  if (args.m == 0 || args.n == 0 || args.batch == 0) return false;
  require(args.k <= max_k(args.path), BANKSHOT_TOO_LARGE);
  require(args.workspace != nullptr || args.workspace_bytes == 0, BANKSHOT_NULL_POINTER);
  require(args.workspace_bytes < uint64_t{1} << 40, BANKSHOT_TOO_LARGE);

  const Region d = output_region(args.d, output_dtype(args), args.m, output_cols(args), args.batch);
  const Region workspace{reinterpret_cast<int64_t>(args.workspace), static_cast<int64_t>(args.workspace_bytes)};
  const auto require_apart = [&](const Region& input, bool is_d = false) {
    require(is_d || !may_overlap(input, d), BANKSHOT_OVERLAP);
    require(args.workspace_bytes == 0 || !may_overlap(input, workspace), BANKSHOT_OVERLAP);
  };
  require_apart(d, true);
  if (has_product(args)) {
    require_apart(input_region(args.a, args.dtype, args.m, args.k, args.batch));
    require_apart(input_region(args.b, args.dtype, args.k, args.n, args.batch));
  }
  if (args.beta != 0) {
    const Region c = input_region(args.c, output_dtype(args), args.m, args.n, args.batch);
    require_apart(c, c == d && args.c.layout == args.d.layout);
  }
  if (args.bias != nullptr) require_apart(input_region(bias_row(args), args.dtype, 1, args.n, 1));
  return true;
}

Problem make_problem(const bankshot_gemm_args& args) {
  // A column-major D is the row-major result of the transposed product.
  const bool flip = args.d.layout == BANKSHOT_COL_MAJOR;
  const auto oriented = [&](const bankshot_matrix& matrix) { return flip ? transposed(matrix) : matrix; };
  const int m = flip ? args.n : args.m;
  const int n = flip ? args.m : output_cols(args);
  const int dtype = args.dtype, d_dtype = output_dtype(args);

  Problem problem{.dtype = dtype, .path = args.path, .batch = static_cast<int>(args.batch)};
  if (has_product(args)) {
    problem.k = args.k;
    problem.a = make_operand(args.a, dtype, args.m, args.k, args.batch);
    problem.b = make_operand(transposed(args.b), dtype, args.n, args.k, args.batch);
    problem.a.constant = (args.constant & BANKSHOT_CONSTANT_A) != 0;
    problem.b.constant = (args.constant & BANKSHOT_CONSTANT_B) != 0;
    if (flip) std::swap(problem.a, problem.b);
  }

  const Region region = output_region(oriented(args.d), d_dtype, m, n, args.batch);
  Output& d = problem.d;
  d.data = const_cast<void*>(args.d.data);
  d.ld = region.pitch / element_bytes(d_dtype);
  d.batch_stride = region.batch_pitch / element_bytes(d_dtype);
  d.m = m;
  d.n = n;
  d.aligned = region.aligned_to(vector_bytes);
  d.alpha = has_product(args) ? args.alpha : 1;
  d.activation = args.activation;
  d.wide = d_dtype != dtype;
  d.gated = args.gated != 0;
  if (args.beta != 0) d.addends[0] = make_addend(oriented(args.c), d_dtype, m, n, args.batch, args.beta);
  if (args.bias != nullptr)
    d.addends[1] = make_addend(oriented(bias_row(args)), dtype, flip ? m : 1, flip ? 1 : n, 1, 1);
  d.plain = d.alpha == 1 && args.beta == 0 && args.bias == nullptr && d.activation == BANKSHOT_IDENTITY && !d.gated;
  return problem;
}

}  // namespace bankshot::kernels
