#include "driver/checks/use_log.hpp"

#include <gmock/gmock.h>

#include <random>

namespace bankshot::driver {
namespace {

TEST(UseLog, KnowsTheLatestUseOfEveryByte) {
  constexpr std::uint64_t origin = 0x7f00'0000'0000, bytes = 1 << 15;
  std::mt19937 random(1);
  UseLog log;
  std::vector<std::uint64_t> expected(2 * bytes);  // ticks: of the reads, then of the writes
  for (std::uint64_t tick = 1; tick <= 300; ++tick) {
    std::vector<Touch> touches(random() % 20);
    for (Touch& touch : touches) {
      const std::uint64_t length = 1 + random() % (random() % 8 == 0 ? 5000 : 100), begin = random() % (bytes - length);
      touch = {{origin + begin, length}, random() % 2 == 0 ? Use::read : Use::write};
      std::fill_n(&expected[(touch.use == Use::write ? bytes : 0) + begin], length, tick);
    }
    log.add(std::make_shared<const Actor>(Actor{.tick = tick}), touches);
    if (random() % 40 != 0 && tick != 300) continue;

    std::vector<std::uint64_t> found(2 * bytes);
    for (const RangeMap<PastUse>& uses : log.by_address())
      uses.visit_all([&](Region part, const PastUse& past) {
        std::fill_n(&found[(past.use == Use::write ? bytes : 0) + part.begin - origin], part.bytes, past.actor->tick);
      });
    ASSERT_TRUE(found == expected) << tick;
  }
}

}  // namespace
}  // namespace bankshot::driver
