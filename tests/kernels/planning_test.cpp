#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <map>
#include <random>
#include <ranges>
#include <string>
#include <utility>

#include "gemm/plan.hpp"

namespace bankshot::kernels {
namespace {

const Device h100{.major = 9,
                  .sms = 132,
                  .shared_bytes = 227 * 1024,
                  .l2_bytes = 50 << 20,
                  .clusters = {0, 132, 66, 39, 30, 22, 17, 15, 15}};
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

// Walks a schedule as the kernels do, and says what is wrong with it.
std::string fault_of(const Problem& problem, const Plan& plan, const Device& device) {
  const Schedule schedule = make_schedule(problem, plan, device);
  const Cut& cut = schedule.cut;
  if (schedule.workers.value() > workers(plan, device)) return "too many workers";
  if (configs[plan.config].is_hopper()) {
    const hopper::SharedLayout layout = lay_out_shared(problem, plan, device);
    const int patches = plan.tile_m() / hopper::patch_rows * layout.patches_per_warp * hopper::patch_bytes;
    if (layout.stages < 2 || layout.bytes > device.shared_bytes / plan.blocks_per_sm) return "the ring does not fit";
    if (layout.patches_offset + patches > layout.bytes) return "the patches do not fit";
    if (layout.borrows_stage && schedule.items > schedule.workers.value()) return "a borrowed stage is still needed";
  }
  const int down = tiles_down(problem, plan), across = tiles_across(problem, plan);
  std::vector<int> finishers(tile_count(problem, plan));
  std::map<int, std::vector<int>> visits;                            // of each step of each tile that is cut
  std::vector<int> filled(cut.slots(), -1), added(cut.slots(), -1);  // the tile of each slot
  for (int worker = 0; worker < schedule.workers.value(); ++worker) {
    if (schedule.work(worker).steps == 0) return "a worker is idle";
    for (int item = worker; schedule.work(item).steps != 0; item += schedule.workers.value()) {
      const Work work = schedule.work(item);
      if (work.steps < 0 || work.tile.row >= problem.d.m || work.tile.col >= problem.tiled_n()) return "a wild item";
      const int tile =
          (work.tile.batch * down + work.tile.row / schedule.tile_m) * across + work.tile.col / schedule.tile_n;
      if (work.role != Role::helper) ++finishers.at(tile);
      if (work.role == Role::whole && work.first_step == 0 && work.steps == schedule.steps) continue;
      if (plan.layers > 1 && item != worker) return "layers have a second tile";
      std::vector<int>& steps = visits.try_emplace(tile, schedule.steps).first->second;
      for (int layer = 0; layer < plan.layers; ++layer) {
        const Work share = schedule.work(item, layer);
        if (share.steps == 0) return "a layer is idle";
        for (int i = 0; i < share.steps; ++i) ++steps.at(share.first_step + i * cut.step_stride);
      }
      if (work.role == Role::helper && std::exchange(filled.at(work.partial), tile) >= 0)
        return "a slot is filled twice";
      if (work.role != Role::owner) continue;
      for (int slot = work.partial; slot < cut.partials_end(work); slot += cut.fine_tiles.value())
        added.at(slot) = tile;
    }
  }
  // The second kernel.
  for (int slot = 0; cut.owners == 0 && slot < cut.slots(); ++slot) {
    const TileOrigin at = schedule.order.position(schedule.whole_tiles + slot % cut.fine_tiles.value());
    added[slot] = (at.batch * down + at.row) * across + at.col;
    finishers.at(added[slot]) += slot < cut.fine_tiles.value();
  }
  const auto all_ones = [](const std::vector<int>& counts) {
    return std::ranges::count(counts, 1) == std::ssize(counts);
  };
  if (!all_ones(finishers)) return "a tile is not written exactly once";
  if (!std::ranges::all_of(visits | std::views::values, all_ones)) return "a step is not taken exactly once";
  return added == filled ? "" : "a slot is added to the wrong tile, or not at all";
}

void expect_exact_cover(const Problem& problem, const Device& device) {
  for (const Plan& plan : candidate_plans(problem, device)) {
    ASSERT_EQ(fault_of(problem, plan, device), "")
        << problem.d.m << "x" << problem.d.n << "x" << problem.k << ", config " << plan.config << ", width "
        << plan.tile_n << ", " << plan.slices << " slices";
  }
}

void expect_exact_cover_of_random_shapes(int count) {
  std::mt19937 random(count);
  const auto size = [&] { return 1 + static_cast<int>(random() % (random() % 2 == 0 ? 300 : 3000)); };
  for (int trial = 0; trial < count; ++trial) {
    Problem problem = problem_of(trial % 3, size(), size(), size() * (1 + trial % 2), 1 + trial % 5 / 4);
    const Device& device = trial % 7 == 0 ? rtx_3060 : h100;
    problem.b.k_major = random() % 2 == 0;
    if (problem.dtype == BANKSHOT_F32 && device.is_hopper() && random() % 2 == 0) problem.path = BANKSHOT_PATH_SPLIT;
    problem.d.wide = problem.dtype != BANKSHOT_F32 && random() % 4 == 0;
    problem.d.gated = problem.dtype != BANKSHOT_F32 && !problem.d.wide && device.is_hopper() && random() % 4 == 0;
    ASSERT_NO_FATAL_FAILURE(expect_exact_cover(problem, device));
  }
}

TEST(Planning, EveryCandidateComputesEveryStepOfEveryTileOnce) { expect_exact_cover_of_random_shapes(100); }
TEST(Planning, FullEveryCandidateOfThousandsOfShapes) { expect_exact_cover_of_random_shapes(4000); }

// Nearly as many owners as workers, and few steps: the helpers' slices could add up to a whole tile.
TEST(Planning, AnOwnerAlwaysKeepsAStep) {
  for (int k = 1280; k <= 1600; k += 64) expect_exact_cover(problem_of(BANKSHOT_F16, 1280, 896, k), h100);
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
