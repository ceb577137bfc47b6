#include "test_matrix.hpp"

namespace bankshot::testing {
namespace {

class Add : public DeviceTest {};

TEST_F(Add, RandomShapesRoundCorrectly) {
  Random random(1);
  for (int trial = 0; trial < 90; ++trial) {
    const auto extent = [&] { return random.between(1, random.one_in(3) ? 9 : 150); };
    const MatrixShape shape{trial % 3, extent(), extent()};
    const int layout = random.between(0, 1);
    const bool dense = random.one_in(3), in_place = random.one_in(4);
    const auto matrix = [&] {
      Placement placement = dense ? Placement::dense(shape, layout) : Placement::random(random, shape, layout);
      if (dense && random.one_in(3)) placement.offset = random.between(1, 7);
      return TestMatrix(shape, placement);
    };
    TestMatrix a = matrix(), b = matrix(), out = matrix();
    a.fill_normal(random);
    b.fill_normal(random);
    if (in_place) out.fill([&](int64_t row, int64_t col) { return a.at(0, row, col); });
    SCOPED_TRACE(a.describe() + " + " + b.describe() + " = " + out.describe());

    const bankshot_add_args args{sizeof args,  shape.dtype,   shape.rows, shape.cols, (in_place ? out : a).argument(),
                                 b.argument(), out.argument()};
    ASSERT_EQ(bankshot_add(&args, nullptr), BANKSHOT_OK);
    out.download();
    int wrong = 0;
    out.for_each([&](int64_t, int64_t row, int64_t col) {
      wrong += out.at(0, row, col) != rounded(shape.dtype, a.at(0, row, col) + b.at(0, row, col));
    });
    ASSERT_EQ(wrong, 0);
  }
}

}  // namespace
}  // namespace bankshot::testing
