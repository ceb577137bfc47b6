#include "model/sector_rule.hpp"

#include <algorithm>

namespace bankshot {

std::uint32_t sectors_of(LaneMask lanes, const PerLane<std::uint64_t>& address) {
  PerLane<std::uint64_t> sectors;
  auto end = sectors.begin();
  for (const int lane : each_lane(lanes)) *end++ = address[lane] / sector_bytes;
  if (!std::is_sorted(sectors.begin(), end)) std::sort(sectors.begin(), end);
  return static_cast<std::uint32_t>(std::unique(sectors.begin(), end) - sectors.begin());
}

}  // namespace bankshot
