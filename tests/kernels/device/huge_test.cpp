// More than 2^31 elements. The inputs repeat with a prime period, so that an index that wraps shows in the samples.
#include <cmath>

#include "bankshot/bankshot.hpp"
#include "test_matrix.hpp"

namespace bankshot::testing {
namespace {

constexpr int64_t count = (int64_t{1} << 31) + (int64_t{1} << 26);
constexpr int period = 13;

int pattern(int64_t index) { return static_cast<int>(index % period) - period / 2; }

class FullHuge : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped()) return;
    size_t free = 0, total = 0;
    ASSERT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    if (free < 8 * count) GTEST_SKIP() << "too little device memory";
    input_ = device_memory(count * sizeof(__half));
    output_ = device_memory(count * sizeof(__half));
    __half values[period];
    for (int i = 0; i < period; ++i) values[i] = pattern(i);
    ASSERT_EQ(cudaMemcpy(in(), values, sizeof values, cudaMemcpyHostToDevice), cudaSuccess);
    for (int64_t filled = period; filled < count; filled *= 2) {
      cudaMemcpy(in() + filled, in(), std::min(filled, count - filled) * sizeof(__half), cudaMemcpyDeviceToDevice);
    }
  }

  __half* in() const { return reinterpret_cast<__half*>(input_.get()); }
  __half* out() const { return reinterpret_cast<__half*>(output_.get()); }

  template <class Run, class Expected>
  void check(int64_t elements, const Run& run, const Expected& expected) const {
    ASSERT_EQ(cudaMemset(out(), 0xFF, count * sizeof(__half)), cudaSuccess);
    ASSERT_EQ(run().code, BANKSHOT_OK);
    for (int64_t index = elements - 1; index >= 0; index -= elements / 499 + 1) {
      __half value;
      ASSERT_EQ(cudaMemcpy(&value, out() + index, sizeof value, cudaMemcpyDeviceToHost), cudaSuccess);
      ASSERT_EQ(__half2float(value), expected(index)) << "element " << index;
    }
  }

  // Both are row-major, and start at the start of the input.
  void check_gemm(int64_t m, int64_t n, int64_t k, GemmPath path) const {
    SCOPED_TRACE(::testing::Message() << m << "x" << n << "x" << k);
    check(
        m * n,
        [&] {
          return gemm<__half>({.m = m,
                               .n = n,
                               .k = k,
                               .a = row_major(in(), k),
                               .b = row_major(in(), n),
                               .d = row_major(out(), n),
                               .path = path});
        },
        [&](int64_t index) {
          int sum = 0;
          for (int64_t i = 0; i < k; ++i) sum += pattern(index / n * k + i) * pattern(i * n + index % n);
          return sum;
        });
  }

 private:
  DeviceMemory input_{nullptr, cudaFree}, output_{nullptr, cudaFree};
};

TEST_F(FullHuge, Gemm) {
  for (const GemmPath path : {GemmPath::automatic, GemmPath::mma}) {
    check_gemm(47000, 47000, 16, path);
    check_gemm(47001, 47003, 9, path);
    check_gemm(count / 56, 8, 56, path);
    check_gemm(8, count / 55, 55, path);
    check_gemm(count - 1, 1, 1, path);
    check_gemm(1, count - 1, 1, path);
  }
}

TEST_F(FullHuge, Add) {
  for (const int64_t ld : {47000, 47001}) {
    check(
        47000LL * 47000,
        [&] {
          return add<__half>({47000, 47000, row_major(in(), ld), row_major(in() + 1, 47000), row_major(out(), 47000)});
        },
        [&](int64_t index) { return pattern(index / 47000 * ld + index % 47000) + pattern(index + 1); });
  }
}

TEST_F(FullHuge, Transpose) {
  for (const auto& [rows, cols] :
       {std::pair<int64_t, int64_t>{47000, 47008}, {47001, 47003}, {count / 3, 3}, {2, count / 2}}) {
    check(
        rows * cols,
        [&] {
          return transpose<__half>(
              {.rows = rows, .cols = cols, .in = row_major(in(), cols), .out = row_major(out(), rows)});
        },
        [&](int64_t index) { return pattern(index % rows * cols + index / rows); });
  }
}

}  // namespace
}  // namespace bankshot::testing
