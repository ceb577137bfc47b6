#include <gmock/gmock.h>

#include <fstream>

#include "support/end_to_end.hpp"

namespace bankshot {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

struct Case {
  std::string program;
  std::string name;
  std::optional<FindingKind> kind{};  // none for a correct program
  std::vector<std::string> words{};
  Severity severity = usual_severity(kind.value_or(FindingKind::race));

  std::string path() const { return end_to_end::source_path("tests/values/programs/" + program + ".cu"); }

  // The lines whose comment names the case, as the place of the finding or as that of the use.
  std::vector<int> lines(bool of_use) const {
    std::ifstream source(path());
    std::vector<int> found;
    int number = 1;
    for (std::string line; std::getline(source, line); ++number) {
      const std::string comment = line.substr(std::min(line.find("  // "), line.size())) + ' ';
      if (comment.find(' ' + name + ' ') != std::string::npos && comment.ends_with(" is used ") == of_use &&
          !line.starts_with("  //"))
        found.push_back(number);
    }
    return found;
  }
};

void PrintTo(const Case& given, std::ostream* out) { *out << given.name; }

std::vector<Finding> bugs_in(const end_to_end::Outcome& outcome) {
  std::vector<Finding> bugs = outcome.findings;
  std::erase_if(
      bugs, [](const Finding& finding) { return is_performance(finding.kind) || finding.severity == Severity::note; });
  return bugs;
}

class Program : public testing::TestWithParam<Case> {};

TEST_P(Program, HasItsOneFindingOrNone) {
  const Case& given = GetParam();
  const auto outcome = end_to_end::run({given.path(), "--", given.name});
  SCOPED_TRACE(outcome.errors);
  const std::vector<Finding> bugs = bugs_in(outcome);
  EXPECT_EQ(outcome.status, given.kind && given.severity == Severity::error ? 1 : 0);
  ASSERT_EQ(bugs.size(), given.kind ? 1 : 0);
  if (!given.kind) return;

  const Finding& finding = bugs.front();
  EXPECT_EQ(finding.kind, given.kind);
  EXPECT_EQ(finding.severity, given.severity);
  const std::vector<int> places = given.lines(false), uses = given.lines(true);
  ASSERT_FALSE(places.empty() && uses.empty());
  if (!places.empty()) {
    EXPECT_THAT(places, Contains(finding.source.line));
  }
  if (!uses.empty()) {
    EXPECT_THAT(uses, Contains(finding.related.at(0).source.line));
  }
  for (const std::string& word : given.words)
    EXPECT_THAT(finding.message + '\n' + finding.cause + '\n' + finding.advice, HasSubstr(word));
}

using enum FindingKind;

const std::vector<Case> unwritten = {
    {"unwritten", "shared_stored", uninitialised, {"shared array `tile`", "thread (0,0,0)", "offset 252", "a store"}},
    {"unwritten", "times_zero", uninitialised},
    {"unwritten", "integer_times_zero", uninitialised},
    {"unwritten", "branch", uninitialised, {"decides a branch"}},
    {"unwritten", "address", uninitialised, {"an address"}},
    {"unwritten", "printed", uninitialised, {"is printed"}},
    {"unwritten", "through_call", uninitialised},
    {"unwritten", "histogram", uninitialised, {"update of shared array `bins`"}},
    {"unwritten", "local_array", uninitialised, {"a local array", "thread (7,0,0)"}},
    {"unwritten", "accumulate", uninitialised, {"cudaMalloc #3", "cudaMemset"}},
    {"unwritten", "atomic_sum", uninitialised, {"an atomic"}},
    {"unwritten", "read_odd", uninitialised, {"offset 4 "}},
    {"unwritten", "half_copied", uninitialised, {"thread (32,0,0)"}},
    {"unwritten", "copy_of_fresh", uninitialised},
    {"unwritten", "managed", uninitialised, {}, Severity::warning},
    {"unwritten", "heap", uninitialised, {"`malloc`"}},
    {"unwritten", "async_copy", uninitialised, {"cudaMalloc #3"}},
    {"unwritten", "bulk_copy", uninitialised, {"offset 160 "}},
    {"unwritten", "bulk_sum", uninitialised, {"update of cudaMalloc #3"}},
    {"unwritten", "one_row_too_many", uninitialised},
    {"unwritten", "one_column_too_many", uninitialised},
    {"unwritten", "warpgroup_too_wide", uninitialised, {"`factor`"}},
    {"unwritten", "narrow_block", uninitialised, {"a lane that the block does not have", "whole warps"}},
    {"unwritten", "exited_source", uninitialised, {"has exited", "thread (19,0,0)", "lane 20"}},
    {"unwritten", "unset_sums", uninitialised, {"a local variable before it is set"}},
    {"unwritten", "unset_in_tail", uninitialised, {"a local variable"}},
    {"unwritten", "lane_to_shuffle", uninitialised},
    {"unwritten", "never_set", uninitialised, {"a local variable before it is set"}},
    {"unwritten", "sine_stored", uninitialised, {"reaches a store"}},
    {"unwritten", "sine_dropped"},
    {"unwritten", "unset_and_unused"},
    {"unwritten", "selected_out"},
    {"unwritten", "padding_copied"},
    {"unwritten", "half_of_pair"},
    {"unwritten", "bit_field"},
    {"unwritten", "global_copied"},
    {"unwritten", "read_even"},
    {"unwritten", "copied_part"},
    {"unwritten", "managed_by_host"},
    {"unwritten", "rows_left_out"},
    {"unwritten", "columns_left_out"},
    {"unwritten", "warpgroup_in_bounds"},
    {"unwritten", "whole_warp"},
    {"unwritten", "guarded_sum"},
};

const std::vector<Case> numbers = {
    {"numbers", "masked_row", numeric, {"-inf minus -inf makes a NaN in fp32", "thread (8,0,0)"}},
    {"numbers", "half_sum", numeric, {"40 times 40 plus", "an infinity in fp16", "divided by it"}},
    {"numbers", "narrowed", numeric, {"converting 100000"}},
    {"numbers", "past_fp8", numeric, {"out of range makes a NaN in fp8", "`__NV_SATFINITE`"}},
    {"numbers", "fp8_and_back", numeric, {"an infinity in fp8"}},
    {"numbers", "through_shared", numeric, {"the square root of -", "fp64"}},
    {"numbers", "tensor_overflow", numeric, {"a product of matrices"}},
    {"numbers", "negative_logarithm", numeric, {"the logarithm of -9 makes a NaN"}},
    {"numbers", "certain_loss", numeric, {"the logarithm of 0 makes an infinity"}},
    {"numbers", "large_exponent", numeric, {"e to the power of 90 "}},
    {"numbers", "huge_exponent", numeric, {"e to the power of 300 "}},
    {"numbers", "double_exponent", numeric, {"e to the power of 800 ", "fp64"}},
    {"numbers", "negative_base", numeric, {"`pow`", "a NaN"}},
    {"numbers", "large_power", numeric, {"a power that overflows"}},
    {"numbers", "atomic_sum", numeric, {"adding 1e+38 to 3e+38 atomically makes an infinity"}},
    {"numbers", "shared_atomic_sum", numeric, {"atomically", "divided by it"}},
    {"numbers", "wide_norm", numeric, {"3e+20 times 3e+20", "divided by it"}},
    {"numbers", "quantised", numeric, {"127 divided by 0", "a divisor of 0"}},
    {"numbers", "in_callee", numeric, {"1 divided by 0"}},
    {"numbers", "within_e4m3"},
    {"numbers", "within_e5m2"},
    {"numbers", "saturated_fp8"},
    {"numbers", "saturated_slope"},
    {"numbers", "within_domains"},
    {"numbers", "sentinel"},
    {"numbers", "guarded_softmax"},
    {"numbers", "dropped"},
    {"numbers", "sigmoid"},
    {"numbers", "mask_stored"},
    {"numbers", "lowest_as_mask"},
};

const std::vector<Case> misuse = {
    {"misuse", "next_allocation", out_of_bounds, {"of cudaMalloc #1", "lands in cudaMalloc #2"}},
    {"misuse", "next_shared_array", out_of_bounds, {"shared array `first`", "lands in shared array `second`"}},
    {"misuse", "next_local_array", out_of_bounds, {"offset 32 of the array, which has 32 bytes"}},
    {"misuse", "next_member", out_of_bounds, {"`table.keys` by thread (63,0,0)", "lands in `table.values`"}},
    {"misuse", "all_in_next_member", out_of_bounds, {"past the end of `table.keys`", "lands in `table.values`"}},
    {"misuse", "next_dynamic_member", out_of_bounds, {"`table.keys` by thread (63,0,0)"}},
    {"misuse", "next_global_member", out_of_bounds, {"lands in `tables->values`", "global memory"}},
    {"misuse", "next_local_member", out_of_bounds, {"lands in `table.values`", "local memory"}},
    {"misuse", "overflowed_index", out_of_bounds, {"overflowed 32 bits"}},
    {"misuse", "beside_huge_array", out_of_bounds, {"past the end of `weights`"}},
    {"misuse", "aliased", out_of_bounds, {"`highs` and `lows` are one array"}, Severity::warning},
    {"misuse", "deep_recursion", out_of_bounds, {"overflows its stack", "cudaLimitStackSize is 1,024"}},
    {"misuse", "wide_frames", out_of_bounds, {"overflows its stack"}},
    {"misuse", "outside_own_mask", sync_misuse, {"lanes 16-31", "0x0000ffff"}},
    {"misuse", "source_outside_mask", sync_misuse, {"outside its mask", "lane 16"}},
    {"misuse", "split_barrier", sync_misuse, {"different `__syncthreads()`"}},
    {"misuse", "uneven_turns", sync_misuse, {"only 36 of the block's 64 threads", "thread (36,0,0)"}},
    {"misuse", "barrier_in_helper", sync_misuse, {"only 40 of the block's 64 threads"}},
    {"misuse", "after_block_returns", sync_misuse, {"only 40 of the block's 64 threads"}},
    {"misuse", "after_threads_return", sync_misuse, {"only 32 of the block's 64 threads", "thread (32,0,0)"}},
    {"misuse", "unequal_counts", sync_misuse, {"barrier 1 with different counts, 96 and 64"}},
    {"misuse", "unset_mbarrier", sync_misuse, {"has not been initialised"}},
    {"misuse", "extra_arrival", sync_misuse, {"awaits 1 more arrival"}},
    {"misuse", "arrival_missing", deadlock, {"a phase of an mbarrier", "which has 1 of 2 arrivals"}},
    {"misuse", "map_on_stack", api_misuse, {"on its stack", "`const __grid_constant__`"}},
    {"misuse", "too_many_registers", deadlock, {"setmaxnreg"}},
    {"misuse", "own_member"},
    {"misuse", "own_global_member"},
    {"misuse", "member_by_pointer"},
    {"misuse", "either_member"},
    {"misuse", "either_array"},
    {"misuse", "overlaid"},
    {"misuse", "shallow_recursion"},
    {"misuse", "raised_limit"},
    {"misuse", "tiles"},
    {"misuse", "early_exit"},
    {"misuse", "late_exits"},
    {"misuse", "counts_in_turn"},
    {"misuse", "enough_registers"},
};

const std::vector<Case> members = {
    {"members", "of_template", out_of_bounds, {"`pipeline.stages.keys`", "lands in `pipeline.stages.values`"}},
    {"members", "by_reference", out_of_bounds, {"`pair.first` by thread (63,0,0)"}},
    {"members", "as_argument", out_of_bounds, {"`pair.first` by thread (63,0,0)"}},
    {"members", "by_alias", out_of_bounds, {"lands in `pair.second`"}},
    {"members", "by_atomic", out_of_bounds, {"lands in `pair.second`"}},
    {"members", "by_method", out_of_bounds, {"lands in `stack.size`"}},
    {"members", "of_cast", out_of_bounds, {"lands in `pairs->second`"}},
    {"members", "past_last", out_of_bounds, {"past the end of `pairs->second`", "lands in `pairs->first`"}},
    {"members", "by_value", out_of_bounds, {"lands in `shape.strides`"}},
    {"members", "grid_constant", out_of_bounds, {"lands in `shape.strides`"}},
    {"members", "of_constant", out_of_bounds, {"lands in `weights.second`", "constant memory"}},
    {"members", "local_in_callee", out_of_bounds, {"offset 32 of the array, which has 32 bytes"}},
    {"members", "shared_in_callee", out_of_bounds, {"lands in shared array `second`"}},
    {"members", "flattened"},
    {"members", "either_alias"},
};

const auto name_of_case = [](const auto& given) { return given.param.name; };
INSTANTIATE_TEST_SUITE_P(Unwritten, Program, testing::ValuesIn(unwritten), name_of_case);
INSTANTIATE_TEST_SUITE_P(Numbers, Program, testing::ValuesIn(numbers), name_of_case);
INSTANTIATE_TEST_SUITE_P(Misuse, Program, testing::ValuesIn(misuse), name_of_case);
INSTANTIATE_TEST_SUITE_P(Members, Program, testing::ValuesIn(members), name_of_case);

TEST(Members, RaiseNoAlarmAtTheirLastElement) {
  for (const Case& given : members)
    EXPECT_THAT(bugs_in(end_to_end::run({given.path(), "--", given.name, "0"})), IsEmpty()) << given.name;
}

TEST(Checks, CanBeSwitchedOff) {
  EXPECT_THAT(bugs_in(end_to_end::run({"--checks", "race", unwritten[0].path(), "--", "shared_stored"})), IsEmpty());
}

TEST(Sample, CountsWhatTheOtherBlocksCouldHaveWritten) {
  EXPECT_THAT(bugs_in(end_to_end::run({"--sample", "2", unwritten[0].path(), "--", "after_sample"})), IsEmpty());
}

}  // namespace
}  // namespace bankshot
