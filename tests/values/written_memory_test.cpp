#include "values/written_memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace bankshot::values {
namespace {

TEST(WrittenMemory, AgreesWithAFlagForEachByte) {
  constexpr std::uint64_t start = 1 << 20, size = 600'001;
  std::mt19937_64 random(1);
  WrittenMemory memory;
  memory.on_allocate({start, size}, MemoryKind::device);
  const auto written = memory.find(start);
  std::vector<char> flags(size);
  const auto range = [&](std::uint64_t longest) {
    const std::uint64_t bytes = 1 + random() % longest;
    return Region{random() % (size - bytes), bytes};
  };

  for (int step = 0; step < 300; ++step) {
    const Region target = range(step == 200 ? 550'000 : 3000);
    const std::uint64_t source = random() % (size - target.bytes);
    if (source + target.bytes + 64 < target.begin) {
      memory.on_copy({start + target.begin, target.bytes}, start + source);
      for (std::uint64_t byte = 0; byte < target.bytes; ++byte) flags[target.begin + byte] |= flags[source + byte];
    } else {
      memory.on_write({start + target.begin, target.bytes});
      std::fill_n(&flags[target.begin], target.bytes, 1);
    }
    memory.refresh();
    for (int probe = 0; probe < 50; ++probe) {
      const Region bytes = range(100);
      ASSERT_EQ(written->holds({start + bytes.begin, bytes.bytes}),
                std::count(&flags[bytes.begin], &flags[bytes.begin + bytes.bytes], 0) == 0);
    }
  }
}

TEST(WrittenMemory, ForgetsAnAllocationThatIsWrittenAllOver) {
  constexpr Region card{std::uint64_t{1} << 40, std::uint64_t{80} << 30};
  WrittenMemory memory;
  memory.on_allocate(card, MemoryKind::device);
  memory.on_write({card.begin, card.bytes - 1});
  memory.refresh();
  ASSERT_NE(memory.find(card.begin), nullptr);
  memory.on_write({card.begin + card.bytes - 1, 1});
  memory.refresh();
  EXPECT_EQ(memory.find(card.begin), nullptr);
}

}  // namespace
}  // namespace bankshot::values
