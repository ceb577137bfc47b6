#include <gtest/gtest.h>

#include <climits>
#include <map>
#include <random>
#include <tuple>

#include "gemm/plan.hpp"

namespace bankshot::kernels {
namespace {

const Device h100{
    .major = 9, .sms = 132, .shared_bytes = 227 * 1024, .l2_bytes = 50 << 20, .clusters = {0, 132, 66, 0, 30}};
const Device rtx_3060{.major = 8, .sms = 28, .shared_bytes = 99 * 1024, .l2_bytes = 3 << 20, .clusters = {0, 28}};

Problem problem_of(int dtype, int m, int n, int k, int batch = 1) {
  Problem problem;
  problem.dtype = dtype;
  problem.d.m = m, problem.d.n = n, problem.k = k, problem.batch = batch;
  return problem;
}

TEST(Planning, DivisorDividesExactly) {
  std::mt19937 random(1);
  const auto number = [&] { return static_cast<int>(random() >> (1 + random() % 31)); };
  for (int trial = 0; trial < 20000; ++trial) {
    const int divisor = std::max(number(), 1);
    for (const int x : {number(), INT_MAX, INT_MAX / divisor * divisor - 1}) {
      const auto [quotient, remainder] = Divisor(divisor).divide(x);
      ASSERT_TRUE(quotient == x / divisor && remainder == x % divisor) << x << " / " << divisor;
    }
  }
}

// Walks the schedule as the kernels do.
void expect_every_step_once(const Problem& problem, const Schedule& schedule) {
  std::map<std::tuple<int, int, int>, std::vector<int>> visits;  // of each step of each tile
  std::vector<int> slots(schedule.partial_count());
  std::map<int, std::tuple<int, int, int>> filled, added;  // the tile of each slot
  for (int worker = 0; worker < schedule.workers.value(); ++worker) {
    for (int item = worker;; item += schedule.workers.value()) {
      const Work work = schedule.work(item);
      if (work.steps == 0) break;
      std::vector<int>& steps = visits[{work.tile.batch, work.tile.row, work.tile.col}];
      steps.resize(schedule.steps);
      for (int i = 0; i < work.steps; ++i) ++steps.at(work.first_step + i * schedule.step_stride);
      ASSERT_TRUE(work.tile.batch < problem.batch && work.tile.row < problem.d.m && work.tile.col < problem.d.n);
      const std::tuple tile{work.tile.batch, work.tile.row, work.tile.col};
      if (work.role == Role::helper) ++slots.at(work.partial), filled[work.partial] = tile;
      if (work.role != Role::owner) continue;
      for (int slot = work.partial; slot < schedule.partials_end(work); slot += schedule.cut_tiles.value()) {
        ASSERT_TRUE(added.emplace(slot, tile).second);
      }
    }
  }
  ASSERT_EQ(visits.size(),
            ceil_div(problem.d.m, schedule.tile_m) * ceil_div(problem.d.n, schedule.tile_n) * problem.batch);
  for (const auto& [tile, steps] : visits) ASSERT_EQ(steps, std::vector<int>(schedule.steps, 1));
  ASSERT_EQ(slots, std::vector<int>(slots.size(), 1));
  ASSERT_TRUE(schedule.owners == 0 || added == filled);
}

TEST(Planning, EveryCandidateComputesEveryStepOfEveryTileOnce) {
  std::mt19937 random(2);
  const auto size = [&] { return 1 + static_cast<int>(random() % (random() % 2 == 0 ? 300 : 3000)); };
  for (int trial = 0; trial < 30; ++trial) {
    const Problem problem = problem_of(trial % 3, size(), size(), size() * (trial % 7), 1 + trial % 2);
    const Device& device = trial % 4 == 0 ? rtx_3060 : h100;
    if (problem.k == 0) continue;
    for (const Plan& plan : candidate_plans(problem, device)) {
      const Schedule schedule = make_schedule(problem, plan, device);
      ASSERT_LE(schedule.workers.value(), workers(plan, device));
      ASSERT_NO_FATAL_FAILURE(expect_every_step_once(problem, schedule)) << "trial " << trial;
    }
  }
}

TEST(Planning, AConsumerCardGetsAKernelThatFits) {
  const Config& config = configs[best_plan(problem_of(BANKSHOT_F16, 4096, 4096, 4096), rtx_3060).config];
  EXPECT_EQ(config.family, Family::mma);
  EXPECT_LE((config.tile_m + config.tile_n) * config.tile_k * 2 * config.stages, 99 * 1024);
}

TEST(Planning, FewTilesWithALongKAreSliced) {
  EXPECT_GT(best_plan(problem_of(BANKSHOT_F16, 128, 128, 100000), h100).slices, 1);
  EXPECT_GT(best_plan(problem_of(BANKSHOT_F32, 128, 128, 100000), h100).slices, 1);
}

}  // namespace
}  // namespace bankshot::kernels
