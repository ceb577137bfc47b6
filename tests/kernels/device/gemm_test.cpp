// GEMM's contract, through the public interface.
#include <cmath>
#include <thread>

#include "bankshot/bankshot.hpp"
#include "gemm_trial.hpp"

namespace bankshot::testing {
namespace {

class Gemm : public DeviceTest {};

void run_and_check(GemmTrial& trial) {
  ASSERT_EQ(bankshot_gemm(&trial.args, nullptr), BANKSHOT_OK);
  trial.check();
}

GemmSize random_size(Random& random, int largest) {
  const auto extent = [&] { return random.one_in(4) ? random.between(1, 9) : random.between(1, largest); };
  const int dtype = random.between(BANKSHOT_F16, BANKSHOT_F32);
  const int path = dtype != BANKSHOT_F32 && random.one_in(4) ? BANKSHOT_PATH_MMA : BANKSHOT_PATH_AUTO;
  GemmSize size{dtype, path, extent(), extent(), extent(), random.one_in(3) ? random.between(2, 4) : 1};
  size.wide = random.one_in(5);
  size.gated = random.one_in(4);
  if (size.gated) size.n *= 2;
  return size;
}

void run_random(int trials, int largest) {
  Random random(largest);
  for (int i = 0; i < trials; ++i) {
    GemmTrial trial(random, random_size(random, largest));
    run_and_check(trial);
  }
}

TEST_F(Gemm, RandomShapes) { run_random(40, 160); }
TEST_F(Gemm, FullRandomShapes) { run_random(150, 700); }

TEST_F(Gemm, EveryDimensionMayBeOne) {
  Random random(1);
  for (int ones = 1; ones < 8; ++ones) {
    for (const int dtype : {BANKSHOT_BF16, BANKSHOT_F32}) {
      GemmTrial trial(random, {dtype, BANKSHOT_PATH_AUTO, ones & 1 ? 1 : 37, ones & 2 ? 1 : 70, ones & 4 ? 1 : 75});
      run_and_check(trial);
    }
  }
}

TEST_F(Gemm, WithoutAProductAAndBAreNotRead) {
  Random random(2);
  for (int i = 0; i < 12; ++i) {
    GemmTrial trial(random, {i % 3, BANKSHOT_PATH_AUTO, 70, 33, i % 2 == 0 ? 0 : 5, 2});
    if (i % 2 == 1) trial.args.alpha = 0;
    trial.args.a.data = trial.args.b.data = nullptr;
    run_and_check(trial);
  }
}

TEST_F(Gemm, ActivationsAreAccurateForEveryMagnitude) {
  std::vector<float> inputs = {NAN, INFINITY, 1e30F, -1e30F, 1e-30F};
  for (int i = -1500; i < 1500; ++i) inputs.push_back(i / 61.0F);
  Random random(6);
  GemmTrial trial(random, {BANKSHOT_F32, BANKSHOT_PATH_AUTO, 1, std::ssize(inputs), 0});
  trial.bias.fill([&](int64_t, int64_t col) { return inputs[col]; });
  trial.args.bias = trial.bias.argument().data;
  trial.args.beta = 0;
  for (const int activation : {BANKSHOT_GELU, BANKSHOT_SILU, BANKSHOT_GELU_TANH}) {
    trial.args.activation = activation;
    ASSERT_EQ(bankshot_gemm(&trial.args, nullptr), BANKSHOT_OK);
    trial.d.download();
    EXPECT_TRUE(std::isnan(trial.d.at(0, 0, 0)));
    EXPECT_EQ(trial.d.at(0, 0, 1), INFINITY);
    for (int64_t col = 2; col < std::ssize(inputs); ++col) {
      const double x = inputs[col];
      ASSERT_NEAR(trial.d.at(0, 0, col), activated(activation, x), 3e-7 * std::abs(x)) << activation << " of " << x;
    }
  }
}

// The Hopper kernel has a GELU of its own for 16-bit results.
TEST_F(Gemm, GeluOfHalvesIsOffOnlyByItsRounding) {
  std::vector<float> inputs = {NAN, INFINITY, 6e4F, -6e4F};
  for (int i = -510; i < 510; ++i) inputs.push_back(i / 64.0F);
  Random random(6);
  GemmTrial trial(random, {BANKSHOT_F16, BANKSHOT_PATH_AUTO, 128, std::ssize(inputs), 64});
  trial.a.fill([](int64_t, int64_t) { return 0.0F; });
  trial.bias.fill([&](int64_t, int64_t col) { return inputs[col]; });
  trial.args.bias = trial.bias.argument().data;
  trial.args.beta = 0;
  trial.args.activation = BANKSHOT_GELU;
  ASSERT_EQ(bankshot_gemm(&trial.args, nullptr), BANKSHOT_OK);
  trial.d.download();
  EXPECT_TRUE(std::isnan(trial.d.at(0, 0, 0)));
  EXPECT_EQ(trial.d.at(0, 0, 1), INFINITY);
  for (int64_t col = 2; col < std::ssize(inputs); ++col) {
    const double x = inputs[col], exact = activated(BANKSHOT_GELU, x);
    ASSERT_NEAR(trial.d.at(0, 0, col), exact, 0x1p-11 * std::abs(exact) + 4e-7 * std::abs(x)) << x;
  }
}

TEST_F(Gemm, BetaZeroIgnoresNaNsInC) {
  Random random(3);
  GemmTrial trial(random, {BANKSHOT_F16, BANKSHOT_PATH_AUTO, 64, 64, 64});
  trial.c.fill([](int64_t, int64_t) { return NAN; });
  trial.args.c = trial.c.argument();
  trial.args.beta = 0;
  run_and_check(trial);
}

TEST_F(Gemm, UsesTheCallersWorkspaceAndNoMore) {
  Random random(4);
  GemmTrial trial(random, needs_workspace);
  size_t bytes = 0;
  ASSERT_EQ(bankshot_gemm_workspace_size(&trial.args, &bytes), BANKSHOT_OK);
  ASSERT_GT(bytes, 0U);
  const MatrixShape shape{BANKSHOT_F16, 1, static_cast<int64_t>(bytes / 2)};
  TestMatrix workspace(shape, {.offset = 3});
  const std::vector<char> unused = workspace.bytes(), unwritten = trial.d.bytes();
  trial.args.workspace = const_cast<void*>(workspace.argument().data);

  trial.args.workspace_bytes = bytes - 1;
  EXPECT_EQ(bankshot_gemm(&trial.args, nullptr), BANKSHOT_WORKSPACE_TOO_SMALL);
  trial.d.download();
  EXPECT_TRUE(trial.d.bytes() == unwritten);

  trial.args.workspace_bytes = bytes;
  run_and_check(trial);
  workspace.download();
  EXPECT_FALSE(workspace.bytes() == unused);
}

TEST_F(Gemm, AGraphGivesTheSameBitsOnEveryReplay) {
  Random random(5);
  GemmTrial trial(random, needs_workspace);
  trial.args.beta = 0;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(bankshot_gemm(&trial.args, stream), BANKSHOT_OK);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);

