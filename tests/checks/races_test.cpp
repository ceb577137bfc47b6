#include "model/facts/races.hpp"

#include <gmock/gmock.h>

#include <set>

#include "model/text.hpp"
#include "support/marked_lines.hpp"

namespace bankshot {
namespace {

using testing::HasSubstr;

const std::string threads_program = "tests/checks/programs/races.cu";
const std::string async_program = "tests/checks/programs/async_races.cu";

// A case with a step after its name is in the second program.
const std::string& program_of(const end_to_end::Words& arguments) {
  return arguments.size() == 1 ? threads_program : async_program;
}

end_to_end::Outcome run_case(const end_to_end::Words& arguments, end_to_end::Words options = {}) {
  options.insert(options.end(), {end_to_end::source_path(program_of(arguments)), "--"});
  options.insert(options.end(), arguments.begin(), arguments.end());
  return end_to_end::run(options);
}

struct Case {
  end_to_end::Words arguments;
  std::set<std::string> marks;  // at the ends of the lines that the finding names
  std::string words;
  Severity severity = Severity::error;
};

void PrintTo(const Case& race, std::ostream* out) {
  *out << race.arguments.front() << (race.arguments.size() > 1 ? "_without_" + race.arguments.back() : "");
}

class Race : public testing::TestWithParam<Case> {};

TEST_P(Race, NamesItsPlacesAndTheMissingStep) {
  const Case& race = GetParam();
  std::set<int> lines;
  for (const std::string& mark : race.marks)
    lines.insert(end_to_end::line_ending_with(program_of(race.arguments), mark));

  const auto outcome = run_case(race.arguments);
  EXPECT_EQ(outcome.status, race.severity == Severity::error ? 1 : 0) << outcome.errors;
  const auto findings = outcome.findings_of(FindingKind::race);
  const auto finding = std::ranges::find(findings, lines, [](const Finding& one) {
    std::set<int> named{one.source.line};
    for (const RelatedPlace& place : one.related) named.insert(place.source.line);
    return named;
  });
  ASSERT_NE(finding, findings.end()) << outcome.errors;
  EXPECT_THAT(finding->message + '\n' + finding->cause + '\n' + finding->advice, HasSubstr(race.words));
}

constexpr Severity warning = Severity::warning;

const std::vector<Case> between_threads = {
    {{"all_add_to_one_word"}, {"plain sum"}, "byte 0 of cudaMalloc #1"},
    {{"shift_in_place"}, {"neighbour read", "own written"}, "blocks run in any order"},
    {{"no_barrier_in_global"}, {"global written", "global read"}, "add `__syncthreads()` between line"},
    {{"flag_without_fence"}, {"message written", "flag set", "message read"}, "add `__threadfence()` before line"},
    {{"flag_with_block_fence"}, {"message written", "narrow fence", "message read"}, "the scope of the device"},
    {{"relaxed_reader"}, {"// released", "relaxed poll", "not acquired"}, "read it with acquire order"},
    {{"reader_with_block_fence"}, {"// released", "reader's narrow fence", "not acquired"}, "the scope of the device"},
    {{"close_sums_of_warps"}, {"close sums"}, "the values differ"},
    {{"ticket_before_the_others"}, {"part written", "parts read"}, "`__syncthreads()`"},
    {{"total_without_fence"}, {"total added to", "ticket taken", "total read"}, "add `__threadfence()` before line"},
    {{"atomics_of_a_block"}, {"narrow atomic"}, "drop `_block`"},
    {{"guard_before_atomic"}, {"guard read", "guarded atomic"}, "only one of them is atomic"},
    {{"atomic_is_no_barrier"}, {"written before atomic", "read after atomic"}, "`__syncthreads()`"},
    {{"volatile_is_no_barrier"}, {"volatile sum"}, "`volatile` orders nothing"},
    {{"shuffle_is_no_barrier"}, {"written before shuffle", "read after shuffle"}, "add `__syncwarp()`"},
    {{"sums_of_warps_unordered"}, {"warp's sum written", "other sum read"}, "`sums`"},
    {{"written_then_read_only"}, {"written under the promise", "read-only load"}, "read-only path"},
    {{"one_barrier_for_pairs"}, {"barrier of a pair"}, "a barrier number of its own"},
    {{"grid_barrier_left_out"}, {"written in a round", "read in that round"}, "a barrier of the grid"},
    {{"count_read_early"}, {"slot taken", "count read"}, "only one of them is atomic"},
    {{"one_lane_acquires"}, {"written for a warp", "read by lanes that did not wait"}, "meet the others"},
    {{"middle_lanes"}, {"read by many lanes", "written after some"}, "`__syncwarp()`"},
    {{"third_lane"}, {"read by many lanes", "written after some"}, "`__syncwarp()`"},
    {{"helpers_called_twice"}, {"put by a helper", "got by a helper"}, "between the call of `"},
    {{"one_barrier_a_turn"}, {"turn written", "turn read"}, "before the next turn reaches"},

    {{"read_only_then_written"}, {"read-only load", "written after the promise"}, "read-only path", warning},
    {{"flag_with_writers_fence"}, {"message written", "message read"}, "the reader has none", warning},
    {{"prefetch_dropped"}, {"loaded ahead", "stage reused"}, "never used", warning},
    {{"seeded_swap"}, {"first guess", "swap"}, "first guess", warning},
    {{"exchange_through_restrict"},
     {"// restricted", "written through it", "read through it"},
     "from `slots`",
     warning},
};

const std::vector<Case> of_asynchronous_units = {
    {{"store", "proxy_fence"}, {"tile filled", "tile stored"}, "add `fence.proxy.async` after line"},
    {{"store", "wait"}, {"tile stored", "tile reused"}, "asynchronous"},
    {{"store", "full_wait"}, {"tile stored", "stored tile read"}, "without `.read`"},
    {{"load", "wait"}, {"stage loaded", "stage read"}, "mbarrier"},
    {{"load", "barrier"}, {"stage loaded", "stage read"}, "`stage`"},
    {{"load", "barrier_after_init"}, {"full initialised", "full awaited"}, "initialisation"},
    {{"load", "new_parity"}, {"stage loaded", "full awaited"}, "old phase"},
    {{"ring", "new_parity"}, {"ring filled", "ring awaited"}, "old phase"},
    {{"elected", "warp_sync"}, {"written by all lanes", "read after the phase"}, "`tile`"},
    {{"multiply", "proxy_fence"}, {"factor written", "product started"}, "`fence.proxy.async`"},
    {{"multiply", "barrier"}, {"factor written", "product started"}, "`__syncthreads()`"},
    {{"read_sums", "wait"}, {"product left pending", "short wait", "sums read"}, "reads the sums"},
    {{"reload_factor", "wait"}, {"factor in use", "factor loaded"}, "overwrites a factor"},
    {{"neighbours", "first_sync"}, {"neighbour written"}, "may not have started"},
    {{"neighbours", "last_sync"}, {"neighbour read"}, "may have exited"},
    {{"remote_arrival", "scope"},
     {"sent to the neighbour", "narrow arrival", "taken from the neighbour"},
     "`.release.cluster`"},

    {{"library_copy", "none"}, {"cleared for the library", "copied by the library"}, "`fence.proxy.async`", warning},
    {{"last_store", "wait"}, {"stored at the end"}, "may exit first", warning},
    {{"load", "fence_after_reads"}, {"stage read", "stage loaded"}, "`fence.proxy.async`", warning},
};

INSTANTIATE_TEST_SUITE_P(Threads, Race, testing::ValuesIn(between_threads), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Units, Race, testing::ValuesIn(of_asynchronous_units), testing::PrintToStringParamName());

TEST(CorrectKernels, HaveNoRace) {
  std::vector<end_to_end::Words> cases;
  for (const char* name :
       {"barrier_in_global", "flag_with_both_fences", "ticket", "atomics_of_the_only_block", "shuffle_and_syncwarp",
        "sums_of_warps", "lock", "same_value", "sums_differ_by_rounding", "look_back", "grid_barrier",
        "own_through_restrict", "guarded_update", "barriers_of_pairs", "rounds_of_a_counter", "turns_by_a_counter",
        "total_with_fence", "progress_sampled", "numbers_handed_on"})
    cases.push_back({name});
  for (const char* name : {"store", "load", "ring", "elected", "multiply", "read_sums", "reload_factor", "neighbours",
                           "last_store", "remote_arrival"})
    cases.push_back({name, "none"});
  for (const end_to_end::Words& arguments : cases) {
    const auto outcome = run_case(arguments, {"--threads", "3"});
    EXPECT_EQ(outcome.output, "cudaSuccess\n") << arguments.front();
    EXPECT_TRUE(outcome.findings_of(FindingKind::race).empty()) << outcome.errors;
    EXPECT_TRUE(outcome.launches.at(0).gaps.empty()) << outcome.errors;
  }
}

TEST(Races, OfRestrictedPointersFollowTheMacrosOfTheCommandLine) {
  const auto outcome = run_case({"exchange_through_restrict"}, {"-DUNRESTRICTED"});
  EXPECT_EQ(outcome.output, "cudaSuccess\n");
  EXPECT_THAT(outcome.findings_of(FindingKind::race), testing::IsEmpty()) << outcome.errors;
}

TEST(Races, OfALoadCountWhereItsThreadStoresTheValue) {
  EXPECT_EQ(run_case({"guarded_update_used_by_all"}).findings_of(FindingKind::race).size(), 1);
}

TEST(Races, AreNotAlsoUninitialisedReads) {
  const auto outcome = run_case({"read_before_its_write"});
  EXPECT_EQ(outcome.findings_of(FindingKind::race).size(), 1) << outcome.errors;
  EXPECT_THAT(outcome.findings_of(FindingKind::uninitialised), testing::IsEmpty());
}

TEST(Races, AreTheSameOnAnyNumberOfThreads) {
  const auto places = [](const std::string& name, const std::string& threads) {
    std::set<std::pair<int, int>> found;
    for (const Finding& finding : run_case({name}, {"--threads", threads}).findings_of(FindingKind::race))
      found.emplace(finding.source.line, finding.related.at(0).source.line);
    return found;
  };
  for (const char* name : {"shift_in_place", "flag_without_fence", "guard_before_atomic"})
    EXPECT_EQ(places(name, "1"), places(name, "4")) << name;
}

TEST(Races, AreFoundInLaunchesThatAreNotCounted) {
  EXPECT_EQ(run_case({"shift_in_place"}, {"--kernel", "another"}).findings_of(FindingKind::race).size(), 1);
}

TEST(Races, HaveNoCapThatAcceptedOnesUseUp) {
  std::string source = "__global__ void k(int* out) {\n  __shared__ int s[40][64];\n";
  for (int row = 0; row < 40; ++row) {
    source += format("s[{0}][threadIdx.x] = 1; out[threadIdx.x] += s[{0}][63 - threadIdx.x];", row);
    source += row < 39 ? "  // bankshot: accept race: known\n" : "\n";
  }
  source += "}\nint main() { int* out; cudaMalloc(&out, 256); cudaMemset(out, 0, 256); k<<<1, 64>>>(out); }\n";
  const end_to_end::Scratch scratch;
  const auto outcome = end_to_end::run({scratch.write("many.cu", source)});
  EXPECT_EQ(outcome.status, 1) << outcome.errors;
  EXPECT_EQ(outcome.findings_of(FindingKind::race).size(), 40);
}

}  // namespace
}  // namespace bankshot
