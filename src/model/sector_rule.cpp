#include "model/sector_rule.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace bankshot {

// Sorting scattered lanes is all mispredicted branches. A table by hash leaves a search only where two sectors collide.
std::uint32_t sectors_of(LaneMask lanes, const PerLane<std::uint64_t>& address) {
  constexpr int hash_bits = 10;
  std::array<std::uint8_t, 1 << hash_bits> latest{};  // an index into `sectors`; 0 for none
  std::array<std::uint64_t, 1 + warp_size> sectors;
  sectors[0] = UINT64_MAX;
  std::uint32_t distinct = 0;
  std::uint8_t count = 0;
  for (const int lane : each_lane(lanes)) {
    const std::uint64_t sector = sectors[++count] = address[lane] / sector_bytes;
    const std::uint8_t rival = std::exchange(latest[sector * 0x9e3779b97f4a7c15 >> (64 - hash_bits)], count);
    const bool is_new = rival == 0, is_rival = sectors[rival] == sector;
    distinct += is_new;
    if (is_new == is_rival) [[unlikely]]
      distinct += std::count(&sectors[1], &sectors[count], sector) == 0;
  }
  return distinct;
}

}  // namespace bankshot
