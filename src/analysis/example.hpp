#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/events.hpp"

namespace bankshot::analysis {

// The access that a finding shows: the worst, and of those the first in the grid, whichever thread saw it.
struct Example {
  std::uint32_t waste = 0;
  std::uint32_t width = 0;
  WarpAccess access{};  // without a site until one is offered

  void offer(const WarpAccess& candidate, std::uint32_t candidate_width, std::uint32_t candidate_waste);
  void merge(const Example& other);

  // The address of `lane`, counted from the start of its array or allocation.
  std::uint64_t offset(int lane) const { return access.address[lane] - access.region.begin; }
};

// The first lanes of a mask, as far as each is the same distance past the one before.
struct Progression {
  LaneMask lanes = 0;
  std::int64_t step = 0;
};

Progression progression_of(LaneMask lanes, const PerLane<std::uint64_t>& address);

// "0, 128, 256, ..."
std::string offset_list(const Example& example, LaneMask lanes);
// "0, 128, 256, ... 128 bytes apart"
std::string spaced_offset_list(const Example& example, LaneMask lanes, std::int64_t step);

// "read", "write" or "update"; and "reading", "writing" or "updating".
std::string_view verb_of(AccessKind kind);
std::string_view gerund_of(AccessKind kind);

}  // namespace bankshot::analysis
