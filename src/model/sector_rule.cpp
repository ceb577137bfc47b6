#include "model/sector_rule.hpp"

#include <algorithm>

namespace bankshot {

GlobalCost global_cost(std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& address) {
  PerLane<std::uint64_t> active;
  auto end = active.begin();
  for (const int lane : each_lane(lanes)) *end++ = address[lane];
  if (end == active.begin()) return {};
  if (!std::is_sorted(active.begin(), end)) std::sort(active.begin(), end);

  GlobalCost cost{.sectors = 1, .bytes = width};
  for (auto at = active.begin() + 1; at != end; ++at) {
    cost.sectors += at[0] / sector_bytes != at[-1] / sector_bytes;
    cost.bytes += at[0] != at[-1] ? width : 0;
  }
  return cost;
}

}  // namespace bankshot
