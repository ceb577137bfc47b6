#pragma once

#include <cstdint>

#include "model/lanes.hpp"

namespace bankshot {

inline constexpr std::uint32_t sector_bytes = 32;
inline constexpr std::uint32_t cache_line_bytes = 128;

struct GlobalCost {
  std::uint32_t sectors = 0;  // distinct 32-byte blocks
  std::uint32_t bytes = 0;    // distinct bytes that the lanes asked for

  // The sectors that those bytes would fill if they lay side by side.
  constexpr std::uint32_t needed_sectors() const { return (bytes + sector_bytes - 1) / sector_bytes; }
};

// What one warp's access to global memory costs. The address of each lane in `lanes` is a multiple of `width`.
GlobalCost global_cost(std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address);

}  // namespace bankshot