  for (int replay = 0; replay < 3; ++replay) {
    trial.a.fill_normal(random);
    ASSERT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    trial.check();
    const std::vector<char> from_graph = trial.d.bytes();
    run_and_check(trial);
    EXPECT_TRUE(trial.d.bytes() == from_graph);
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST_F(Gemm, ThreadsMayCallAtOnce) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([seed] {
      Random random(seed);
      GemmTrial trial(random, needs_workspace);
      ASSERT_EQ(bankshot_gemm(&trial.args, cudaStreamPerThread), BANKSHOT_OK);
      trial.check();
    });
  }
}

// Kernels overlap their neighbours in the stream, and must still see the results of the one before.
TEST_F(Gemm, TheCppApiChainsProducts) {
  constexpr int size = 72, products = 5;
  const MatrixShape shape{BANKSHOT_F16, size, size};
  TestMatrix shift(shape, Placement::dense(shape)), even(shape, Placement::dense(shape)),
      odd(shape, Placement::dense(shape));
  shift.fill([](int64_t row, int64_t col) { return col == (row + 1) % size; });
  even.fill([](int64_t row, int64_t col) { return row * 7 + col; });
  const auto view = [](const TestMatrix& x) {
    return row_major(static_cast<__half*>(const_cast<void*>(x.argument().data)), size);
  };
  for (int i = 0; i < products; ++i) {
    const Status status = gemm<__half>({.m = size,
                                        .n = size,
                                        .k = size,
                                        .a = view(shift),
                                        .b = view(i % 2 == 0 ? even : odd),
                                        .d = view(i % 2 == 0 ? odd : even)});
    ASSERT_TRUE(status.ok()) << status.message();
  }
  odd.download();
  odd.for_each(
      [&](int64_t, int64_t row, int64_t col) { ASSERT_EQ(odd.at(0, row, col), (row + products) % size * 7 + col); });
}

}  // namespace
}  // namespace bankshot::testing
