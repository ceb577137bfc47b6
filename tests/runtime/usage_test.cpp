#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using end_to_end::source_path;
using testing::HasSubstr;

std::string usage() { return source_path("tests/runtime/programs/usage.cu"); }

end_to_end::Outcome use(const std::string& name) {
  return end_to_end::run({"--default-stream=per-thread", usage(), "--", name});
}

int line_of(const std::string& comment) {
  const std::string text = toolchain::read_file(usage()).value();
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, text.find("// " + comment + "\n")), '\n'));
}

void expect_finding(const end_to_end::Outcome& outcome, FindingKind kind, const std::string& comment,
                    const std::string& message) {
  const std::vector<Finding> findings = outcome.findings_of(kind);
  ASSERT_EQ(findings.size(), 1) << outcome.errors;
  EXPECT_EQ(outcome.status, kind == FindingKind::unsupported ? 2 : 1);
  EXPECT_EQ(findings[0].source.file, usage());
  EXPECT_EQ(findings[0].source.line, line_of(comment));
  EXPECT_THAT(findings[0].message, HasSubstr(message));
}

TEST(InvalidLaunch, IsFoundThoughUncheckedAndHasNoRecord) {
  const auto outcome = use("unchecked-launch");
  expect_finding(outcome, FindingKind::invalid_launch, "too many threads", "`increment` did not run");
  EXPECT_EQ(outcome.launches.size(), 1);
  EXPECT_EQ(outcome.output, "1\n");
}

TEST(InvalidLaunch, SaysHowToOptInToSharedMemory) {
  const auto outcome = use("shared-without-opting-in");
  expect_finding(outcome, FindingKind::invalid_launch, "too much shared memory", "100,000 bytes");
  EXPECT_THAT(outcome.errors, HasSubstr("cudaFuncAttributeMaxDynamicSharedMemorySize, 100000"));
}

TEST(InvalidLaunch, IsFoundInADestroyedStream) {
  expect_finding(use("destroyed-stream"), FindingKind::invalid_launch, "destroyed stream", "its stream was destroyed");
}

TEST(Streams, AKernelCanWaitForTheHost) {
  const auto outcome = use("wait-for-host");
  EXPECT_EQ(outcome.output, "1\n");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST(UserObjects, LastAsLongAsAnExecutableGraphDoes) { EXPECT_EQ(use("user-object").output, "kept\n0\n"); }

TEST(Refusal, NamesARuntimeCallAndKeepsEarlierOutput) {
  const auto outcome = use("runtime-call");
  expect_finding(outcome, FindingKind::unsupported, "runtime call", "`cudaIpcGetMemHandle`");
  EXPECT_EQ(outcome.output, "before\n");
}

TEST(Refusal, NamesADriverCall) {
  expect_finding(use("driver-call"), FindingKind::unsupported, "driver call", "`cuMemAddressReserve`");
}

TEST(Refusal, NamesAVendorCall) {
  expect_finding(use("vendor-call"), FindingKind::unsupported, "vendor call", "`cufftPlan1d`");
}

TEST(Refusal, NamesAnUnsupportedArgument) { expect_finding(use("volume"), FindingKind::unsupported, "volume", "3D"); }

TEST(Blas, FindsAMatrixPastItsAllocation) {
  expect_finding(use("short-matrix"), FindingKind::out_of_bounds, "short matrix", "needs 440 bytes of A");
}

TEST(Blas, RoundsAsATensorCoreKernelDoes) {
  const auto outcome = end_to_end::run({source_path("tests/runtime/programs/wmma_against_blas.cu"), "-lcublas"});
  EXPECT_EQ(outcome.output, "0\n") << outcome.errors;
}

TEST(Streams, CapturesThePerThreadDefaultStream) {
  const auto outcome = use("per-thread-capture");
  EXPECT_EQ(outcome.output, "3\n");
  EXPECT_EQ(outcome.launches.size(), 3);
}

TEST(Process, AChildThatCrashesUnnoticedMakesTheRunIncomplete) {
  EXPECT_THAT(use("child_aborts").errors, testing::HasSubstr("incomplete: a child process was ended by signal 6"));
}

TEST(Process, AForkedChildHasNoDevice) { EXPECT_EQ(use("fork").output, "cudaErrorInitializationError\n1\n"); }

TEST(Process, OutputThatIsNeverWaitedForAppearsAtExit) { EXPECT_EQ(use("no-wait").output, "hello\n"); }

TEST(Process, ExitHandlersAndStaticDestructorsCanLaunch) {
  const auto outcome = use("launch-at-exit");
  EXPECT_EQ(outcome.output, "1\nhello\nhello\n");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST(Process, KeepsItsOwnCrashes) { EXPECT_EQ(use("crash").status, 128 + SIGSEGV); }

TEST(Memory, ClearingMoreThanTheMachineHoldsTouchesNothing) { EXPECT_EQ(use("clear-the-card").output, "small\n0\n"); }

TEST(Memory, ALimitOnAddressSpaceIsNamed) {
  expect_finding(use("address-limit"), FindingKind::unsupported, "past the limit", "ulimit -v");
}

TEST(Refusal, WaitsUntilAForeignHandleIsUsed) {
  const auto outcome = use("foreign-handle");
  EXPECT_EQ(outcome.output, "made\n");
  EXPECT_EQ(outcome.status, 2);
}

TEST(Random, GivesTheDistributionAskedFor) { EXPECT_EQ(use("random").output, "in range\n0\n"); }

TEST(Process, AnInterruptedLaunchIsStillReported) {
  const auto outcome = use("interrupt");
  EXPECT_EQ(outcome.status, 128 + SIGINT);
  ASSERT_EQ(outcome.launches.size(), 1);
  EXPECT_FALSE(outcome.launches[0].completed);
}

std::string thrust_scan() { return source_path("tests/runtime/programs/thrust_scan.cu"); }

TEST(LibraryKernels, AreChargedToTheUsersCallOrFunctor) {
  const auto outcome = end_to_end::run({thrust_scan()});
  EXPECT_EQ(outcome.output, "11 131072\n") << outcome.errors;
  std::set<std::pair<std::string, int>> places;
  for (const LaunchRecord& launch : outcome.launches)
    for (const LineRecord& line : launch.lines) places.emplace(line.file, line.line);
  const auto at = [](int line) { return std::pair(thrust_scan(), line); };
  EXPECT_THAT(places, testing::ElementsAre(at(9), at(13), at(14)));
}

TEST(LibraryKernels, WaitingForABlockThatWasNotSampledIsNoDeadlock) {
  const auto outcome = end_to_end::run({"--sample", "4", thrust_scan()});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("thrust_scan.cu:14: unsupported: --sample cannot run blocks that wait"));
}

TEST(Modules, RunsRelocatableDeviceCode) {
  const auto outcome = end_to_end::run({"-rdc=true", source_path("tests/runtime/programs/linked_main.cu"),
                                        source_path("tests/runtime/programs/linked_library.cu")});
  EXPECT_EQ(outcome.output, "130 4096\n") << outcome.errors;
  ASSERT_EQ(outcome.launches.size(), 1);
  EXPECT_EQ(outcome.launches[0].shared.wavefronts, 64);
  EXPECT_GT(outcome.launches[0].occupancy.registers, 0);
}

}  // namespace
}  // namespace bankshot
