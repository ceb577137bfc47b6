// Bad arguments are refused before the device is touched, so these tests need none, and the pointers are made up.
#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <set>
#include <string>

#include "common/region.hpp"
#include "gemm/problem.hpp"

namespace bankshot::kernels {
namespace {

const void* address(uintptr_t bytes) { return reinterpret_cast<const void*>(bytes); }
bankshot_matrix matrix_at(uintptr_t bytes, int64_t ld) { return {address(bytes), ld, 0, BANKSHOT_ROW_MAJOR}; }

bankshot_gemm_args good_gemm() {
  bankshot_gemm_args args{};
  args.struct_size = sizeof args;
  args.m = 10, args.n = 20, args.k = 30, args.batch = 1;
  args.a = matrix_at(0x10000, 30), args.b = matrix_at(0x20000, 20), args.d = matrix_at(0x30000, 20);
  args.alpha = 1;
  return args;
}

template <class Args>
struct Mistake {
  bankshot_status status;
  std::function<void(Args&)> make;
};

template <class Args>
void expect_statuses(const Args& good, bankshot_status (*call)(const Args*, bankshot_stream),
                     const std::vector<Mistake<Args>>& mistakes) {
  EXPECT_EQ(call(nullptr, nullptr), BANKSHOT_NULL_POINTER);
  for (const Mistake<Args>& mistake : mistakes) {
    Args args = good;
    mistake.make(args);
    EXPECT_EQ(call(&args, nullptr), mistake.status) << "mistake " << &mistake - mistakes.data();
  }
}

TEST(Arguments, GemmNamesTheCause) {
  expect_statuses(
      good_gemm(), bankshot_gemm,
      {{BANKSHOT_BAD_STRUCT_SIZE, [](auto& x) { x.struct_size = 8; }},
       {BANKSHOT_BAD_DTYPE, [](auto& x) { x.dtype = 3; }},
       {BANKSHOT_BAD_LAYOUT, [](auto& x) { x.b.layout = 2; }},
       {BANKSHOT_BAD_ACTIVATION, [](auto& x) { x.activation = -1; }},
       {BANKSHOT_BAD_DTYPE, [](auto& x) { x.output = 2; }},
       {BANKSHOT_BAD_FLAGS, [](auto& x) { x.constant = 4; }},
       {BANKSHOT_BAD_GATE, [](auto& x) { x.gated = 2; }},
       {BANKSHOT_BAD_GATE, [](auto& x) { x.gated = 1, x.n = 3, x.beta = 0; }},
       {BANKSHOT_BAD_GATE, [](auto& x) { x.gated = 1, x.n = 2, x.beta = 1; }},
       {BANKSHOT_BAD_PATH, [](auto& x) { x.path = BANKSHOT_PATH_SPLIT; }},
       {BANKSHOT_BAD_PATH, [](auto& x) { x.path = BANKSHOT_PATH_MMA, x.dtype = BANKSHOT_F32; }},
       {BANKSHOT_NEGATIVE_SIZE, [](auto& x) { x.k = -1; }},
       {BANKSHOT_TOO_LARGE, [](auto& x) { x.m = INT64_MAX; }},
       {BANKSHOT_TOO_LARGE, [](auto& x) { x.k = x.a.ld = int64_t{1} << 31; }},
       {BANKSHOT_NULL_POINTER, [](auto& x) { x.a.data = nullptr; }},
       {BANKSHOT_NULL_POINTER, [](auto& x) { x.beta = 1; }},
       {BANKSHOT_NULL_POINTER, [](auto& x) { x.workspace_bytes = 64; }},
       {BANKSHOT_MISALIGNED_POINTER, [](auto& x) { x.bias = address(0x40001); }},
       {BANKSHOT_BAD_LEADING_DIMENSION, [](auto& x) { x.a.ld = 29; }},
       {BANKSHOT_BAD_LEADING_DIMENSION, [](auto& x) { x.b.layout = BANKSHOT_COL_MAJOR; }},
       {BANKSHOT_BAD_BATCH_STRIDE, [](auto& x) { x.batch = 2, x.d.batch_stride = 199; }},
       {BANKSHOT_BAD_BATCH_STRIDE, [](auto& x) { x.batch = 2, x.d.batch_stride = 200, x.a.batch_stride = -1; }},
       {BANKSHOT_OVERLAP, [](auto& x) { x.d.data = address(0x10000 + 598); }},
       {BANKSHOT_OVERLAP, [](auto& x) { x.beta = 1, x.c = matrix_at(0x30002, 20); }},
       {BANKSHOT_OVERLAP, [](auto& x) { x.workspace = const_cast<void*>(x.b.data), x.workspace_bytes = 2; }},
       {BANKSHOT_OK, [](auto& x) { x.m = 0, x.a = x.b = x.d = {}; }},
       {BANKSHOT_OK, [](auto& x) { x.batch = 0; }}});
}

TEST(Arguments, AddNamesTheCause) {
  const bankshot_add_args good{
      sizeof good, BANKSHOT_F32, 10, 10, matrix_at(0x10000, 10), matrix_at(0x20000, 10), matrix_at(0x30000, 10)};
  expect_statuses(good, bankshot_add,
                  {{BANKSHOT_NEGATIVE_SIZE, [](auto& x) { x.rows = -1; }},
                   {BANKSHOT_BAD_LAYOUT, [](auto& x) { x.a.layout = BANKSHOT_COL_MAJOR; }},
                   {BANKSHOT_MISALIGNED_POINTER, [](auto& x) { x.b.data = address(0x20002); }},
                   {BANKSHOT_OVERLAP, [](auto& x) { x.out.data = address(0x10004); }},
                   {BANKSHOT_OK, [](auto& x) { x.cols = 0; }}});
}

TEST(Arguments, TransposeNamesTheCause) {
  const bankshot_transpose_args good{sizeof good,           BANKSHOT_F16, 10, 20, 1, matrix_at(0x10000, 20),
                                     matrix_at(0x20000, 10)};
  expect_statuses(good, bankshot_transpose,
                  {{BANKSHOT_BAD_LEADING_DIMENSION, [](auto& x) { x.out.ld = 9; }},
                   {BANKSHOT_BAD_BATCH_STRIDE, [](auto& x) { x.batch = 2; }},
                   {BANKSHOT_OVERLAP, [](auto& x) { x.out.data = x.in.data; }},
                   {BANKSHOT_OK, [](auto& x) { x.batch = 0; }}});
}

TEST(Arguments, BlocksOfOneMatrixDoNotOverlap) {
  // The trailing update of a blocked LU factorisation.
  bankshot_gemm_args args = good_gemm();
  const auto block = [](int row, int col) { return matrix_at(0x10000 + (row * 50 + col) * 2, 50); };
  args.a = block(30, 0), args.b = block(0, 30), args.c = args.d = block(30, 30), args.beta = 1;
  EXPECT_TRUE(validate(args));
}

TEST(Arguments, NoSharedByteIsMissed) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return static_cast<int64_t>(random() % (most + 1)); };
  int apart = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::set<int64_t> bytes[2];
    Region regions[2];
    for (int i = 0; i < 2; ++i) {
      const Region& x =
          regions[i] = {100 + up_to(30), 1 + up_to(2), 1 + up_to(2), 4 * up_to(3), 1 + up_to(1), 6 * up_to(4)};
      for (int64_t j = 0; j < x.batch * x.runs * x.run_bytes; ++j) {
        bytes[i].insert(x.address + j % x.run_bytes + j / x.run_bytes % x.runs * x.pitch +
                        j / x.run_bytes / x.runs * x.batch_pitch);
      }
    }
    if (may_overlap(regions[0], regions[1])) continue;
    ++apart;
    for (const int64_t byte : bytes[0]) ASSERT_FALSE(bytes[1].contains(byte)) << "trial " << trial;
  }
  EXPECT_GT(apart, 1000);
}

TEST(Arguments, EveryStatusHasItsOwnMessage) {
  std::set<std::string> messages;
  for (int status = BANKSHOT_OK; status <= BANKSHOT_BAD_FLAGS + 1; ++status) {
    EXPECT_TRUE(messages.insert(bankshot_status_message(static_cast<bankshot_status>(status))).second) << status;
  }
}

}  // namespace
}  // namespace bankshot::kernels
