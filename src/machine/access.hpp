#pragma once

#include <cstddef>
#include <cstdint>

#include "machine/patterns.hpp"
#include "machine/warp.hpp"

// From the addresses of an instruction to the host's bytes, checking and counting on the way.
namespace bankshot::machine {

// The addresses of `[base + offset]`, whichever width the base has.
PerLane<std::uint64_t> addresses_of(const Warp& warp, const Operand& base, std::int64_t offset);

struct Located {
  PerLane<std::byte*> at;  // of the active lanes
  LaneMask shared_lanes = 0;
  LaneMask global_lanes = 0;
  const Pattern* pattern = nullptr;  // null when the lanes are in several arrays or spaces
  std::uint64_t base = 0;
};

// One access of `site.width` bytes per lane in `site.space`. Throws a Fault for a lane that is misaligned or out of
// bounds, and counts the access.
Located locate(Warp& warp, const Site& site, const PerLane<std::uint64_t>& addresses, LaneMask lanes);

// These tell the cluster's observers: after a read, and before and after a write. `values` has `site.width` bytes for
// each of the 32 lanes, and is null for an atomic.
void note_read(Warp& warp, const Site& site, const Located& located);
void note_writing(Warp& warp, const Site& site, const Located& located, const void* values);
void note_written(Warp& warp, const Site& site, const Located& located);

// `bytes` at one lane's address, for bulk operations and mbarriers: checked, but neither counted nor race-checked.
std::byte* locate_range(Warp& warp, const Site& site, int lane, Space space, std::uint64_t address, std::uint64_t bytes,
                        std::uint64_t alignment);

inline MemoryAccess memory_access(const Warp& warp, const Pattern& pattern, std::uint64_t base) {
  return {pattern, pattern.space == Space::shared ? warp.shared_origin() + base : base, warp.index_in_cluster()};
}

}  // namespace bankshot::machine
