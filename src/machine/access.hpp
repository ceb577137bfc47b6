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
// bounds, counts the access, and tells the race checker if it reads. After a write, call note_written().
Located locate(Warp& warp, const Site& site, const PerLane<std::uint64_t>& addresses, LaneMask lanes);
void note_written(Warp& warp, const Site& site, const Located& located, LaneMask overwritten = 0);

// `bytes` at one lane's address, for bulk operations and mbarriers: checked, but neither counted nor race-checked.
std::byte* locate_range(Warp& warp, const Site& site, int lane, Space space, std::uint64_t address, std::uint64_t bytes,
                        std::uint64_t alignment);

inline SharedAccess shared_access(const Warp& warp, const Pattern& pattern, std::uint64_t base) {
  const std::uint32_t start = warp.shared_origin() + static_cast<std::uint32_t>(base);
  return {.site = pattern.site,
          .warp = warp.index_in_cluster(),
          .lanes = pattern.lanes,
          .base = start,
          .offsets = &pattern.offsets,
          .begin = start + pattern.low,
          .end = start + pattern.low + pattern.span,
          .lasting = pattern.lasting};
}

}  // namespace bankshot::machine
