// The race checker on sequences of events, with no kernel.
#include "checks/races/race_checker.hpp"

#include <gmock/gmock.h>

#include <ranges>

namespace bankshot::checks {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr int warps = 8;
constexpr SyncObject named_barrier{SyncObject::Kind::barrier, 1}, mbarrier{SyncObject::Kind::mbarrier, 2048};

class Sequence : public testing::Test {
 protected:
  const Site& add_site(Site site) {
    site.id = site.route = kernel_.sites.size();
    return kernel_.sites.emplace_back(site);
  }

  void start_block(std::uint64_t position) {
    if (!launch_) {
      launch_.emplace(kernel_, ClusterShape{1, warps, 4096}, 1000);
      checker.emplace(*launch_, Dim3{1000}, Dim3{});
    } else {
      checker->on_end();
    }
    checker->on_start(shared_.data(), std::array{position});
  }

  // Lane l touches word `first + l * step`. Each store has a new value.
  void access(const Site& site, int warp, int first, LaneMask lanes = 1, int step = 1) {
    LanePattern& pattern = patterns_.emplace_back(LanePattern{.site = &site, .lanes = lanes, .space = site.space});
    for (int lane = 0; lane < warp_size; ++lane) pattern.offsets[lane] = 4 * step * lane;
    pattern.span = 4 * step * (warp_size - 1) + 4;
    pattern.lasting = true;
    pattern.may_overlap = false;
    if (lanes == all_lanes && step == 1) pattern.shape = LanePattern::Shape::consecutive;
    std::uint64_t origin = 0;
    if (site.space == Space::global) {
      origin = reinterpret_cast<std::uint64_t>(global_.data());
      pattern.region = {origin, global_.size()};
    }
    const MemoryAccess event{pattern, origin + 4 * first, warp};
    if (!writes(site.kind)) return checker->on_read(event);
    PerLane<std::uint32_t> values;
    values.fill(++value_);
    checker->on_writing(event, site.kind == AccessKind::atomic ? nullptr : reinterpret_cast<std::byte*>(values.data()));
    checker->on_write(event);
  }

  void meet(std::initializer_list<int> members) {
    for (const int warp : members) checker->on_arrive({nullptr, warp, all_lanes}, named_barrier);
    checker->on_complete(named_barrier);
    for (const int warp : members) checker->on_pass({nullptr, warp, all_lanes}, named_barrier);
  }

  std::vector<Race> races() {
    checker->on_end();
    const auto found = checker->finish(true).races() | std::views::values;
    return {found.begin(), found.end()};
  }

 private:
  KernelInfo kernel_;
  std::optional<LaunchState> launch_;
  std::deque<LanePattern> patterns_;
  std::array<std::byte, 4096> shared_{};
  alignas(128) std::array<std::byte, 1 << 16> global_{};
  std::uint32_t value_ = 0;

