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

TEST(GlobalMemory, AllocatesAndFreesMoreThanTheAddressSpace) {
  constexpr std::uint64_t bytes = std::uint64_t{64} << 30;
  GlobalMemory memory(bytes);
  for (int step = 0; step < 5000; ++step) ASSERT_TRUE(memory.release(memory.allocate(bytes, MemoryKind::device, "")));
}

TEST(GlobalMemory, ClearsExactlyTheBytesGiven) {
  constexpr std::uint64_t bytes = 40 << 20;
  GlobalMemory memory(bytes);
  auto* block = static_cast<char*>(memory.allocate(bytes, MemoryKind::device, "block"));
  const std::array<std::uint64_t, 3> inside{1, bytes / 2, bytes - 2};
  block[0] = block[bytes - 1] = 1;
  for (const std::uint64_t index : inside) block[index] = 1;
  memory.clear({address_of(block + 1), bytes - 2});
  for (const std::uint64_t index : inside) EXPECT_EQ(block[index], 0);
  EXPECT_EQ(block[0] + block[bytes - 1], 2);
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
