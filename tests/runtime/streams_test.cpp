// Races between streams and with the host, and misuse of the API.

#include <gmock/gmock.h>

#include <ostream>
#include <string>

#include "support/end_to_end.hpp"
#include "support/marked_lines.hpp"

namespace bankshot {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* program = "tests/runtime/programs/streams.cu";

end_to_end::Outcome run_case(const end_to_end::Words& arguments, end_to_end::Words words = {}) {
  words.insert(words.end(), {end_to_end::source_path(program), "--"});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return end_to_end::run(words);
}

std::vector<Finding> bugs_in(const end_to_end::Outcome& outcome) {
  std::vector<Finding> bugs = outcome.findings;
  std::erase_if(bugs, [](const Finding& finding) { return is_performance(finding.kind); });
  return bugs;
}

struct Mistake {
  std::string name;
  FindingKind kind;
  std::string message;
  std::string mark = name;
};

std::ostream& operator<<(std::ostream& stream, const Mistake& mistake) { return stream << mistake.name; }

class Mistakes : public testing::TestWithParam<Mistake> {};

TEST_P(Mistakes, AreFoundOnceAtTheirLine) {
  const Mistake& mistake = GetParam();
  const auto outcome = run_case({mistake.name});
  const std::vector<Finding> bugs = bugs_in(outcome);
  ASSERT_EQ(bugs.size(), 1) << outcome.errors;
  EXPECT_EQ(bugs[0].kind, mistake.kind);
  EXPECT_EQ(bugs[0].source.line, end_to_end::line_ending_with(program, "// " + mistake.mark));
  EXPECT_THAT(bugs[0].message, HasSubstr(mistake.message));
  EXPECT_EQ(outcome.status, mistake.name == "leak" ? 0 : 1);
}

TEST_P(Mistakes, AreGoneWhenMended) {
  const auto outcome = run_case({GetParam().name, "mended"});
  EXPECT_THAT(bugs_in(outcome), IsEmpty()) << outcome.errors;
  EXPECT_EQ(outcome.status, 0);
}

constexpr FindingKind race = FindingKind::race, misuse = FindingKind::api_misuse;

INSTANTIATE_TEST_SUITE_P(
    Streams, Mistakes,
    testing::Values(Mistake{"two_streams", race, "`consume` reads cudaMalloc #1"},
                    Mistake{"default_fill", race, "which a fill at line"},
                    Mistake{"default_copy", race, "a copy reads"}, Mistake{"early_free", race, "`cudaFreeAsync` frees"},
                    Mistake{"early_use", race, "allocates, with no order"},
                    Mistake{"graph_branches", race, "which `produce` at line"},
                    Mistake{"blas_stream", race, "`cublasSscal` writes"},
                    Mistake{"managed_result", race, "the host reads cudaMallocManaged #1"},
                    Mistake{"pinned_source", race, "may still be reading it"},
                    Mistake{"part_of_page", race, "the host reads cudaHostAlloc #"},
                    Mistake{"written_to_file", race, "the host reads cudaHostAlloc #1"},
                    Mistake{"named_constant", race, "`by_name`", "constants replaced"},
                    Mistake{"indexed_constant", race, "`by_index`", "constants replaced"},
                    Mistake{"dependent", race, "`produce_early` may still be writing it", "dependent read"},
                    Mistake{"read_only", race, "through the read-only path", "read-only path"},
                    Mistake{"registered_source", race, "the host writes cudaHostRegister #1"},
                    Mistake{"freed_pinned_source", misuse, "a copy needs 256 bytes"},
                    Mistake{"early_write", race, "`consume_late` may still be reading it"},
                    Mistake{"dependent_chain", race, "`produce_early` may still be writing it", "dependent read"},
                    Mistake{"common_counter", race, "which `add_and_count` at line"},
                    Mistake{"common_workspace", race, "which `reduce_by_last_block` at line"},
                    Mistake{"host_dereference", misuse, "host code reads device memory"},
                    Mistake{"long_copy", misuse, "its destination is 260 bytes from offset 0 of cudaMalloc #1"},
                    Mistake{"host_fill", misuse, "a fill failed: its destination is not device memory"},
                    Mistake{"double_free", misuse, "which was freed before"},
                    Mistake{"assertion", misuse, "`insist` failed an assertion"},
                    Mistake{"freed_source", misuse, "host memory that has been freed"},
                    Mistake{"dead_source", misuse, "whose function has returned"},
                    Mistake{"escaped_launch", misuse, "`produce` is not in the graph"},
                    Mistake{"escaped_fill", misuse, "a fill is not in the graph"},
                    Mistake{"leak", misuse, "3 allocations leak: their 300 bytes"}),
    [](const auto& test) { return test.param.name; });

using Idiom = std::pair<std::string, std::string>;  // and what it prints

class Idioms : public testing::TestWithParam<Idiom> {};

TEST_P(Idioms, RaiseNoAlarm) {
  const auto outcome = run_case({GetParam().first});
  EXPECT_THAT(bugs_in(outcome), IsEmpty()) << outcome.errors;
  EXPECT_EQ(outcome.output, GetParam().second);
}

INSTANTIATE_TEST_SUITE_P(Streams, Idioms,
                         testing::Values(Idiom{"interleaved", ""}, Idiom{"error_passed_on", "1\n"},
                                         Idiom{"same_constant", ""}, Idiom{"error_kept", "1\n"},
                                         Idiom{"other_half", "9\n"}, Idiom{"flag_between_streams", "42\n"},
                                         Idiom{"flag_to_host", "42\n"}, Idiom{"host_function", "2\n"},
                                         Idiom{"threads", "80\n"}),
                         [](const auto& test) { return test.param.first; });

TEST(Streams, ARaceNamesBothLaunches) {
  const std::vector<Finding> races = run_case({"two_streams"}).findings_of(race);
  ASSERT_EQ(races.size(), 1);
  EXPECT_EQ(races[0].stack.at(1).function, "main");
  EXPECT_EQ(races[0].related.at(0).source.line, end_to_end::line_ending_with(program, "// producer"));
}

TEST(Streams, LaunchesLeftInAQueueMakeTheRunIncomplete) {
  EXPECT_THAT(run_case({"abrupt_exit"}).errors, testing::HasSubstr("still waiting when their process ended"));
}

TEST(Streams, AKernelThatNothingReleasesIsDeadlocked) {
  const auto outcome = run_case({"deadlock"});
  EXPECT_EQ(outcome.findings_of(FindingKind::deadlock).size(), 1) << outcome.errors;
  EXPECT_EQ(outcome.status, 1);
}

}  // namespace
}  // namespace bankshot
