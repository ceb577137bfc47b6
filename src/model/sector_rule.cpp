#include "model/sector_rule.hpp"

#include <algorithm>
#include <bitset>

namespace bankshot {

std::uint32_t sectors_of(LaneMask lanes, const PerLane<std::uint64_t>& address) {
  PerLane<std::uint64_t> sectors;
  auto end = sectors.begin();
  for (const int lane : each_lane(lanes)) *end++ = address[lane] / sector_bytes;
  if (std::is_sorted(sectors.begin(), end)) return std::unique(sectors.begin(), end) - sectors.begin();

  // Sorting scattered lanes is all mispredicted branches. With a bit for each sector seen, few need a search.
  std::bitset<1024> seen;
  std::uint32_t distinct = 0;
  for (auto sector = sectors.begin(); sector != end; ++sector) {
    const std::size_t bit = *sector * 0x9e3779b97f4a7c15 >> 54;
    distinct += !seen[bit] || std::find(sectors.begin(), sector, *sector) == sector;
    seen[bit] = true;
  }
  return distinct;
}

}  // namespace bankshot
