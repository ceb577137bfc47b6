// Each example passes its own check under the analyser, and gets the findings that docs/guide.md says it teaches.
#include <gmock/gmock.h>

#include <set>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using end_to_end::Outcome;
using end_to_end::Words;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

Outcome run_example(const std::string& name, Words words = {}, int status = 0) {
  words.insert(words.begin(), end_to_end::source_path("examples/" + name + ".cu"));
  Outcome outcome = end_to_end::run(words);
  EXPECT_EQ(outcome.output, "ok\n") << outcome.errors;
  EXPECT_EQ(outcome.status, status) << outcome.errors;
  return outcome;
}

// For each launch, the kinds of its findings in alphabetical order: "launch-shape redundant-work".
Words kinds(const Outcome& outcome) {
  Words launches;
  for (const LaunchRecord& launch : outcome.launches) {
    std::set<std::string> names;
    for (const Finding& finding : launch.findings) names.emplace(name_of(finding.kind));
    std::string& text = launches.emplace_back();
    for (const std::string& name : names) text += (text.empty() ? "" : " ") + name;
  }
  return launches;
}

auto says(const std::string& text) { return Field(&Finding::message, HasSubstr(text)); }

TEST(Examples, Divergence) {
  const Outcome outcome = run_example("divergence");
  ASSERT_THAT(kinds(outcome), ElementsAre("divergence", ""));
  EXPECT_NEAR(outcome.launches[0].lanes_per_instruction, 16, 1);
  EXPECT_EQ(outcome.launches[1].lanes_per_instruction, 32);
}

TEST(Examples, Occupancy) {
  const Outcome outcome = run_example("occupancy");
  ASSERT_THAT(kinds(outcome), ElementsAre("low-occupancy", "", ""));
  EXPECT_THAT(outcome.findings, Each(says("limited by shared memory")));
  EXPECT_EQ(outcome.launches[0].occupancy.percent, 25);
  EXPECT_EQ(outcome.launches[2].occupancy.percent, 100);
}

TEST(Examples, Balance) {
  const Outcome outcome = run_example("balance");
  EXPECT_THAT(kinds(outcome), ElementsAre("imbalance", ""));
  EXPECT_THAT(outcome.findings, Each(says("block (0,0,0)")));
}

TEST(Examples, TenWaysToAdd) {
  const Outcome outcome = run_example("add_ten_ways");
  ASSERT_THAT(kinds(outcome), ElementsAre("", "imbalance", "launch-shape", "", "", "", "", "", "", ""));
  const GlobalCounts &scalar = outcome.launches[0].global, &vectorised = outcome.launches[7].global;
  EXPECT_EQ(vectorised.load_sectors, scalar.load_sectors);
  EXPECT_EQ(4 * vectorised.load_requests, scalar.load_requests);
}

TEST(Examples, TenWaysToAddTakeAnySize) {
  for (const char* n : {"1", "2", "33"}) run_example("add_ten_ways", {"--", n});
  const Outcome odd = run_example("add_ten_ways", {"--", "383"});
  const GlobalCounts &packed = odd.launches.at(5).global, &pitched = odd.launches.at(8).global;
  EXPECT_GT(packed.load_sectors, 1.2 * pitched.load_sectors);
}

TEST(Examples, LaunchMistakes) {
  const Outcome outcome = run_example("add_mistakes", {}, 1);
  ASSERT_THAT(kinds(outcome),
              ElementsAre("launch-shape", "launch-shape redundant-work", "launch-shape", "uncoalesced", "uncoalesced"));
  EXPECT_THAT(outcome.launches[0].findings, Contains(says("16,863 of 16,895 blocks")));
  EXPECT_THAT(outcome.launches[1].findings, Contains(says("threadIdx.y")));
  EXPECT_THAT(outcome.launches[4].findings, Contains(Field(&Finding::cause, HasSubstr("misaligned"))));
  EXPECT_THAT(outcome.findings_of(FindingKind::invalid_launch), ElementsAre(says("one_block")));
}

TEST(Examples, Transpose) {
  const Outcome outcome = run_example("transpose");
  ASSERT_THAT(kinds(outcome), ElementsAre("uncoalesced", "bank-conflict", "", ""));
  EXPECT_THAT(outcome.launches[1].findings, ElementsAre(says("32-way")));
}

TEST(Examples, CachedLoads) {
  const Outcome outcome = run_example("cached_loads", {"--cache-model"});
  ASSERT_THAT(kinds(outcome), ElementsAre("", ""));
  const CacheRecord& ldca = outcome.launches[0].memory.cache_estimate.value();
  const CacheRecord& ldcg = outcome.launches[1].memory.cache_estimate.value();
  EXPECT_GT(ldca.l1_hit_percent, 80);
  EXPECT_LT(ldcg.l1_hit_percent, 1);
  EXPECT_GT(ldcg.l2_bytes, 5 * ldca.l2_bytes);
}

TEST(Examples, GemmOnCudaCores) {
  const Outcome outcome = run_example("gemm_cuda_cores");
  // At this size the last step has four blocks.
  ASSERT_THAT(kinds(outcome), ElementsAre("uncoalesced", "", "", "bank-conflict", ""));
  const LaunchRecord &naive = outcome.launches[0], &coalesced = outcome.launches[1], &tiled = outcome.launches[2],
                     &blocked = outcome.launches[4];
  EXPECT_GT(naive.global.load_sectors, 6 * coalesced.global.load_sectors);
  EXPECT_GT(coalesced.global.load_sectors, 9 * tiled.global.load_sectors);
  EXPECT_EQ(tiled.shared.wavefronts, 8 * blocked.shared.wavefronts);
}

TEST(Examples, GemmWithLdmatrix) {
  const Outcome outcome = run_example("gemm_ldmatrix");
  ASSERT_THAT(kinds(outcome), ElementsAre("bank-conflict", "bank-conflict", "bank-conflict", ""));
  EXPECT_THAT(outcome.launches[0].findings, Each(says("4-way reading")));
  EXPECT_THAT(outcome.launches[0].findings, Each(Field(&Finding::advice, HasSubstr("Swizzle<2,3,3>"))));
  EXPECT_THAT(outcome.launches[1].findings, Each(says("2-way writing")));
  EXPECT_THAT(outcome.launches[2].findings, Each(says("2-way reading")));
  EXPECT_EQ(outcome.launches[3].shared.conflicts, 0);
}

TEST(Examples, GemmWithWgmma) {
  // Six steps along K go twice round the three stages.
  const Outcome outcome = run_example("gemm_wgmma", {"--", "384"});
  ASSERT_THAT(kinds(outcome), ElementsAre(""));
  EXPECT_EQ(outcome.launches[0].global.load_requests, 0);
  EXPECT_EQ(outcome.launches[0].memory.tensor_flops, 2 * 384 * 384 * 384);
}

TEST(Examples, RefuseSizesThatTheyCannotRun) {
  for (const char* n : {"100", "0", "-128", "128x", "99999999999"}) {
    const Outcome outcome = end_to_end::run({end_to_end::source_path("examples/gemm_wgmma.cu"), "--", n});
    EXPECT_EQ(outcome.status, 2) << n;
    EXPECT_THAT(outcome.errors, HasSubstr("from 128 to 16384 in steps of 128"));
  }
}

}  // namespace
}  // namespace bankshot
