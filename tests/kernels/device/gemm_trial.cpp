#include "gemm_trial.hpp"

#include <cmath>
#include <numbers>

namespace bankshot::testing {
namespace {

TestMatrix random_input(Random& random, const MatrixShape& shape, int layout) {
  Placement placement = Placement::random(random, shape, layout);
  if (random.one_in(5)) placement.batch_stride = 0;
  TestMatrix matrix(shape, placement);
  matrix.fill_normal(random);
  return matrix;
}

TestMatrix random_output(Random& random, const MatrixShape& shape, int layout) {
  return {shape, Placement::random(random, shape, layout)};
}

}  // namespace

double activated(int activation, double x) {
  switch (activation) {
    case BANKSHOT_RELU: return std::max(x, 0.0);
    case BANKSHOT_GELU: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case BANKSHOT_SILU: return x / (1 + std::exp(-x));
    case BANKSHOT_GELU_TANH:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    default: return x;
  }
}

GemmTrial::GemmTrial(Random& random, const GemmSize& size, int layouts)
    : a(random_input(random, {size.dtype, size.m, size.k, size.batch},
                     layouts < 0 ? random.between(0, 1) : layouts % 2)),
      b(random_input(random, {size.dtype, size.k, size.n, size.batch},
                     layouts < 0 ? random.between(0, 1) : layouts / 2)),
      c(random_input(random, {size.d_dtype(), size.m, size.n, size.batch}, random.between(0, 1))),
      bias(random_input(random, {size.dtype, 1, size.n}, BANKSHOT_ROW_MAJOR)),
      d(random_output(random, {size.d_dtype(), size.m, size.d_cols(), size.batch},
                      layouts < 0 ? random.between(0, 1) : 0)),
      args{.struct_size = sizeof args,
           .dtype = size.dtype,
           .path = size.path,
           .m = size.m,
           .n = size.n,
           .k = size.k,
           .batch = size.batch,
           .a = a.argument(),
           .b = b.argument(),
           .c = {},
           .d = d.argument(),
           .alpha = 1,
           .beta = 0,
           .bias = nullptr,
           .activation = BANKSHOT_IDENTITY,
           .workspace = nullptr,
           .workspace_bytes = 0,
           .gated = size.gated,
           .output = size.wide ? BANKSHOT_OUTPUT_F32 : BANKSHOT_OUTPUT_SAME,
           .constant = random.between(0, 3)},
      in_place_(random.one_in(3)) {
  if (random.one_in(3)) return;
  args.alpha = random.one_in(3) ? 1 : -0.3F;
  args.bias = random.one_in(3) ? nullptr : bias.argument().data;
  args.activation = random.between(BANKSHOT_IDENTITY, BANKSHOT_GELU_TANH);
  if (size.gated || random.one_in(3)) return;
  args.beta = 1.7F;
  args.c = in_place_ ? args.d : c.argument();
  if (in_place_) d.fill([&](int64_t row, int64_t col) { return c.at(0, row, col); });
}

GemmTrial::Sum GemmTrial::sum_at(int64_t matrix, int64_t row, int64_t col) const {
  Sum sum;
  const auto add = [&](double term) {
    sum.value += term;
    sum.magnitude += std::abs(term);
  };
  for (int64_t k = 0; k < args.k; ++k) add(args.alpha * a.at(matrix, row, k) * b.at(matrix, k, col));
  if (args.beta != 0) add(args.beta * c.at(in_place_ ? 0 : matrix, row, col));
  if (args.bias != nullptr) add(bias.at(0, 0, col));
  return sum;
}

void GemmTrial::check() {
  SCOPED_TRACE("A " + a.describe() + ", B " + b.describe() + ", D " + d.describe());
  d.download();
  const int dtype = args.output == BANKSHOT_OUTPUT_F32 ? BANKSHOT_F32 : args.dtype;
  const double rounding = dtype == BANKSHOT_F32 ? 0x1p-24 : dtype == BANKSHOT_F16 ? 0x1p-11 : 0x1p-8;
  const double smallest_half = dtype == BANKSHOT_F16 ? 0x1p-24 : 0;
  int wrong = 0;
  d.for_each([&](int64_t matrix, int64_t row, int64_t col) {
    const Sum sum = sum_at(matrix, row, col), factor = args.gated ? sum_at(matrix, row, args.n / 2 + col) : Sum{1, 0};
    const double gate = activated(args.activation, sum.value);
    const double expected = gate * factor.value, actual = d.at(matrix, row, col);
    const double magnitude = sum.magnitude * std::abs(factor.value) + std::abs(gate) * factor.magnitude;
    if (std::abs(actual - expected) <= rounding * std::abs(expected) + 0x1p-20 * magnitude + smallest_half) return;
    if (std::isinf(actual) && actual == rounded(dtype, expected)) return;
    if (wrong++ == 0)
      ADD_FAILURE() << "D[" << matrix << "][" << row << "][" << col << "] is " << actual << ", not " << expected;
  });
  EXPECT_EQ(wrong, 0);
}

}  // namespace bankshot::testing