 protected:
  std::optional<RaceChecker> checker;
  const Site& load = add_site({.kind = AccessKind::load, .space = Space::shared, .width = 4});
  const Site& store = add_site({.kind = AccessKind::store, .space = Space::shared, .width = 4});
  const Site& global_load = add_site({.kind = AccessKind::load, .space = Space::global, .width = 4});
  const Site& global_store = add_site({.kind = AccessKind::store, .space = Space::global, .width = 4});
};

auto between(int earlier_warp, int earlier_lane, int later_warp, int later_lane) {
  const auto party = [](int warp, int lane) {
    return testing::AllOf(testing::Field(&Party::warp, warp), testing::Field(&Party::lane, lane));
  };
  return testing::AllOf(testing::Field(&Race::earlier, party(earlier_warp, earlier_lane)),
                        testing::Field(&Race::later, party(later_warp, later_lane)));
}

TEST_F(Sequence, ABarrierOrdersWhatIsBeforeIt) {
  start_block(0);
  access(store, 0, 0, all_lanes);
  checker->on_block_sync(0);
  access(load, 1, 0, all_lanes);
  checker->on_block_sync(0);
  access(store, 2, 0, all_lanes);
  EXPECT_THAT(races(), IsEmpty());
}

TEST_F(Sequence, OneLaneMeetsAWholeWarpsAccess) {
  start_block(0);
  access(store, 0, 32, all_lanes);
  access(load, 3, 40, lane_bit(5));
  EXPECT_THAT(races(), ElementsAre(between(0, 13, 3, 5)));
}

TEST_F(Sequence, ALaneIsOrderedWithItselfWhateverTheShapes) {
  start_block(0);
  access(store, 0, 3, all_lanes);
  access(load, 0, 3, 0x00ff00f0);
  access(store, 0, 3, all_lanes);
  EXPECT_THAT(races(), IsEmpty());
}

TEST_F(Sequence, ASyncOfSomeLanesOrdersOnlyThose) {
  start_block(0);
  access(store, 0, 0, all_lanes);
  checker->on_warp_sync({nullptr, 0, 0x0000ffff});
  access(load, 0, 1, 0x0000ffff);
  EXPECT_THAT(races(), ElementsAre(between(0, 16, 0, 15)));
}

TEST_F(Sequence, EveryReaderIsRemembered) {
  add_site({.counts_threads = true});
  start_block(0);
  for (int warp = 0; warp < warps; ++warp) access(load, warp, 0);
  meet({0, 1, 2, 3, 4, 5, 7});
  access(store, 0, 0);
  EXPECT_THAT(races(), ElementsAre(between(6, 0, 0, 0)));
}

TEST_F(Sequence, BarriersOrderTransitively) {
  add_site({.counts_threads = true});
  start_block(0);
  access(store, 0, 0);
  meet({0, 1});
  meet({2, 3});
  meet({1, 4});
  access(load, 4, 0);
  access(load, 3, 0);
  EXPECT_THAT(races(), ElementsAre(between(0, 0, 3, 0)));
}

TEST_F(Sequence, OneLanesArrivalIsNotItsWarps) {
  const Site& site = add_site({.kind = AccessKind::mbarrier, .releases = true});
  start_block(0);
  access(store, 0, 0, all_lanes);
  checker->on_arrive({&site, 0, lane_bit(0)}, mbarrier);
  checker->on_complete(mbarrier);
  checker->on_mbarrier_test({&site, 1, all_lanes}, mbarrier, 0);
  checker->on_pass({&site, 1, all_lanes}, mbarrier);
  access(load, 1, 0, all_lanes);
  EXPECT_THAT(races(), ElementsAre(between(0, 1, 1, 1)));
}

TEST_F(Sequence, AWaitCoversOnlyTheOlderGroups) {
  const Site& copy = add_site(
      {.kind = AccessKind::async_store, .space = Space::shared, .width = 4, .completion = Completion::copy_group});
  const Actor warp{nullptr, 0, all_lanes};
  start_block(0);
  for (const int stage : {0, 32}) {
    access(copy, 0, stage, all_lanes);
    checker->on_commit(warp, AsyncQueue::copy);
  }
  checker->on_wait(warp, AsyncQueue::copy, 1, false);
  checker->on_block_sync(0);
  for (const int stage : {0, 32}) access(load, 1, stage, all_lanes);
  const auto found = races();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].address, 128);
  EXPECT_EQ(found[0].cause, Cause::not_waited_for);
}

TEST_F(Sequence, ABlockLeavesNothingInSharedMemory) {
  start_block(0);
  access(store, 0, 0);
  start_block(1);
  access(store, 1, 0);
  EXPECT_THAT(races(), IsEmpty());
}

TEST_F(Sequence, AReadIsKeptUntilALaterBlockWrites) {
  for (int block = 0; block < 500; ++block) {
    start_block(block);
    access(global_load, 0, 32 * block, all_lanes);
  }
  access(global_store, 2, 32 * 123 + 7);
  const auto found = races();
  ASSERT_THAT(found, ElementsAre(between(0, 7, 2, 0)));
  EXPECT_EQ(found[0].earlier.cluster, 123);
}

TEST_F(Sequence, FlagsOrderAChainOfBlocks) {
  const Site flag{.space = Space::global, .width = 4, .strong = true, .use = {.polled = true}};
  Site setting = flag, polling = flag;
  setting.kind = AccessKind::store;
  polling.kind = AccessKind::load;
  setting.releases = polling.acquires = true;
  const Site &release = add_site(setting), &acquire = add_site(polling);
  for (int block = 0; block < 200; ++block) {
    start_block(block);
    if (block > 0) access(acquire, 0, 1000 + block - 1);
    access(global_load, 0, block / 2);
    access(global_store, 0, block);
    access(release, 0, 1000 + block);
    access(global_store, 0, 500 + block);
  }
  access(global_load, 0, 500 + 198);
  const auto found = races();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].earlier.cluster, 198);
}

}  // namespace
}  // namespace bankshot::checks
