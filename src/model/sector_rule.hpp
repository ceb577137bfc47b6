#pragma once

#include <cstdint>

#include "model/lanes.hpp"

namespace bankshot {

inline constexpr std::uint32_t sector_bytes = 32;
inline constexpr std::uint32_t cache_line_bytes = 128;

// What one warp's access to global memory costs: its distinct 32-byte blocks. No aligned access straddles two.
std::uint32_t sectors_of(LaneMask lanes, const PerLane<std::uint64_t>& address);

}  // namespace bankshot
