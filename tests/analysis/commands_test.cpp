#include <gmock/gmock.h>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(OccupancyCommand, NamesTheLimiterAndTheNextStep) {
  const auto outcome = end_to_end::invoke({"occupancy", "--threads", "256", "--registers", "46"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output,
              HasSubstr("62.5% occupancy on the H100: 5 blocks and 40 of 64 warps per SM, limited by registers"));
  EXPECT_THAT(outcome.output, HasSubstr("at most 40 registers per thread would give 75%"));
}

TEST(OccupancyCommand, RefusesWhatTheDeviceCannotRun) {
  const auto outcome = end_to_end::invoke({"occupancy", "--threads", "128", "--shared", "70000", "--device", "T4"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("--shared on the T4 must be from 0 to 65,536"));
}

// Runs `--hardware` with a script in the profiler's place, which writes `log` where it is told to.
end_to_end::Outcome run_with_profiler(const std::string& log) {
  const end_to_end::Scratch scratch;
  scratch.write("log", log);
  const std::string script =
      scratch.write("ncu", "#!/bin/sh\nwhile [ \"$1\" != --log-file ]; do shift; done\ncp \"${0%/*}/log\" \"$2\"\n");
  fs::permissions(script, fs::perms::owner_all);
  const std::string program = end_to_end::source_path("tests/truth/programs/transpose_padding_declared_but_unused.cu");
  return end_to_end::run({"--arch", "sm_90", "--hardware", program},
                         {.environment = {{"PATH", scratch.path().string() + ':' + std::getenv("PATH")}}});
}

TEST(Hardware, SplitsTheConflictCounter) {
  const auto outcome = run_with_profiler(
      "==PROF== Disconnected\n"
      R"("ID","Kernel Name","Block Size","l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum","memory_l1_wavefronts_shared")"
      "\n"
      R"("","","","","")"
      "\n"
      R"csv("0","_Z4flipIfEvPKT_PS0_i","(256, 1, 1)","1,230","288")csv"
      "\n");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, ContainsRegex("the GPU +288 +1,230 +224 +1,006"));
}

TEST(Hardware, PassesOnTheProfilersError) {
  const auto outcome = run_with_profiler("==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM - no permission\n");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("ERR_NVGPUCTRPERM"));
}

}  // namespace
}  // namespace bankshot
