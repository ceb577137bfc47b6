#include <gmock/gmock.h>

#include <string>

#include "support/end_to_end.hpp"
#include "toolchain/tools.hpp"

namespace bankshot {
namespace {

using testing::HasSubstr;
using testing::Not;

end_to_end::Outcome run_case(const std::string& mode, const std::string& file = "") {
  return end_to_end::run({end_to_end::source_path("tests/runtime/programs/loaded_code.cu"), "--", mode, file});
}

TEST(LoadedCode, BarePtxOfANewerVersionIsCountedExactlyAtItsOwnLine) {
  const auto outcome = run_case("text");
  ASSERT_EQ(outcome.output, "42\n") << outcome.errors;
  EXPECT_GT(outcome.launches.at(0).occupancy.registers, 0);
  ASSERT_EQ(outcome.launches[0].lines.size(), 1);
  EXPECT_EQ(outcome.launches[0].lines[0].line, 7);
  EXPECT_EQ(outcome.launches[0].lines[0].accuracy, Accuracy::exact);
}

TEST(LoadedCode, LinkedUnitsCallEachOther) { EXPECT_EQ(run_case("linked").output, "42\n"); }

TEST(LoadedCode, ACubinRunsOnlyIfItHoldsItsPtx) {
  const end_to_end::Scratch scratch;
  const std::string cubin = scratch / "pick.cubin";
  const std::string kernel = R"(
    .version 8.0
    .target sm_90
    .address_size 64
    .visible .entry pick(.param .u64 out, .param .align 4 .b8 pair[8]) {
      .reg .b64 %p;
      ld.param.u64 %p, [out];
      st.global.u32 [%p], 42;
      ret;
    }
  )";
  end_to_end::Words command{toolchain::find_ptxas(), "-arch=sm_90", "-o", cubin, scratch.write("pick.ptx", kernel)};
  end_to_end::execute(command);
  const auto refused = run_case("file", cubin);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr("-lineinfo"));

  command.emplace_back("-lineinfo");
  end_to_end::execute(command);
  EXPECT_EQ(run_case("file", cubin).output, "42\n");
}

TEST(LoadedCode, ACubinFromNvrtcRunsAndIsChargedToItsLaunch) {
#if !__has_include(<nvrtc.h>)
  GTEST_SKIP() << "the toolkit has no NVRTC";
#endif
  const std::string program = end_to_end::source_path("tests/runtime/programs/nvrtc_cubin.cu");
  const auto outcome = end_to_end::run({program, "-lnvrtc", "-lcuda"});
  ASSERT_EQ(outcome.output, "42\n") << outcome.errors;
  EXPECT_EQ(outcome.launches.at(0).lines.at(0).file, program);
}

TEST(RepeatedLaunches, AreSkippedUntilMemoryChanges) {
  const auto outcome = run_case("repeats");
  EXPECT_EQ(outcome.output, "6\n");
  EXPECT_THAT(outcome.errors, HasSubstr("(7 times)"));
  ASSERT_EQ(outcome.launches.size(), 10);
  EXPECT_EQ(outcome.launches[5].warp_instructions, outcome.launches[0].warp_instructions);
}

TEST(RepeatedLaunches, AreSkippedIfMemoryComesToRestLate) {
  EXPECT_THAT(run_case("settles").errors, HasSubstr("(3 times)"));
}

TEST(RepeatedLaunches, AllRunIfEachChangesMemory) {
  const auto outcome = run_case("accumulates");
  EXPECT_EQ(outcome.output, "25\n");
  EXPECT_THAT(outcome.errors, Not(HasSubstr("not run again")));
}

}  // namespace
}  // namespace bankshot
