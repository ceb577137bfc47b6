#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using end_to_end::run;
using end_to_end::source_path;
using testing::HasSubstr;

std::vector<LaunchRecord> launches_of(const std::string& name, end_to_end::Words options = {}) {
  options.insert(options.end(), {source_path("tests/timing/programs/bounds.cu"), "--", name});
  return run(options).launches;
}

TEST(Time, NamesWhatBoundsALaunch) {
  std::vector<std::string> bounds;
  for (const LaunchRecord& launch : launches_of("each", {"--sample", "4"})) bounds.push_back(launch.time.bound);
  EXPECT_THAT(bounds,
              testing::ElementsAre("launch", "dram", "shared-memory", "atomics", "constant", "fp64", "latency"));
}

TEST(Time, IsThatOfTheWholeGridForAnyThreadsAndSample) {
  const double whole = launches_of("once", {"--threads", "1"}).at(0).time.microseconds;
  EXPECT_GT(whole, 5);
  EXPECT_EQ(launches_of("once", {"--threads", "3"}).at(0).time.microseconds, whole);
  EXPECT_NEAR(launches_of("once", {"--sample", "8"}).at(0).time.microseconds, whole, 0.02 * whole);
}

TEST(Time, OfALongBlockGrowsWithItsWorkThoughOnlyItsStartIsTraced) {
  const std::vector<LaunchRecord> launches = launches_of("long");
  EXPECT_NEAR((launches.at(1).time.microseconds - 2) / (launches.at(0).time.microseconds - 2), 100, 15);
}

TEST(Time, FollowsALoopThatStartsWithAFusedProduct) {
  const TimeRecord time = launches_of("fused").at(0).time;
  EXPECT_NEAR(time.machine_instructions, 3 * 1000, 400);
  EXPECT_EQ(time.caveat, "");
}

TEST(Time, OfLaterLaunchesComesFromEarlierOnesAndSaysIfItWasScaled) {
  const std::vector<LaunchRecord> launches = launches_of("repeated");
  ASSERT_EQ(launches.size(), 101U);
  EXPECT_EQ(launches[99].time.microseconds, launches[0].time.microseconds);
  EXPECT_EQ(launches[99].time.caveat, "");
  EXPECT_GT(launches[100].time.microseconds, launches[0].time.microseconds);
  EXPECT_THAT(launches[100].time.caveat, HasSubstr("scaled"));
}

TEST(Time, IsUnknownWithoutMachineCodeAndSaysWhy) {
  const end_to_end::Scratch folder;
  const std::string tool = folder.write("nvdisasm", "#!/bin/sh\necho out of order >&2\nexit 1\n");
  fs::permissions(tool, fs::perms::owner_all);
  const TimeRecord time = run({source_path("tests/timing/programs/bounds.cu"), "--", "long"},
                              {.environment = {{"BANKSHOT_NVDISASM", tool}}})
                              .launches.at(0)
                              .time;
  EXPECT_FALSE(time.known());
  EXPECT_EQ(time.bound, "unknown");
  EXPECT_THAT(time.caveat, HasSubstr("out of order"));
}

TEST(Time, OnAnotherDeviceIsMarkedAsNotValidated) {
  const TimeRecord time = launches_of("once", {"--device", "H200", "--sample", "8"}).at(0).time;
  EXPECT_LT(time.microseconds, launches_of("once", {"--sample", "8"}).at(0).time.microseconds);
  EXPECT_THAT(time.caveat, HasSubstr("not validated"));
}

// Against what an H100 took.
void expect_as_measured(const std::string& program) {
  const std::vector<LaunchRecord> launches =
      run({"--sample", "16", source_path("bench/corpus/" + program + ".cu")}).launches;
  std::istringstream table(toolchain::read_file(source_path("bench/corpus/measured.tsv")).value());
  std::vector<double> errors;
  for (std::string row; std::getline(table, row);)
    if (row.starts_with(program + '\t'))
      errors.push_back(std::abs(launches.at(std::stoi(row.substr(program.size()))).time.microseconds /
                                    std::stod(row.substr(row.rfind('\t'))) -
                                1));
  ASSERT_FALSE(errors.empty());
  std::ranges::sort(errors);
  EXPECT_LT(errors[errors.size() / 2], 0.25) << program;
  EXPECT_LT(errors.back(), 0.5) << program;
}

TEST(Time, IsCloseToTheMeasuredOneWithTmaAndMbarriers) { expect_as_measured("wgmma_bulk_sums"); }

TEST(TimeFull, IsCloseToTheMeasuredOne) {
  for (const char* program : {"streaming_vectors", "reductions_sums", "stencils_images", "atomics_totals",
                              "fp64_arithmetic", "transcendental_functions", "mma_pipelines", "wgmma_pipelines"})
    expect_as_measured(program);
}

}  // namespace
}  // namespace bankshot
