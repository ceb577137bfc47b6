#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support/end_to_end.hpp"
#include "support/marked_lines.hpp"

namespace bankshot {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* program = "tests/analysis/programs/costs.cu";

const LaunchRecord& launch_of(const end_to_end::Outcome& outcome, const std::string& kernel) {
  const std::vector<LaunchRecord>& launches = outcome.launches;
  return launches.at(std::ranges::find(launches, kernel, &LaunchRecord::kernel) - launches.begin());
}

struct Pair {
  std::string slow;
  std::string cured;
  FindingKind kind;
  std::string mark;
  std::string words;
};

TEST(Costs, EachCauseIsNamedAtItsLineAndGoneWithItsCure) {
  const auto outcome = end_to_end::run({end_to_end::source_path(program)});
  const std::vector<Pair> pairs{
      {"history<false>", "history<true>", FindingKind::local_memory, "history", "an array"},
      {"spills", "", FindingKind::local_memory, "spills", "registers are spilled"},
      {"total<false>", "total<true>", FindingKind::atomic_contention, "total", "33,792 atomics fall on 1 sector"},
      {"total_by_warps", "", FindingKind::atomic_contention, "by warps", "1 sector"},
      {"total_in_shared", "", FindingKind::bank_conflict, "in shared", "32-way updating `sum`"},
      {"decode<false>", "decode<true>", FindingKind::serialised_constant, "decode", "different addresses"},
      {"damp<double>", "damp<float>", FindingKind::fp64, "damp", "converted to double"},
      {"digits<0u>", "digits<3u>", FindingKind::slow_arithmetic, "digits", "integer division"},
      {"cube", "", FindingKind::slow_arithmetic, "cube", "`pow`"},
      {"serialised", "", FindingKind::latency, "serialised", "wgmma"},
  };
  for (const Pair& pair : pairs) {
    SCOPED_TRACE(pair.slow);
    const LaunchRecord& slow = launch_of(outcome, pair.slow);
    const auto finding = std::ranges::find(slow.findings, pair.kind, &Finding::kind);
    ASSERT_NE(finding, slow.findings.end()) << outcome.errors;
    EXPECT_EQ(finding->source.line, end_to_end::line_ending_with(program, "// <- " + pair.mark));
    EXPECT_THAT(finding->message, HasSubstr(pair.words));
    EXPECT_GT(finding->saves_microseconds, 0);
    EXPECT_LT(finding->saves_microseconds, slow.time.microseconds);
    if (pair.cured.empty()) continue;
    EXPECT_THAT(launch_of(outcome, pair.cured).findings, IsEmpty());
  }
}

TEST(Costs, LaunchesOfEqualWorkHaveTheirOwnSavings) {
  const auto outcome = end_to_end::run({"--kernel", "stride_by_argument", end_to_end::source_path(program)});
  std::vector<double> shares;
  for (const LaunchRecord& launch : outcome.launches)
    for (const Finding& finding : launch.findings)
      if (finding.kind == FindingKind::bank_conflict)
        shares.push_back(finding.saves_microseconds.value_or(0) / launch.time.microseconds);
  ASSERT_EQ(shares.size(), 2);
  EXPECT_GT(shares[0], 0);
  EXPECT_GT(shares[1], 2 * shares[0]);
}

TEST(Costs, ARemainderIsNotTakenForAPower) {
  const auto outcome = end_to_end::run({"--all", "--kernel", "remainders", end_to_end::source_path(program)});
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("remainders"), Not(HasSubstr("`pow`"))));
}

TEST(Costs, WhatSavesLittleIsFoldedButStillGates) {
  const auto outcome =
      end_to_end::run({"--kernel", "conflict", "--fail-on", "bank-conflict", end_to_end::source_path(program)});
  EXPECT_EQ(launch_of(outcome, "slight_conflict").findings.at(0).severity, Severity::note);
  EXPECT_EQ(launch_of(outcome, "heavy_conflict").findings.at(0).severity, Severity::warning);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("32-way"), Not(HasSubstr(" 2-way")), HasSubstr("would save under 3%")));
  EXPECT_EQ(outcome.status, 1);
}

TEST(Costs, PaddedRowsCostAStreamedCopyWavefronts) {
  const auto outcome = end_to_end::run({"--kernel", "fill_rows", end_to_end::source_path(program)});
  const Finding& padded = launch_of(outcome, "fill_rows<36>").findings.at(0);
  EXPECT_EQ(padded.source.line, end_to_end::line_ending_with(program, "// <- fill_rows"));
  EXPECT_THAT(padded.advice, HasSubstr("drop the padding"));
  EXPECT_THAT(launch_of(outcome, "fill_rows<32>").findings, IsEmpty());
  EXPECT_THAT(outcome.errors, HasSubstr("No bank conflicts in what was counted of `fill_rows<32>`:"));
}

TEST(Costs, TheSlowLineHasMostOfTheTime) {
  const auto outcome = end_to_end::run({"--lines", "--kernel", "decode<false>", end_to_end::source_path(program)});
  const std::vector<LineShare>& lines = launch_of(outcome, "decode<false>").time.lines;
  ASSERT_FALSE(lines.empty());
  EXPECT_EQ(std::ranges::max(lines, {}, &LineShare::percent).line,
            end_to_end::line_ending_with(program, "// <- decode"));
  EXPECT_THAT(outcome.errors, HasSubstr("busy: constant"));
}

TEST(Costs, AdviceOnAStrideFitsTheCode) {
  const auto outcome = end_to_end::run({"--kernel", "own_", end_to_end::source_path(program)});
  const Finding& run = launch_of(outcome, "own_run").findings.at(0);
  EXPECT_THAT(run.cause + run.advice,
              AllOf(HasSubstr("its own 32 consecutive"), HasSubstr("float4"), Not(HasSubstr("struct"))));
  // Its stride happens to be gridDim.x elements.
  EXPECT_THAT(launch_of(outcome, "own_record").findings.at(0).cause, HasSubstr("its own 64-byte record"));
}

}  // namespace
}  // namespace bankshot
