#include "fix/evidence.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

namespace bankshot::fix {
namespace {

using Kind = Verdict::Kind;

// Of a patch that frees the first of two launches from its conflicts, and does `more` besides.
Verdict verdict_on(const std::function<void(LaunchRecord&, LaunchRecord&)>& more) {
  LaunchRecord first{.kernel = "a", .symbol = "a", .shared = {100, 80}, .occupancy = {.percent = 100}};
  LaunchRecord second{.kernel = "b", .symbol = "b", .shared = {10, 0}, .occupancy = {.percent = 100}};
  Evidence before, after;
  before.add(first);
  before.add(second);
  first.shared = {20, 0};
  more(first, second);
  after.add(first);
  after.add(second);
  return judge(before, after);
}

TEST(Judge, AcceptsFewerWavefronts) {
  EXPECT_EQ(verdict_on([](auto&, auto&) {}).kind, Kind::better);
}

TEST(Judge, RejectsOtherResultsAfterAnyLaunch) {
  EXPECT_EQ(verdict_on([](auto& first, auto&) { first.results_digest = ~0ULL; }).kind, Kind::other_results);
}

TEST(Judge, RejectsHarmToAnotherLaunch) {
  const Verdict verdict = verdict_on([](auto&, auto& second) { second.shared = {11, 1}; });
  EXPECT_EQ(verdict.kind, Kind::rejected);
  EXPECT_THAT(verdict.reason, testing::HasSubstr("launch 1 (`b`)"));
  EXPECT_EQ(verdict_on([](auto&, auto& second) { second.occupancy.percent = 90; }).kind, Kind::rejected);
}

TEST(Judge, RejectsANewBugASpillAndNoGain) {
  EXPECT_EQ(verdict_on([](auto& first, auto&) { first.findings = {{FindingKind::race}}; }).kind, Kind::rejected);
  EXPECT_EQ(verdict_on([](auto& first, auto&) { first.memory.spills.store_bytes = 4; }).kind, Kind::rejected);
  EXPECT_EQ(verdict_on([](auto& first, auto&) { first.shared = {100, 70}; }).kind, Kind::rejected);
}

TEST(Judge, TradesOnlyALittleOccupancyForMuch) {
  EXPECT_EQ(verdict_on([](auto& first, auto&) { first.occupancy.percent = 87; }).kind, Kind::better_at_lower_occupancy);
  EXPECT_EQ(verdict_on([](auto& first, auto&) { first.occupancy.percent = 50; }).kind, Kind::rejected);
}

}  // namespace
}  // namespace bankshot::fix
