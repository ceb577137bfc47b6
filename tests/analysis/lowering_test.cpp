#include <gmock/gmock.h>

#include <algorithm>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

TEST(Lowering, WithoutTheMachineCodeCountsAreThePtxsAndEstimates) {
  const std::string program = end_to_end::source_path("tests/truth/programs/tiled_matmul.cu");
  const LaunchRecord mapped = end_to_end::run({"--arch", "sm_90", program, "--", "16"}).launches.at(0);
  const end_to_end::Scratch folder;
  const std::string broken = folder.write("nvdisasm", "#!/bin/sh\nexit 1\n");
  fs::permissions(broken, fs::perms::owner_all);
  const LaunchRecord unmapped =
      end_to_end::run({"--arch", "sm_90", program, "--", "16"}, {.environment = {{"BANKSHOT_NVDISASM", broken}}})
          .launches.at(0);
  // Each of 8 warps makes 2 stores and 32 loads, of which ptxas merges 16 into 4 that take two phases each.
  EXPECT_EQ(unmapped.shared.wavefronts, 8U * (2 + 32));
  EXPECT_EQ(mapped.shared.wavefronts, 8U * (2 + 16 + 4 * 2));
  EXPECT_THAT(unmapped.lines, testing::Each(testing::Field(&LineRecord::accuracy, Accuracy::estimate)));
  EXPECT_THAT(mapped.lines, testing::Each(testing::Field(&LineRecord::accuracy, Accuracy::exact)));
}

TEST(Lowering, BranchesWithinAnInstructionMakeNoCopiesOfALoop) {
  const auto outcome =
      end_to_end::run({"--kernel", "clean_divisions", end_to_end::source_path("tests/analysis/programs/findings.cu")});
  const LaunchRecord& launch = *std::ranges::find(outcome.launches, true, &LaunchRecord::analysed);
  EXPECT_EQ(launch.global.load_requests, 2U * 37 * 4);
  EXPECT_EQ(launch.global.store_requests, 2U * 37 * 2);
}

}  // namespace
}  // namespace bankshot
