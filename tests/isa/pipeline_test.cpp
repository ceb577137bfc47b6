// What a user of TMA and wgmma is told. The errors that the program gets are those of an H100.
#include <gmock/gmock.h>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using testing::HasSubstr;

end_to_end::Outcome run_with(const std::string& mistake) {
  return end_to_end::run({end_to_end::source_path("tests/isa/programs/pipeline.cu"), "--", mistake});
}

// One thread releases each stage for its whole warpgroup.
TEST(Pipeline, IsRightAndFreeOfRaces) {
  const auto outcome = run_with("none");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output, "right\n");
}

TEST(Pipeline, CountsItsTrafficAndArithmetic) {
  const auto outcome = run_with("none");
  ASSERT_EQ(outcome.launches.size(), 1);
  const MemoryRecord& memory = outcome.launches[0].memory;
  constexpr int rows = 64, depth = 384, inside = 376, result_bytes = 2048;
  EXPECT_EQ(memory.tensor_flops, 2 * rows * 8 * depth);
  EXPECT_EQ(memory.bulk_bytes, 2 * rows * inside + result_bytes);
  // The stages are written, and read as A and in part as B; the result is written and read.
  EXPECT_EQ(memory.shared_bytes, 2 * depth * (rows + rows + 8) + 2 * result_bytes);
}

struct Mistake {
  std::string name;
  FindingKind kind;
  std::string message;
  std::string output{};
};

void PrintTo(const Mistake& mistake, std::ostream* out) { *out << mistake.name; }

class PipelineMistake : public testing::TestWithParam<Mistake> {};

TEST_P(PipelineMistake, IsFound) {
  const auto outcome = run_with(GetParam().name);
  EXPECT_EQ(outcome.status, 1);
  const auto findings = outcome.findings_of(GetParam().kind);
  ASSERT_FALSE(findings.empty()) << outcome.errors;
  EXPECT_THAT(findings[0].message, HasSubstr(GetParam().message));
  EXPECT_THAT(findings[0].source.file, testing::EndsWith("pipeline.cu"));
  EXPECT_THAT(outcome.output, HasSubstr(GetParam().output));
}

using enum FindingKind;
const std::string illegal = "cudaErrorIllegalInstruction";

const std::vector<Mistake> mistakes = {
    {"full_not_waited_for", race, "reads `stages` here"},
    {"released_before_wait", race, "writes `stages` here"},
    {"result_reused_in_flight", race, "writes `result` here"},
    {"warp_left_behind", deadlock, "the other warps of their warpgroup"},
    {"descriptor_past_the_end", out_of_bounds, "past the end of shared array"},
    {"tensor_past_its_memory", out_of_bounds, "past the end of cudaMalloc #1"},
    {"misaligned_stage", misaligned, "not aligned to 128 bytes", "cudaErrorMisalignedAddress"},
    {"misaligned_corner", misaligned, "6 bytes into its rows", illegal},
    {"odd_bulk_size", misaligned, "copies 2,040 bytes"},
    {"wrong_rank", out_of_bounds, "1 coordinate to a tensor map of rank 2", illegal},
    {"multicast_without_cluster", out_of_bounds, "mask 0x3 in a cluster of 1 block", illegal},
    {"not_a_map", out_of_bounds, "tensor map"},
};

INSTANTIATE_TEST_SUITE_P(Isa, PipelineMistake, testing::ValuesIn(mistakes), testing::PrintToStringParamName());

}  // namespace
}  // namespace bankshot
