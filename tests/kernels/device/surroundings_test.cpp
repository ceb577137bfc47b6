// A GEMM among the rest of a program: other threads, their captures, and the runtime's error state.
#include <thread>

#include "common/device.hpp"
#include "common/status.hpp"
#include "gemm_trial.hpp"

namespace bankshot::testing {
namespace {

class Surroundings : public DeviceTest {};

TEST_F(Surroundings, AThreadsFirstCudaCallMayBeAGemm) {
  const MatrixShape shape{BANKSHOT_F16, 64, 64};
  TestMatrix ones(shape, Placement::dense(shape)), d(shape, Placement::dense(shape));
  ones.fill([](int64_t, int64_t) { return 1; });
  bankshot_gemm_args args{};
  args.struct_size = sizeof args;
  args.m = args.n = args.k = 64, args.batch = 1, args.alpha = 1;
  args.a = args.b = ones.argument(), args.d = d.argument();
  ASSERT_EQ(bankshot_gemm(&args, nullptr), BANKSHOT_OK);  // leaves the other thread no set-up to do
  args.alpha = 2;
  std::jthread([&] { EXPECT_EQ(bankshot_gemm(&args, nullptr), BANKSHOT_OK); }).join();
  d.download();
  EXPECT_EQ(d.at(0, 63, 63), 128);
}

TEST_F(Surroundings, AnotherThreadsCaptureSurvives) {
  Random random(1);
  GemmTrial trial(random, needs_workspace);
  cudaStream_t captured = nullptr, other = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);

  ASSERT_EQ(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal), cudaSuccess);
  std::jthread([&] { EXPECT_EQ(bankshot_gemm(&trial.args, other), BANKSHOT_OK); }).join();
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(captured, &graph), cudaSuccess);
  trial.check();
  cudaGraphDestroy(graph);
  cudaStreamDestroy(captured);
  cudaStreamDestroy(other);
}

TEST_F(Surroundings, RunningOutOfMemoryLeavesNoErrorBehind) {
  EXPECT_EQ(kernels::guarded([] { const kernels::Scratch scratch(size_t{1} << 39, nullptr); }), BANKSHOT_OUT_OF_MEMORY);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Surroundings, AStructWithoutTheLaterMembersIsTaken) {
  Random random(2);
  GemmTrial trial(random, {BANKSHOT_BF16, BANKSHOT_PATH_AUTO, 20, 30, 40});
  bankshot_gemm_args shorter = trial.args;
  shorter.struct_size = offsetof(bankshot_gemm_args, gated);
  shorter.gated = shorter.output = shorter.constant = -1;
  ASSERT_EQ(bankshot_gemm(&shorter, nullptr), BANKSHOT_OK);
  trial.check();
}

}  // namespace
}  // namespace bankshot::testing
