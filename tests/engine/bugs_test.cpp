#include <gmock/gmock.h>

#include <fstream>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string program = end_to_end::source_path("tests/engine/programs/bugs.cu");

int line_of(const std::string& comment) {
  std::ifstream source(program);
  int number = 1;
  for (std::string line; std::getline(source, line); ++number)
    if (line.ends_with("// " + comment)) return number;
  return -1;
}

struct Bug {
  std::string name;
  FindingKind kind;
  std::string comment;  // on the line of the finding; empty for any
  std::vector<std::string> words;
  std::string error{};  // what the program is told; empty for anything
};

void PrintTo(const Bug& bug, std::ostream* out) { *out << bug.name; }

class Bugs : public testing::TestWithParam<Bug> {};

TEST_P(Bugs, AreFoundAndPlaced) {
  const Bug& bug = GetParam();
  const auto outcome = end_to_end::run({program, "--", bug.name});
  EXPECT_EQ(outcome.status, 1) << outcome.errors;
  const auto findings = outcome.findings_of(bug.kind);
  ASSERT_FALSE(findings.empty()) << outcome.errors;
  const Finding& finding = findings.front();
  EXPECT_THAT(finding.source.file, testing::EndsWith("bugs.cu"));
  EXPECT_TRUE(bug.comment.empty() || finding.source.line == line_of(bug.comment)) << outcome.errors;
  for (const std::string& word : bug.words)
    EXPECT_THAT(finding.message + '\n' + finding.cause + '\n' + finding.advice, HasSubstr(word));
  EXPECT_THAT(outcome.output, HasSubstr(bug.error));
}

using enum FindingKind;
const std::string illegal = "cudaErrorIllegalAddress";

const std::vector<Bug> bugs = {
    {"global_overrun",
     out_of_bounds,
     "global overrun",
     {"past the end", "thread (63,0,0) of block (3,0,0)", "offset 1,024"},
     illegal},
    {"use_after_free", out_of_bounds, "global overrun", {"after it was freed", "block (0,0,0)"}, illegal},
    {"null_pointer", out_of_bounds, "global overrun", {"at 0x4"}, illegal},
    {"shared_overrun",
     out_of_bounds,
     "shared overrun",
     {"past the end of shared array `first`", "thread (63,0,0)"},
     illegal},
    {"dynamic_underrun",
     out_of_bounds,
     "dynamic underrun",
     {"before the start of dynamic shared array `staged`", "offset -4"},
     illegal},
    {"local_overrun", out_of_bounds, "local overrun", {"local memory", "thread (8,0,0)"}, illegal},
    {"heap_use_after_free", out_of_bounds, "heap use after free", {"`malloc` after it was freed"}, illegal},
    {"endless_recursion", out_of_bounds, "", {"overflows its stack"}},
    {"misaligned_vector", misaligned, "misaligned vector", {"16 bytes", "offset 4"}, "cudaErrorMisalignedAddress"},

    {"no_barrier_before_read",
     race,
     "tile written",
     {"`tile`", "at line " + std::to_string(line_of("tile read")), "__syncthreads()"},
     "cudaSuccess"},
    {"no_barrier_before_write", race, "", {"`tile`", "reads", "writes", "__syncthreads()"}},
    {"no_warp_barrier", race, "", {"`bytes`", "__syncwarp()"}},
    {"different_values", race, "", {"`word`"}},
    {"histogram_not_cleared", race, "", {"`bins`"}},
    {"copy_not_waited_for", race, "", {"`stages`", "asynchronous"}},
    {"bulk_copy_not_waited_for", race, "", {"`tile`", "mbarrier"}},

    {"different_barriers", deadlock, "barrier one", {"threads 0-31 of block (0,0,0)", "barrier 1"}},
    {"too_many_bytes_expected", deadlock, "mbarrier wait", {"threads 0-63", "mbarrier"}},
    {"flag_never_set", deadlock, "flag wait", {"until memory changes"}},
};

INSTANTIATE_TEST_SUITE_P(All, Bugs, testing::ValuesIn(bugs), testing::PrintToStringParamName());

TEST(CorrectKernels, RaiseNoAlarm) {
  for (const char* name :
       {"both_barriers", "warp_barrier", "same_value", "histogram", "copy_waited_for", "bulk_copy_waited_for"}) {
    const auto outcome = end_to_end::run({program, "--", name});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.launches.size(), 1) << name;
  }
}

TEST(CorrectKernels, ALoopOverVolatileMemoryIsCountedInFull) {
  const auto outcome = end_to_end::run({program, "--", "volatile_benchmark"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.launches.at(0).shared.wavefronts, 4 * 2 * (5000 + 1));
}

TEST(Deadlock, NamesEveryPlaceWhereThreadsWait) {
  const auto findings = end_to_end::run({program, "--", "different_barriers"}).findings_of(deadlock);
  ASSERT_EQ(findings.size(), 1);
  ASSERT_EQ(findings[0].related.size(), 1);
  EXPECT_EQ(findings[0].related[0].source.line, line_of("barrier two"));
  EXPECT_THAT(findings[0].related[0].message, AllOf(HasSubstr("threads 32-63"), HasSubstr("barrier 2")));
}

TEST(Timeout, ShowsWhereAnEndlessKernelWas) {
  const auto outcome = end_to_end::run({"--timeout", "0.2", program, "--", "endless_loop"});
  EXPECT_EQ(outcome.status, 1);
  ASSERT_EQ(outcome.findings_of(deadlock).size(), 1) << outcome.errors;
  EXPECT_EQ(outcome.findings_of(deadlock)[0].source.line, line_of("endless loop"));
}

TEST(Assertion, IsPrintedAsByAGpu) {
  const auto outcome = end_to_end::run({program, "--", "failed_assertion"});
  EXPECT_EQ(outcome.output, "cudaErrorAssert\n");
  EXPECT_THAT(outcome.errors, HasSubstr("block: [0,0,0], thread: [1,0,0] Assertion `threadIdx.x != one` failed."));
}

TEST(UnknownInstruction, IsNamedWithItsLine) {
  const auto outcome = end_to_end::run({program, "--", "unknown_instruction"});
  EXPECT_EQ(outcome.status, 2);
  ASSERT_EQ(outcome.findings_of(unsupported).size(), 1) << outcome.errors;
  EXPECT_THAT(outcome.findings_of(unsupported)[0].message, HasSubstr("multimem.st"));
  EXPECT_EQ(outcome.findings_of(unsupported)[0].source.line, line_of("unknown instruction"));
}

}  // namespace
}  // namespace bankshot
