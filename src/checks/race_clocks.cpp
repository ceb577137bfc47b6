#include "checks/race_clocks.hpp"

#include <algorithm>
#include <span>

namespace bankshot::checks {

RaceClocks::RaceClocks(const ClusterShape& shape)
    : shape_(shape), warps_(static_cast<std::size_t>(shape.blocks) * shape.warps_per_block) {
  for (WarpClocks& warp : warps_) warp.known.resize(warps_.size());
}

void RaceClocks::join(Clock& into, const Clock& other) {
  if (into.size() < other.size()) into.resize(other.size());
  for (std::size_t agent = 0; agent < other.size(); ++agent) into[agent] = std::max(into[agent], other[agent]);
}

int RaceClocks::copy_agent(SyncObject mbarrier) {
  // When the agents run out, mbarriers share them.
  const std::size_t next = warps_.size() + copy_agents_.size() % (Stamp::max_agents - warps_.size());
  return copy_agents_.try_emplace(mbarrier, static_cast<int>(next)).first->second;
}

void RaceClocks::sync_lanes(int warp, LaneMask lanes) {
  WarpClocks& clocks = warps_[warp];
  if (lanes == all_lanes) {
    clocks.known[warp] = tick();
    return;
  }
  clocks.lanes.resize(warp_size);
  PerLane<std::uint32_t> joined{};
  for (const int lane : each_lane(lanes))
    for (int other = 0; other < warp_size; ++other) joined[other] = std::max(joined[other], clocks.lanes[lane][other]);
  const std::uint32_t time = tick();
  for (const int lane : each_lane(lanes)) joined[lane] = time;
  for (const int lane : each_lane(lanes)) clocks.lanes[lane] = joined;
}

void RaceClocks::sync_block(int block) {
  const int first = block * shape_.warps_per_block;
  const auto members = std::span(warps_).subspan(first, shape_.warps_per_block);
  Clock& joined = members.front().known;
  for (const WarpClocks& warp : members.subspan(1)) join(joined, warp.known);
  std::fill_n(joined.begin() + first, members.size(), tick());
  for (WarpClocks& warp : members.subspan(1)) warp.known = joined;
}

void RaceClocks::arrive(int warp, SyncObject object) {
  Clock& arrived = objects_[object].arrived;
  join(arrived, warps_[warp].known);
  arrived[warp] = tick();
}

void RaceClocks::complete(SyncObject object) {
  ObjectClocks& clocks = objects_[object];
  if (const auto agent = copy_agents_.find(object); agent != copy_agents_.end()) {
    clocks.arrived.resize(std::max<std::size_t>(clocks.arrived.size(), agent->second + 1));
    clocks.arrived[agent->second] = tick();
  }
  clocks.completed = clocks.arrived;
}

void RaceClocks::pass(int warp, SyncObject object) { join(warps_[warp].known, objects_[object].completed); }

}  // namespace bankshot::checks
