#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "model/text.hpp"
#include "support/end_to_end.hpp"
#include "support/marked_lines.hpp"

namespace bankshot {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* program = "tests/analysis/programs/stacks.cu";

int line(const std::string& mark) { return end_to_end::line_ending_with(program, "// <- " + mark); }

end_to_end::Outcome run(const std::string& kernel) {
  return end_to_end::run({"--all", "--lines", end_to_end::source_path(program), "--", kernel});
}

auto frame(const std::string& mark, const std::string& function) {
  return AllOf(Field(&Frame::source, Field(&SourceLocation::line, line(mark))), Field(&Frame::function, function),
               Field(&Frame::guessed, false));
}

const LineRecord& counts_at(const std::vector<LineRecord>& lines, int number) {
  return lines.at(std::ranges::find(lines, number, &LineRecord::line) - lines.begin());
}

TEST(Stacks, AFindingInAWrapperLeadsWithTheCallThatIsAtFault) {
  const auto outcome = run("wrapper");
  ASSERT_EQ(outcome.findings.size(), 1) << outcome.errors;
  const Finding& conflict = outcome.findings[0];
  EXPECT_EQ(conflict.source.line, line("peek"));
  EXPECT_THAT(conflict.stack, ElementsAre(frame("peek", "peek"), frame("conflicting call", "wrapper")));
  EXPECT_THAT(outcome.errors, HasSubstr(format("stacks.cu:{}: bank conflict: 32-way", line("conflicting call"))));
  EXPECT_THAT(outcome.errors, HasSubstr(format("stacks.cu:{}: inside `peek`", line("peek"))));
}

TEST(Stacks, EachCallHasItsOwnCounts) {
  const auto outcome = run("wrapper");
  const LaunchRecord& launch = outcome.launches.at(0);
  EXPECT_EQ(counts_at(launch.lines, line("peek")).shared_wavefronts, 33);
  EXPECT_EQ(counts_at(launch.calls, line("clean call")).shared_wavefronts, 1);
  EXPECT_EQ(counts_at(launch.calls, line("conflicting call")).shared_wavefronts, 32);
  EXPECT_THAT(outcome.errors, HasSubstr(format("stacks.cu:{} (in its calls)", line("conflicting call"))));
}

TEST(Stacks, AHelperThatComputesTheIndexLeadsItself) {
  const auto outcome = run("helper");
  EXPECT_THAT(outcome.errors, HasSubstr(format("stacks.cu:{}: bank conflict", line("read_column"))));
  EXPECT_THAT(outcome.errors, testing::ContainsRegex(format("called from [^ ]*stacks.cu:{}", line("helper's call"))));
}

TEST(Stacks, LaterTurnsOfAnUnrolledLoopKeepTheirCallers) {
  const auto outcome = run("unrolled");
  const std::vector<LineRecord>& calls = outcome.launches.at(0).calls;
  EXPECT_EQ(counts_at(calls, line("unrolled rows")).shared_wavefronts, 4);
  EXPECT_EQ(counts_at(calls, line("unrolled columns")).shared_wavefronts, 128);
  EXPECT_EQ(counts_at(calls, line("unrolled columns")).accuracy, Accuracy::exact);
  EXPECT_THAT(outcome.findings.at(0).stack, ElementsAre(frame("peek", "peek"), frame("peek_twice", "peek_twice"),
                                                        frame("unrolled columns", "unrolled")));
}

TEST(Stacks, TwinCuteCopiesKeepTheirOwnLinesFull) {
  const std::string copies = "tests/analysis/programs/cute_copies.cu";
  const auto outcome = end_to_end::run({end_to_end::source_path(copies)});
  for (const char* mark : {"// <- x", "// <- y"}) {
    const LineRecord& copy = counts_at(outcome.launches.at(0).lines, end_to_end::line_ending_with(copies, mark));
    EXPECT_EQ(copy.shared_wavefronts, 32);
    EXPECT_EQ(copy.global_sectors, 128);
    EXPECT_EQ(copy.accuracy, Accuracy::exact);
  }
}

TEST(Stacks, ALineThatCannotBeKnownIsAnEstimate) {
  const auto outcome = run("alike");
  const std::vector<LineRecord>& calls = outcome.launches.at(0).calls;
  EXPECT_EQ(counts_at(outcome.launches[0].lines, line("peek")).accuracy, Accuracy::exact);
  EXPECT_EQ(counts_at(calls, line("first of two alike")).accuracy, Accuracy::estimate);
  EXPECT_EQ(counts_at(calls, line("second of two alike")).accuracy, Accuracy::estimate);
}

TEST(Stacks, AnAllocationIsNamedWithTheLineThatMadeIt) {
  EXPECT_THAT(run("overrun").findings.at(0).message,
              HasSubstr(format("cudaMalloc #1 (stacks.cu:{})", line("allocation"))));
}

TEST(Stacks, ABugHasItsStack) {
  const auto outcome = run("overrun");
  const Finding bug = outcome.findings_of(FindingKind::out_of_bounds).at(0);
  EXPECT_EQ(bug.severity, Severity::error);
  EXPECT_THAT(bug.stack, ElementsAre(frame("peek", "peek"), frame("overrun", "overrun")));
}

TEST(Stacks, AUsersOwnCudaFolderIsNoLibrary) {
  const end_to_end::Scratch scratch;
  std::filesystem::create_directories(scratch / "include/cuda");
  const std::string header = scratch.write("include/cuda/kernels.cuh", R"(static __global__ void column(float* out) {
  __shared__ float 瓦片[1024];
  for (int i = threadIdx.x; i < 1024; i += 32) 瓦片[i] = i;
  __syncthreads();
  out[threadIdx.x] = 瓦片[32 * threadIdx.x];
})");
  const std::string main = scratch.write("main.cu", R"(#include "include/cuda/kernels.cuh"
int main() { float* out; cudaMalloc(&out, 128); column<<<1, 32>>>(out); cudaFree(out); })");
  const auto outcome = end_to_end::run({"-rdc=true", main});
  ASSERT_THAT(outcome.findings, Not(IsEmpty())) << outcome.errors;
  EXPECT_EQ(outcome.findings[0].source.file, header);
  EXPECT_THAT(outcome.findings[0].message, HasSubstr("`瓦片`"));
  EXPECT_THAT(outcome.json_text, HasSubstr(R"("kernel":"column")"));
}

}  // namespace
}  // namespace bankshot
