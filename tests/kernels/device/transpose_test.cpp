#include "test_matrix.hpp"

namespace bankshot::testing {
namespace {

class Transpose : public DeviceTest {};

TEST_F(Transpose, RandomShapes) {
  Random random(1);
  for (int trial = 0; trial < 120; ++trial) {
    const int unit = trial % 2 == 0 ? 8 : 1;
    const auto extent = [&] { return random.between(1, (random.one_in(3) ? 64 : 400) / unit) * unit; };
    const MatrixShape shape{trial % 3, extent(), extent(), random.one_in(3) ? random.between(2, 3) : 1};
    const MatrixShape turned{shape.dtype, shape.cols, shape.rows, shape.batch};
    const int layout = random.between(0, 1);
    const bool dense = random.one_in(3);
    TestMatrix in(shape, dense ? Placement::dense(shape, layout) : Placement::random(random, shape, layout));
    TestMatrix out(turned, dense ? Placement::dense(turned, layout) : Placement::random(random, turned, layout));
    in.fill_normal(random);
    SCOPED_TRACE(in.describe() + " to " + out.describe());

    const bankshot_transpose_args args{sizeof args, shape.dtype,   shape.rows,    shape.cols,
                                       shape.batch, in.argument(), out.argument()};
    ASSERT_EQ(bankshot_transpose(&args, nullptr), BANKSHOT_OK);
    out.download();
    int wrong = 0;
    in.for_each([&](int64_t matrix, int64_t down, int64_t across) {
      wrong += out.at(matrix, across, down) != in.at(matrix, down, across);
    });
    ASSERT_EQ(wrong, 0);
  }
}

}  // namespace
}  // namespace bankshot::testing
