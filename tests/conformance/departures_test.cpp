// Where a program cannot simply be compared with its recording.
#include <gmock/gmock.h>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using testing::HasSubstr;

const std::string program = end_to_end::source_path("tests/conformance/programs/departures.cu");

// (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24, and rounding the square loses the second term.
TEST(Contraction, FusesUnlessCompiledForDebugging) {
  EXPECT_EQ(end_to_end::invoke({"run", program, "--", "square"}).output, "0x1.0008p-11\n");
  EXPECT_EQ(end_to_end::invoke({"run", "-G", program, "--", "square"}).output, "0x1p-11\n");
}

TEST(Video, RefusesAFormThatTheH100GetsWrong) {
  const auto outcome = end_to_end::invoke({"run", program, "--", "merge"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("departures.cu:7"));
  EXPECT_THAT(outcome.errors, HasSubstr("vadd.u32.u32.u32"));
}

}  // namespace
}  // namespace bankshot
