// What path split makes of the corners of fp32; docs/library.md says the same in words.
#include <cfloat>
#include <cmath>
#include <functional>

#include "bankshot/bankshot.hpp"
#include "common/device.hpp"
#include "test_matrix.hpp"

namespace bankshot::testing {
namespace {

class SplitPath : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped() && !kernels::current_device().is_hopper()) GTEST_SKIP() << "not a Hopper GPU";
  }
};

using Formula = std::function<double(int64_t, int64_t)>;
constexpr int side = 32;

TestMatrix dense(int64_t rows, int64_t cols) {
  const MatrixShape shape{BANKSHOT_F32, rows, cols};
  return {shape, Placement::dense(shape)};
}

struct Product {
  int64_t k;
  TestMatrix a = dense(side, k), b = dense(k, side), d = dense(side, side);

  Product(int64_t depth, const Formula& a_formula, const Formula& b_formula) : k(depth) {
    a.fill(a_formula);
    b.fill(b_formula);
    const auto view = [](const TestMatrix& x) {
      return row_major(static_cast<float*>(const_cast<void*>(x.argument().data)), x.argument().ld);
    };
    EXPECT_TRUE(
        gemm<float>({.m = side, .n = side, .k = k, .a = view(a), .b = view(b), .d = view(d), .path = GemmPath::split})
            .ok());
    d.download();
  }

  template <class Number>
  Number sum(int64_t row, int64_t col) const {
    Number total = 0;
    for (int64_t i = 0; i < k; ++i) total = std::fma(Number(a.at(0, row, i)), Number(b.at(0, i, col)), total);
    return total;
  }
};

void expect_more_accurate(const Product& product) {
  double ours = 0, chain = 0;
  product.d.for_each([&](int64_t, int64_t row, int64_t col) {
    ours += std::pow(product.d.at(0, row, col) - product.sum<double>(row, col), 2);
    chain += std::pow(product.sum<float>(row, col) - product.sum<double>(row, col), 2);
  });
  EXPECT_LT(ours, chain) << "K = " << product.k;
}

TEST_F(SplitPath, IsMoreAccurateThanAChainOfFmas) {
  Random random(1);
  const Formula normal = [&](int64_t, int64_t) { return random.normal(); };
  for (const int k : {64, 500, 4500}) expect_more_accurate(Product(k, normal, normal));
}

// Truncation errs one way, so it tells most when no terms cancel.
TEST_F(SplitPath, FullIsMoreAccurateThanAChainOfFmasOnPositiveInputs) {
  Random random(5);
  const Formula positive = [&](int64_t, int64_t) { return std::abs(random.normal()); };
  for (const int k : {64, 1024, 8192}) expect_more_accurate(Product(k, positive, positive));
}

TEST_F(SplitPath, KeepsEveryBitFromTheLargestFloatDownTo2ToTheMinus103) {
  Random random(2);
  const Product product(
      side,
      [&](int64_t row, int64_t col) {
        return row == col ? FLT_MAX
                          : std::ldexp(1 + random.between(0, (1 << 23) - 1) * 0x1p-23, random.between(-103, 127));
      },
      [](int64_t row, int64_t col) { return row == col; });
  product.d.for_each(
      [&](int64_t, int64_t row, int64_t col) { ASSERT_EQ(product.d.at(0, row, col), product.a.at(0, row, col)); });
}

TEST_F(SplitPath, ExponentsMayRangeWidely) {
  Random random(3);
  const Product product(
      100, [&](int64_t row, int64_t k) { return std::ldexp(1 + std::abs(random.normal()), row * 2 - 32 + k - 50); },
      [&](int64_t k, int64_t col) { return std::ldexp(1 + std::abs(random.normal()), col * 2 - 32 - k + 50); });
  product.d.for_each([&](int64_t, int64_t row, int64_t col) {
    ASSERT_NEAR(product.d.at(0, row, col) / product.sum<double>(row, col), 1, 0x1p-21);
  });
}

TEST_F(SplitPath, InfinitiesAndNaNsSpreadAsInIeeeArithmetic) {
  Random random(4);
  const auto with_specials = [&](int64_t, int64_t) {
    const double specials[] = {INFINITY, -INFINITY, NAN, 0, 0, 0};
    return random.one_in(90) ? specials[random.between(0, 5)] : random.normal();
  };
  const Product product(70, with_specials, with_specials);
  int infinite = 0;
  product.d.for_each([&](int64_t, int64_t row, int64_t col) {
    const double expected = product.sum<double>(row, col), actual = product.d.at(0, row, col);
    infinite += std::isinf(expected);
    ASSERT_TRUE(std::isnan(expected) ? std::isnan(actual) : actual == expected || std::abs(actual - expected) < 1e-4)
        << actual << " is not " << expected;
  });
  EXPECT_GT(infinite, 0);
}

}  // namespace
}  // namespace bankshot::testing
