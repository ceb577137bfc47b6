#include <gmock/gmock.h>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string program = end_to_end::source_path("tests/isa/programs/machine.cu");

std::string output_of(const std::string& name, const std::string& argument = "") {
  const auto outcome = end_to_end::run({program, "--", name, argument});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  return outcome.output;
}

TEST(Clock, StandsStillForAWaitWhileOthersWork) { EXPECT_EQ(output_of("wait_for_work"), "0\n"); }

TEST(Clock, LetsAHopelessWaitTimeOut) { EXPECT_EQ(output_of("time_out"), "5\n"); }

TEST(Clock, SkipsADelay) { EXPECT_EQ(output_of("delay"), "30\n"); }

TEST(GridBarrier, HoldsAsManyBlocksAsFitAndNoMore) {
  EXPECT_EQ(output_of("meet", "132"), "0\n");
  const auto outcome = end_to_end::run({program, "--", "meet", "133"});
  const auto findings = outcome.findings_of(FindingKind::deadlock);
  ASSERT_EQ(findings.size(), 1) << outcome.errors;
  EXPECT_THAT(findings[0].cause, AllOf(HasSubstr("133 blocks"), HasSubstr("only 132")));
}

// As an H100 answers.
TEST(NamedBarriers, LimitTheBlocksOfAMultiprocessor) {
  EXPECT_EQ(output_of("any_barrier"), "4\n");
  EXPECT_EQ(output_of("eighth_barrier"), "8\n");
}

TEST(UnsupportedHeading, RefusesOnlyItsOwnKernel) {
  const auto outcome = end_to_end::run({program, "--", "tupled"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("tupled"), HasSubstr(".blocksareclusters")));
}

TEST(Blackwell, RunsOrdinaryKernelsAndNamesWhatIsNew) {
  const std::string source = end_to_end::source_path("tests/isa/programs/blackwell.cu");
  for (const char* architecture : {"sm_100", "sm_120"}) {
    const auto ordinary = end_to_end::run({"--arch", architecture, source});
    EXPECT_EQ(ordinary.status, 0) << ordinary.errors;
    EXPECT_EQ(ordinary.output, "31\n");
    const auto novel = end_to_end::run({"--arch", architecture, source, "--", "novel"});
    EXPECT_EQ(novel.status, 2);
    EXPECT_THAT(novel.errors, AllOf(HasSubstr("`add.f32x2`"), HasSubstr("blackwell.cu:17")));
  }
}

}  // namespace
}  // namespace bankshot
