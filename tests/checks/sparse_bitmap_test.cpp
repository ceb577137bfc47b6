#include "checks/sparse_bitmap.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace bankshot::checks {
namespace {

TEST(SparseBitmap, GivesBackTheLongestRunsOfWhatWasAdded) {
  std::mt19937 random(1);
  std::array<SparseBitmap, 2> halves;
  std::set<std::uint64_t> added, listed;
  for (int round = 0; round < 400; ++round) {
    const std::uint64_t first = random() % 100'000, count = 1 + random() % 200;
    halves[round % 2].add(first, count);
    for (std::uint64_t number = first; number < first + count; ++number) added.insert(number);
  }
  halves[0].merge(halves[1]);
  halves[0].for_each_run([&](std::uint64_t first, std::uint64_t count) {
    EXPECT_FALSE(added.contains(first - 1) || added.contains(first + count));
    for (std::uint64_t number = first; number < first + count; ++number) listed.insert(number);
  });
  EXPECT_EQ(listed, added);
}

}  // namespace
}  // namespace bankshot::checks
