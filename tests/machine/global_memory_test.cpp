#include "machine/global_memory.hpp"

#include <gtest/gtest.h>

#include <array>

namespace bankshot::machine {
namespace {

std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

TEST(GlobalMemory, KnowsEachAllocationToTheByte) {
  GlobalMemory memory(1 << 20);
  const std::uint64_t first = address_of(memory.allocate(100, MemoryKind::device, "first"));
  memory.allocate(100, MemoryKind::device, "second");
  EXPECT_EQ(first % GlobalMemory::alignment, 0);
  EXPECT_EQ(memory.find(first + 99)->name, "first");
  EXPECT_FALSE(memory.find(first + 100));
  EXPECT_EQ(memory.nearest(first + 4000)->name, "first");
  EXPECT_EQ(memory.nearest(first - 4)->name, "first");
  EXPECT_FALSE(memory.nearest(16));
}

TEST(GlobalMemory, FreedAddressesAreRememberedAndNotReused) {
  GlobalMemory memory(1 << 20);
  void* block = memory.allocate(1 << 20, MemoryKind::device, "block");
  EXPECT_EQ(memory.allocate(1, MemoryKind::device, "one too many"), nullptr);
  EXPECT_TRUE(memory.release(block));
  EXPECT_FALSE(memory.release(block));
  EXPECT_EQ(memory.used(), 0);
  EXPECT_NE(memory.allocate(1 << 20, MemoryKind::device, "next"), block);
  EXPECT_TRUE(memory.nearest(address_of(block))->freed);
}

TEST(GlobalMemory, AdoptsHostMemoryOnce) {
  GlobalMemory memory(0);
  std::array<char, 64> host{};
  EXPECT_TRUE(memory.adopt(&host[16], 16, MemoryKind::registered, "host"));
  EXPECT_FALSE(memory.adopt(host.data(), 17, MemoryKind::registered, "overlapping"));
  EXPECT_EQ(memory.region_at(address_of(&host[31])).bytes, 16);
  EXPECT_TRUE(memory.release(&host[16]));
  EXPECT_EQ(memory.region_at(address_of(&host[31])).bytes, 0);
}

}  // namespace
}  // namespace bankshot::machine
