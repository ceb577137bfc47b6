#include "machine/patterns.hpp"

#include <gtest/gtest.h>

#include <random>

#include "machine/access.hpp"
#include "machine/cluster.hpp"

namespace bankshot::machine {
namespace {

// One warp that loads from one allocation, and the accesses that its observer hears of.
class Patterns : public testing::Test, public Observer {
 protected:
  void on_access(const WarpAccess& access, std::uint64_t times) override { heard.emplace_back(access, times); }

  // Lane l reads the word at `index_of(l)`.
  Located load(auto index_of, LaneMask lanes = all_lanes) {
    PerLane<std::uint64_t> addresses;
    for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = array + 4 * index_of(lane);
    return locate(block.warps().front(), program.info.sites.front(), addresses, lanes);
  }

  static Program one_load() {
    Program made;
    made.info.sites.push_back({.kind = AccessKind::load, .space = Space::global, .width = 4});
    return made;
  }

  static constexpr int words = 1 << 16;
  const Program program = one_load();
  DeviceState device{device_named("H100")};
  const std::uint64_t array =
      reinterpret_cast<std::uint64_t>(device.memory.allocate(4 * words, MemoryKind::device, "array"));
  const Grid grid{device, program, {.grid = {1}, .block = {32}}};
  Worker worker{program, *this};
  Cluster cluster{grid, worker, {}};
  Block block{cluster, 0};
  std::vector<std::pair<WarpAccess, std::uint64_t>> heard;
};

TEST_F(Patterns, FoldAccessesThatDifferByWholeSectors) {
  for (int turn = 0; turn < 100; ++turn) load([&](int lane) { return 8 * turn + lane; });
  for (int turn = 0; turn < 7; ++turn) load([&](int lane) { return 8 * turn + lane + 1; });
  worker.flush();
  ASSERT_EQ(heard.size(), 2);
  EXPECT_EQ(heard[0].second, 100);
  EXPECT_EQ(heard[1].second, 7);
  EXPECT_EQ(heard[1].first.address[31], array + 4 * 32);
}

TEST_F(Patterns, AreToldApartByTheirLanes) {
  for (const LaneMask lanes : {all_lanes, 0xffffU, all_lanes, 0xffffU})
    EXPECT_EQ(load(std::identity{}, lanes).pattern->lanes, lanes);
  worker.flush();
  EXPECT_EQ(heard.size(), 2);
}

TEST_F(Patterns, KnowTheirShape) {
  using enum Pattern::Shape;
  EXPECT_EQ(load([](int lane) { return lane; }).pattern->shape, consecutive);
  EXPECT_EQ(load([](int) { return 5; }).pattern->shape, uniform);
  EXPECT_EQ(load([](int lane) { return lane / 16 * 100 + lane % 16; }).pattern->shape, half_runs);
  EXPECT_EQ(load([](int lane) { return lane / 16 * 100; }).pattern->shape, half_points);
  EXPECT_EQ(load([](int lane) { return 31 - lane; }).pattern->shape, window);
  EXPECT_FALSE(load([](int lane) { return 33 * lane; }).pattern->may_overlap);
  EXPECT_TRUE(load([](int lane) { return 33 * (lane / 2); }).pattern->may_overlap);
}

TEST_F(Patterns, ThatNeverRepeatAreStillCountedOnceEach) {
  std::mt19937 random(1);
  constexpr int accesses = 3000;  // more than a site may keep
  for (int turn = 0; turn < accesses; ++turn) {
    PerLane<int> indices;
    for (int& index : indices) index = static_cast<int>(random() % words);
    const Located located = load([&](int lane) { return indices[lane]; });
    ASSERT_EQ(reinterpret_cast<std::uint64_t>(located.at[17]), array + 4 * indices[17]);
  }
  worker.flush();
  std::uint64_t counted = 0;
  for (const auto& [access, times] : heard) counted += times;
  EXPECT_EQ(counted, accesses);
}

}  // namespace
}  // namespace bankshot::machine
