#pragma once

#include <cstdint>

#include "model/events.hpp"
#include "model/facts/memory_traffic.hpp"

namespace bankshot::analysis {

// The access that a finding shows: the worst, and of those the first in the grid, whichever thread saw it.
struct Example {
  std::uint32_t waste = 0;
  std::uint32_t width = 0;
  WarpAccess access{};  // without a site until one is offered

  void offer(const WarpAccess& candidate, std::uint32_t candidate_width, std::uint32_t candidate_waste);
  void merge(const Example& other);

  facts::ShownAccess shown(LaneMask lanes, std::int64_t step = 0) const;
};

// The first lanes of a mask, as far as each is the same distance past the one before.
struct Progression {
  LaneMask lanes = 0;
  std::int64_t step = 0;
};

Progression progression_of(LaneMask lanes, const PerLane<std::uint64_t>& address);

// Findings keep reads, writes and updates apart.
constexpr AccessKind direction_of(AccessKind kind) {
  return kind == AccessKind::atomic ? kind : writes(kind) ? AccessKind::store : AccessKind::load;
}

}  // namespace bankshot::analysis
