#include <gmock/gmock.h>

#include <algorithm>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::vector<LaunchRecord> launches_of(const std::string& program, end_to_end::Words words = {}) {
  words.push_back(end_to_end::source_path(program));
  const end_to_end::Outcome outcome = end_to_end::run(words);
  EXPECT_THAT(outcome.output, HasSubstr("ok\n")) << outcome.errors;
  return outcome.launches;
}

std::vector<LaunchRecord> recorded(const std::string& name) {
  return launches_of("tests/truth/programs/" + name + ".cu", {"--arch", "sm_90"});
}

constexpr const char* own_program = "tests/analysis/programs/findings.cu";

const LaunchRecord& named(const std::vector<LaunchRecord>& launches, const std::string& kernel) {
  return launches.at(std::ranges::find(launches, kernel, &LaunchRecord::kernel) - launches.begin());
}

// Each finding as "kind:line: message; cause; advice".
std::vector<std::string> said(const LaunchRecord& launch) {
  std::vector<std::string> texts;
  texts.reserve(launch.findings.size());
  for (const Finding& finding : launch.findings) {
    texts.push_back(std::string(name_of(finding.kind)) + ':' + std::to_string(finding.source.line) + ": " +
                    finding.message + "; " + finding.cause + "; " + finding.advice);
  }
  return texts;
}

auto says(const auto&... parts) { return AllOf(HasSubstr(parts)...); }

TEST(Findings, Transposes) {
  const auto launches = recorded("transpose");
  EXPECT_THAT(said(launches.at(0)),
              ElementsAre(says("uncoalesced:10", "65,536 sectors, 8,192 needed", "walks down a column")));
  EXPECT_THAT(said(launches.at(1)),
              ElementsAre(says("bank-conflict:21", "32-way reading `tile` (65,536 wavefronts, 2,048 needed)",
                               "128 bytes apart")));
  EXPECT_THAT(said(launches.at(2)), IsEmpty());
  EXPECT_THAT(said(launches.at(3)), IsEmpty());
}

TEST(Findings, LaunchMistakes) {
  const auto launches = recorded("add_launches");
  EXPECT_THAT(said(launches.at(0)), ElementsAre(says("launch-shape", "4,599 of 4,607 blocks", "not divided")));
  EXPECT_THAT(said(launches.at(1)), ElementsAre(says("launch-shape", "blocks of 1 thread")));
  EXPECT_THAT(said(launches.at(2)),
              UnorderedElementsAre(says("uncoalesced:16", "misaligned start, 12 bytes"), says("uncoalesced:17")));
  EXPECT_THAT(said(launches.at(3)), UnorderedElementsAre(says("launch-shape"), says("redundant-work", "threadIdx.y")));
  EXPECT_THAT(said(launches.at(4)), ElementsAre(says("launch-shape", "blocks of 4 threads")));
  EXPECT_THAT(said(launches.at(5)),
              UnorderedElementsAre(says("uncoalesced:29", "reading", "swapped"), says("uncoalesced:29", "writing")));
  EXPECT_THAT(said(launches.at(6)), IsEmpty());
}

TEST(Findings, BranchesAndALongBlock) {
  const auto launches = recorded("divergence");
  EXPECT_THAT(said(launches.at(0)), ElementsAre(says("divergence:10", "both sides")));
  EXPECT_THAT(said(launches.at(1)), IsEmpty());
  EXPECT_THAT(said(launches.at(2)), ElementsAre(says("imbalance", "block (0,0,0)")));
}

TEST(Findings, AnArrayOfStructs) {
  EXPECT_THAT(said(recorded("particles_array_of_structs").at(0)),
              testing::Contains(says("uncoalesced:21", "24 bytes apart", "struct of arrays")));
}

TEST(Findings, SharedMemoryLimitsOccupancy) {
  EXPECT_THAT(said(recorded("occupancy_private_scratch_in_shared").at(0)),
              ElementsAre(says("low-occupancy", "6.25%", "115,712 bytes")));
}

TEST(Findings, EachFaultIsNamedAndNothingElse) {
  const auto launches = launches_of(own_program);
  for (const LaunchRecord& launch : launches)
    EXPECT_EQ(launch.findings.empty(), launch.kernel.starts_with("clean_"))
        << launch.kernel << testing::PrintToString(said(launch));

  const auto of = [&](const char* kernel) { return said(named(launches, kernel)); };
  EXPECT_THAT(of("interleaved_reduction"), ElementsAre(says("divergence", "only lanes 0, 2, ..., 30")));
  EXPECT_THAT(of("uneven_lanes"), ElementsAre(says("divergence", "leave the loop")));
  EXPECT_THAT(of("gather"), ElementsAre(says("uncoalesced", "scattered")));
  EXPECT_THAT(of("same_word"), ElementsAre(says("bank-conflict", "8-way updating `sums`", "take turns")));
  EXPECT_THAT(of("unused_grid_rows"), ElementsAre(says("redundant-work", "blockIdx.y")));
  EXPECT_THAT(of("few_blocks"), ElementsAre(says("imbalance", "128 of the H100's 132 SMs")));
  EXPECT_THAT(of("partial_wave"), ElementsAre(says("imbalance", "last wave has 6 blocks")));
  EXPECT_THAT(of("many_registers"), ElementsAre(says("low-occupancy", "limited by registers", "__launch_bounds__")));
  EXPECT_THAT(of("thread_count"), ElementsAre(says("atomic-contention")));
  EXPECT_THAT(of("spilling"), ElementsAre(says("local-memory", "spilled")));
  EXPECT_GT(named(launches, "spilling").memory.spills.store_bytes, 0U);
  EXPECT_EQ(named(launches, "clean_stencil").memory.spills.store_bytes, 0U);
}

TEST(Findings, DoNotDependOnTheThreads) {
  const auto one = launches_of(own_program, {"--threads", "1", "--cache-model"});
  const auto three = launches_of(own_program, {"--threads", "3", "--cache-model"});
  ASSERT_EQ(one.size(), three.size());
  for (std::size_t index = 0; index < one.size(); ++index) {
    EXPECT_EQ(said(one[index]), said(three[index]));
    EXPECT_EQ(one[index].memory.cache_estimate->dram_read_bytes, three[index].memory.cache_estimate->dram_read_bytes);
  }
}

TEST(CacheModel, HonoursHints) {
  const auto launches = launches_of(own_program, {"--cache-model", "--kernel", "_l1"});
  const CacheRecord through = named(launches, "clean_through_l1").memory.cache_estimate.value();
  const CacheRecord past = named(launches, "clean_past_l1").memory.cache_estimate.value();
  EXPECT_EQ(through.l1_hit_percent, 75);
  EXPECT_EQ(past.l1_hit_percent, 0);
  EXPECT_EQ(past.l2_bytes, 4 * through.l2_bytes);
  EXPECT_EQ(past.dram_read_bytes, 4096U);
}

TEST(Sampling, ScalesCountsAndCallsThemEstimates) {
  const std::string program = end_to_end::source_path("tests/truth/programs/transpose.cu");
  const LaunchRecord launch = end_to_end::run({"--arch", "sm_90", "--sample", "4", program}).launches.at(1);
  EXPECT_EQ(launch.shared.wavefronts, 67584U);
  EXPECT_EQ(launch.lines.at(0).accuracy, Accuracy::estimate);
}

}  // namespace
}  // namespace bankshot
