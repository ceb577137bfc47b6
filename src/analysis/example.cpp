#include "analysis/example.hpp"

#include <tuple>

namespace bankshot::analysis {
namespace {

bool comes_before(const WarpAccess& one, const WarpAccess& other) {
  const auto place = [](const WarpAccess& access) { return std::tuple(access.block, access.warp, ~access.lanes); };
  if (place(one) != place(other)) return place(one) < place(other);
  for (const int lane : each_lane(one.lanes))
    if (one.address[lane] != other.address[lane]) return one.address[lane] < other.address[lane];
  return false;
}

}  // namespace

void Example::offer(const WarpAccess& candidate, std::uint32_t candidate_width, std::uint32_t candidate_waste) {
  if (access.site != nullptr && (candidate_waste != waste ? candidate_waste < waste : !comes_before(candidate, access)))
    return;
  waste = candidate_waste;
  width = candidate_width;
  access = candidate;
  access.other_side = nullptr;
}

void Example::merge(const Example& other) {
  if (other.access.site != nullptr) offer(other.access, other.width, other.waste);
}

Progression progression_of(LaneMask lanes, const PerLane<std::uint64_t>& address) {
  int previous = first_lane(lanes);
  Progression progression{.lanes = lane_bit(previous)};
  for (const int lane : each_lane(lanes & ~progression.lanes)) {
    const auto step = static_cast<std::int64_t>(address[lane] - address[previous]);
    if (previous != first_lane(lanes) && step != progression.step) break;
    progression = {progression.lanes | lane_bit(lane), step};
    previous = lane;
  }
  return progression;
}

facts::ShownAccess Example::shown(LaneMask lanes, std::int64_t step) const {
  facts::ShownAccess shown{.kind = access.site->kind, .width = width, .lanes = lanes, .step = step};
  for (const int lane : each_lane(lanes)) shown.offsets[lane] = access.address[lane] - access.region.begin;
  return shown;
}

}  // namespace bankshot::analysis
