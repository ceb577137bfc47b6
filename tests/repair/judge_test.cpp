#include "repair/judge.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "toolchain/files.hpp"

namespace bankshot::repair {
namespace {

using testing::HasSubstr;
using testing::Optional;

Evidence run_with(DataFlow flow, std::string_view printed = "", std::vector<Finding> findings = {}) {
  const toolchain::TemporaryFolder folder;
  toolchain::write_file(folder / "output", printed);
  Evidence evidence;
  evidence.add(LaunchRecord{.findings = std::move(findings), .data_flow = flow});
  evidence.outputs["standard output"] = Printout::of(folder / "output", "/a.out");
  return evidence;
}

TEST(Baseline, HoldsAgainstAPatchOnlyWhatTheProgramRepeats) {
  const Evidence original = run_with({1, 2}), reseeded = run_with({1, 3});
  EXPECT_THAT((Baseline{original, original}.change_in(run_with({1, 4}), 0)), Optional(HasSubstr("other values")));
  EXPECT_EQ((Baseline{original, reseeded}.change_in(run_with({1, 4}), 0)), std::nullopt);
  EXPECT_THAT((Baseline{original, original}.change_in(run_with({1, 2}, "", {{FindingKind::race}}), 0)),
              Optional(HasSubstr("new race")));
}

TEST(Baseline, ComparesWhatIsPrintedButForTimesAndChance) {
  const Evidence original = run_with({}, "seed 1\n0.10 ms\nsum 7\n"),
                 repeated = run_with({}, "seed 2\n0.10 ms\nsum 7\n");
  const Baseline baseline{original, repeated};
  EXPECT_EQ(baseline.change_in(run_with({}, "seed 3\n0.05 ms\nsum 7\n")), std::nullopt);
  EXPECT_EQ(baseline.change_in(run_with({}, "seed 3\n0.05 ms\nsum 8\n")), "it changes line 3 of standard output");
}

TEST(Cost, WeighsInstructionsSpillsAndOccupancyAgainstWavefronts) {
  const Evidence::Launch before{.shared = {100, 80}, .instructions = 1000, .occupancy = 100};
  const auto kind = [&](std::uint64_t instructions, double occupancy, std::uint32_t spilled = 0) {
    return cost_of(before,
                   {.shared = {20, 0}, .instructions = instructions, .occupancy = occupancy, .spilled_bytes = spilled})
        .kind;
  };
  EXPECT_EQ(kind(1100, 100), Cost::Kind::none);
  EXPECT_EQ(kind(2000, 100), Cost::Kind::too_high);
  EXPECT_EQ(kind(1000, 100, 4), Cost::Kind::too_high);
  EXPECT_EQ(kind(1000, 87), Cost::Kind::occupancy);
  EXPECT_EQ(kind(1000, 50), Cost::Kind::too_high);
  EXPECT_EQ(cost_of(before, {.shared = {101, 80}, .occupancy = 100}).kind, Cost::Kind::too_high);
}

TEST(Cost, IsTooHighIfTheLaunchIsPredictedSlower) {
  const Evidence::Launch before{.shared = {100, 80}, .microseconds = 10};
  EXPECT_EQ(cost_of(before, {.shared = {20, 0}, .microseconds = 9}).kind, Cost::Kind::none);
  EXPECT_THAT(cost_of(before, {.shared = {20, 0}, .microseconds = 10.1}).reason, HasSubstr("predicted slower"));
  const Evidence::Launch small{.shared = {100, 80}, .microseconds = 10, .is_small = true};
  EXPECT_EQ(cost_of(small, {.shared = {20, 0}, .microseconds = 10.1}).kind, Cost::Kind::none);
  EXPECT_EQ(cost_of(small, {.shared = {55, 35}, .microseconds = 10.25}).kind, Cost::Kind::too_high);
  EXPECT_EQ(cost_of(small, {.shared = {20, 0}, .microseconds = 10.5}).kind, Cost::Kind::too_high);
}

}  // namespace
}  // namespace bankshot::repair
