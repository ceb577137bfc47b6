#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "model/text.hpp"
#include "timing/estimate.hpp"
#include "timing/multiprocessor.hpp"
#include "timing/relief.hpp"

namespace bankshot::timing {
namespace {

using Kind = Action::Kind;
constexpr int turns = 1000;

// A block whose warps each repeat a few instructions. Each instruction is on the line of its number, from 1.
class Bench {
 public:
  explicit Bench(std::initializer_list<std::pair<std::string_view, binary::IssueControl>> instructions) {
    for (const auto& [text, control] : instructions) listing_ += format("/*0000*/ {} ;\n", text);
    binary::read_function(listing_, "", code_);
    for (int index = 0; const auto& [text, control] : instructions) {
      code_[index].control = control;
      code_[index].line = index + 1;
      ++index;
    }
    operations_ = operations_of(code_, workload.profile);
    workload.operations = operations_;
  }

  // The first instruction has `action`, unless that is on line 0.
  WarpTrace& add_warp(const Action& action = {}) {
    WarpTrace& warp = workload.traced.front().warps.emplace_back();
    warp.actions = {action};
    for (int turn = 0; turn < turns; ++turn)
      for (std::uint32_t index = 0; index < code_.size(); ++index)
        warp.steps.push_back({.operation = index, .action = index == 0 && action.ptx_line != 0 ? 0 : Step::no_action});
    return warp;
  }

  void add_warps(int count, const Action& action = {}) {
    for (int warp = 0; warp < count; ++warp) add_warp(action);
  }

  double cycles_per_turn() const {
    const BlockTrace* block = &workload.traced.front();
    return (replay(workload, {&block, 1}, 1).cycles - workload.profile.first_constant) / turns;
  }

  Workload workload{.traced = {{.work = 1}},
                    .blocks = 1,
                    .multiprocessors = 132,
                    .resident_blocks = 1,
                    .mean_work = 1,
                    .most_work = 1};

 private:
  std::string listing_;
  std::vector<binary::SassInstruction> code_;
  std::vector<Operation> operations_;
};

TEST(Replay, OneWarpWaitsAsLongAsTheCodeSays) {
  Bench bench({{"DFMA R0, R0, R2, R4", {.stall = 8}}});
  bench.add_warp();
  EXPECT_NEAR(bench.cycles_per_turn(), 8, 0.1);
  EXPECT_EQ(estimate(bench.workload).bound, "latency");
}

TEST(Replay, ManyWarpsFillAPipe) {
  Bench bench({{"MUFU.EX2 R0, R0", {.result = 0, .waits = 1}}});
  bench.add_warps(32);
  EXPECT_NEAR(bench.cycles_per_turn(), 32 / 4.0 * bench.workload.profile.special_interval, 1.5);
  EXPECT_EQ(estimate(bench.workload).bound, "special");
}

TEST(Replay, ConflictsCostLatencyAloneAndThroughputTogether) {
  const Action load{.kind = Kind::shared, .wavefronts = 32, .conflicts = 31, .ptx_line = 1};
  Bench bench({{"LDS R0, [R0]", {.result = 0, .waits = 1}}});
  bench.add_warp(load);
  EXPECT_NEAR(bench.cycles_per_turn(), 23 + 2 * 31, 0.5);
  bench.add_warps(15, load);
  EXPECT_NEAR(bench.cycles_per_turn(), 16 * 32, 1);
  EXPECT_EQ(estimate(bench.workload).bound, "shared-memory");
}

TEST(Replay, APhaseThatNeverEndsGivesNoPrediction) {
  Bench bench({{"SYNCS.PHASECHK P0, [R0], R1", {}}});
  bench.add_warp({.kind = Kind::wait, .ptx_line = 1, .phase = 0});
  bench.workload.traced.front().arrivals = {1};
  EXPECT_FALSE(estimate(bench.workload).known());
  EXPECT_NE(estimate(bench.workload).caveat, "");
}

TEST(Estimate, FurtherWavesAddTheSameTimeEach) {
  Bench bench({{"DFMA R0, R0, R2, R4", {.stall = 8}}});
  bench.add_warps(4);
  const auto time_of = [&](int waves) {
    bench.workload.blocks = 132 * waves;
    return estimate(bench.workload).microseconds;
  };
  const double wave = time_of(3) - time_of(2);
  EXPECT_NEAR(time_of(1002), time_of(2) + 1000 * wave, wave);
}

TEST(Relief, TakesAwayOneCauseOnItsOwnLines) {
  Bench bench({{"LDS R0, [R0]", {.result = 0, .waits = 1}}});
  bench.add_warps(32, {.kind = Kind::shared, .wavefronts = 8, .conflicts = 7, .ptx_line = 1});
  const double launch = bench.workload.profile.launch_cycles / bench.workload.profile.cycles_per_microsecond;
  const auto share_left = [&](const Relief& relief) {
    std::vector<Operation> storage;
    return (estimate(relieved(bench.workload, relief, storage)).microseconds - launch) /
           (estimate(bench.workload).microseconds - launch);
  };
  EXPECT_NEAR(share_left({Cause::bank_conflicts, {1}}), 1.0 / 8, 0.02);
  EXPECT_EQ(share_left({Cause::bank_conflicts, {2}}), 1);
  EXPECT_EQ(share_left({Cause::fp64}), 1);
}

}  // namespace
}  // namespace bankshot::timing
