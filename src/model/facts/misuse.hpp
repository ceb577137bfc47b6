#pragma once

#include <cstdint>
#include <string>

#include "model/facts/common.hpp"
#include "model/lanes.hpp"
#include "model/stack.hpp"

// Broken rules of indexing and of synchronisation.
namespace bankshot::facts {

// An access that is in bounds of the wrong array.
struct NeighbourAccess {
  Thread thread{};
  AccessKind kind = AccessKind::load;
  Buffer meant{};
  std::int64_t offset = 0;  // from its start
  Buffer hit{};
};

// An index into one member of a struct that lands in another.
struct MemberOverrun {
  Thread thread{};
  AccessKind kind = AccessKind::load;
  Space space = Space::shared;
  std::string meant{};  // "tile.keys"
  std::uint64_t bytes = 0;
  std::int64_t offset = 0;
  std::string hit{};
};

// An address that is a multiple of 2^32 away from where it was meant to be.
struct OverflowedIndex {
  Thread thread{};
  AccessKind kind = AccessKind::load;
  Buffer meant{};
  std::int64_t offset = 0;  // in that, without the overflow
  std::int64_t error = 0;
  SourceLocation product{};  // the 32-bit multiplication behind the address, if there is one
};

// The finding is at the write that went through `writer`.
struct AliasedDynamicArrays {
  std::string writer{};
  std::string victim{};
  std::uint64_t offset = 0;
  Stack lost_write{};
  Stack read{};
};

struct OutsideOwnMask {
  Thread thread{};
  std::string opcode{};
  LaneMask lanes = 0;
  LaneMask mask = 0;
};

struct SplitBarrier {
  Thread thread{};
  Thread other_thread{};
  Stack other_place{};
};

// Two threads give one phase of a named barrier different counts.
struct UnequalCounts {
  std::uint32_t barrier = 0;
  Thread thread{};
  std::uint32_t count = 0;
  Thread other_thread{};
  std::uint32_t other_count = 0;
  Stack other_place{};
};

struct SkippedBarrier {
  Thread missing{};  // the first
  int arrived = 0;
  int threads = 0;
};

struct UnsetMbarrier {
  Thread thread{};
  Buffer buffer{};
  std::uint64_t offset = 0;
};

struct StackOverflow {
  Thread thread{};
  int depth = 0;
  std::uint64_t least_bytes = 0;
  std::uint64_t limit = 0;
};

}  // namespace bankshot::facts
