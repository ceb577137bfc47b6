#include "checks/races/happens_before.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace bankshot::checks {
namespace {

constexpr std::size_t most_groups = 48;  // of one warp; then there is one for each lane

bool contains(LaneMask whole, LaneMask part) { return (part & ~whole) == 0; }

bool covers(const ClusterClocks& clocks, const Deed& deed, int agent) {
  const Clock* clock = clocks.find(deed.cluster);
  return clock != nullptr && clock->covers(agent, deed.lanes, deed.time);
}

}  // namespace

void HappensBefore::OwnTimes::set(LaneMask changed, Time time) {
  lanes |= changed;
  for (int lane = 0; lane < warp_size; ++lane) times[lane] = std::max(times[lane], has_lane(changed, lane) ? time : 0);
}

bool HappensBefore::OwnTimes::covers(const Deed& deed, LaneMask asking) const {
  return deed.lanes == asking && std::has_single_bit(asking) && deed.time <= times[first_lane(asking)];
}

HappensBefore::HappensBefore(const ClusterShape& shape)
    : warps_per_block_(shape.warps_per_block),
      blocks_(shape.blocks),
      warps_(static_cast<std::size_t>(shape.blocks) * shape.warps_per_block) {
  for (int warp = 0; warp < std::ssize(warps_); ++warp) warps_[warp].block = warp / warps_per_block_;
}

void HappensBefore::start(std::uint64_t cluster) {
  cluster_ = cluster;
  now_ = 1;
  for (WarpState& state : warps_) state.together = 0;
  if (std::exchange(version_, 0) == 0) return;
  for (Knowledge& known : blocks_) known.clear();
  for (WarpState& state : warps_) {
    forget(state);
    state.fenced = {};
    state.waited = {};
  }
}

void HappensBefore::forget(WarpState& state) {
  state.learnt = false;
  for (Group& group : state.groups) group.lanes = 0;
  for (OwnTimes& own : state.fenced) own.lanes = 0;
  for (OwnTimes& own : state.waited) own.lanes = 0;
}

// Whether `knows(knowledge)` for something that all of `lanes` know.
bool HappensBefore::any_source(int warp, LaneMask lanes, auto knows) const {
  const WarpState& state = warps_[warp];
  return knows(blocks_[state.block]) || std::ranges::any_of(state.groups, [&](const Group& group) {
           return contains(group.lanes, lanes) && knows(group.known);
         });
}

bool HappensBefore::precedes(const Deed& deed, int warp, LaneMask lanes) const {
  const int doer = agent(deed.kind, deed.doer);
  if (deed.cluster != cluster_)
    return any_source(warp, lanes, [&](const Knowledge& known) { return covers(known.acquired, deed, doer); });

  if (deed.doer == warp && !is_asynchronous(deed.kind)) {
    if (deed.time <= warps_[warp].together || (deed.lanes == lanes && std::has_single_bit(lanes))) return true;
  } else if (deed.doer == warp && deed.kind < AgentKind::wgmma) {
    if (warps_[warp].waited[waiting_index(deed.kind)].covers(deed, lanes)) return true;
  }
  return any_source(warp, lanes,
                    [&](const Knowledge& known) { return known.seen.covers(doer, deed.lanes, deed.time); });
}

bool HappensBefore::precedes_fenced(const Deed& deed, Fenced kind, int warp, LaneMask lanes) const {
  const int doer = agent(deed.kind, deed.doer);
  if (deed.doer == warp && !is_asynchronous(deed.kind) &&
      warps_[warp].fenced[static_cast<int>(kind)].covers(deed, lanes))
    return true;
  return any_source(warp, lanes,
                    [&](const Knowledge& known) { return known.after(kind).covers(doer, deed.lanes, deed.time); });
}

bool HappensBefore::is_glimpsed(const Deed& deed, int warp, LaneMask lanes) const {
  const int doer = agent(deed.kind, deed.doer);
  return deed.cluster != cluster_ &&
         any_source(warp, lanes, [&](const Knowledge& known) { return covers(known.glimpsed, deed, doer); });
}

bool HappensBefore::is_known_to_block(const Deed& deed, int block) const {
  const int doer = agent(deed.kind, deed.doer);
  return deed.cluster == cluster_ ? blocks_[block].seen.covers(doer, deed.lanes, deed.time)
                                  : covers(blocks_[block].glimpsed, deed, doer);
}

bool HappensBefore::was_waited_for(const Deed& deed) const {
  if (deed.cluster != cluster_ || deed.kind == AgentKind::mbarrier) return false;
  if (deed.kind == AgentKind::wgmma) return precedes(deed, deed.doer, all_lanes);
  return deed.time <= warps_[deed.doer].waited[waiting_index(deed.kind)].times[first_lane(deed.lanes)];
}

void HappensBefore::add_accesses(Clock& clock, int warp, LaneMask lanes, const auto& time) const {
  for (const AgentKind kind : {AgentKind::read, AgentKind::write}) clock.add(agent(kind, warp), lanes, time);
}

void HappensBefore::collect(int warp, LaneMask lanes, Knowledge& into) const {
  const WarpState& state = warps_[warp];
  into.join(blocks_[state.block]);
  add_accesses(into.seen, warp, all_lanes, state.together);
  collect_groups(warp, lanes, into);
}

void HappensBefore::collect_groups(int warp, LaneMask lanes, Knowledge& into) const {
  for (const Group& group : warps_[warp].groups)
    if (group.lanes == all_lanes) into.join(group.known);
  collect_own(warp, lanes, into);
}

void HappensBefore::collect_own(int warp, LaneMask lanes, Knowledge& into) const {
  const WarpState& state = warps_[warp];
  add_accesses(into.seen, warp, lanes, now_);
  if (!state.learnt) return;
  for (const Group& group : state.groups)
    if ((group.lanes & lanes) != 0 && group.lanes != all_lanes) into.join(group.known);
  for (int kind = 0; kind < fence_kinds; ++kind)
    add_accesses(into.fenced[kind], warp, state.fenced[kind].lanes & lanes, state.fenced[kind].times);
  for (const AgentKind kind : {AgentKind::copy, AgentKind::bulk_read, AgentKind::bulk_write}) {
    const OwnTimes& own = state.waited[waiting_index(kind)];
    into.seen.add(agent(kind, warp), own.lanes & lanes, own.times);
  }
}

bool HappensBefore::has_fenced(int warp, LaneMask lanes, Fenced scope) const {
  const WarpState& state = warps_[warp];
  for (int kind = static_cast<int>(scope); kind <= static_cast<int>(Fenced::device); ++kind) {
    const auto holds = [&](const Group& group) {
      return (group.lanes & lanes) != 0 && !group.known.fenced[kind].empty();
    };
    if (!blocks_[state.block].fenced[kind].empty() || std::ranges::any_of(state.groups, holds)) return true;
  }
  return false;
}

void HappensBefore::split_groups(WarpState& state) {
  std::vector<Group> by_lane(warp_size);
  for (const Group& group : state.groups)
    for (const int lane : each_lane(group.lanes)) {
      by_lane[lane].lanes = lane_bit(lane);
      by_lane[lane].known.join(group.known);
    }
  state.groups = std::move(by_lane);
}

Knowledge& HappensBefore::learn(int warp, LaneMask lanes) {
  WarpState& state = warps_[warp];
  state.learnt = true;
  ++version_;
  if (const auto found = std::ranges::find(state.groups, lanes, &Group::lanes); found != state.groups.end())
    return found->known;
  if (const auto spare = std::ranges::find(state.groups, 0U, &Group::lanes); spare != state.groups.end()) {
    spare->lanes = lanes;
    spare->known.clear();
    return spare->known;
  }
  if (state.groups.size() == most_groups) split_groups(state);
  return state.groups.emplace_back(Group{lanes}).known;
}

void HappensBefore::sync_lanes(int warp, LaneMask lanes) {
  WarpState& state = warps_[warp];
  const auto is_private = [](const auto& part) { return part.lanes != 0; };
  const bool lanes_differ =
      state.learnt &&
      (std::ranges::any_of(state.groups,
                           [](const Group& group) { return group.lanes != 0 && group.lanes != all_lanes; }) ||
       std::ranges::any_of(state.fenced, is_private) || std::ranges::any_of(state.waited, is_private));
  if (lanes != all_lanes || lanes_differ) {
    Knowledge& shared = learn(warp, lanes);
    collect_own(warp, lanes, shared);
    for (Group& group : state.groups)
      if (group.lanes != lanes && contains(lanes, group.lanes)) group.lanes = 0;
  }
  if (lanes == all_lanes) {
    for (OwnTimes& own : state.fenced) own.lanes = 0;
    for (OwnTimes& own : state.waited) own.lanes = 0;
    state.together = now_;
    ++version_;
  }
  tick();
}

void HappensBefore::sync_block(int block) {
  Knowledge& known = blocks_[block];
  const int first = block * warps_per_block_;
  for (int warp = first; warp < first + warps_per_block_; ++warp) {
    if (!warps_[warp].learnt) continue;
    collect_groups(warp, all_lanes, known);
    forget(warps_[warp]);
  }
  for (const AgentKind kind : {AgentKind::read, AgentKind::write})
    known.seen.add_whole(agent(kind, first), warps_per_block_, now_);
  ++version_;
  tick();
}

void HappensBefore::fence(int warp, LaneMask lanes, Fenced kind) {
  WarpState& state = warps_[warp];
  Clock& fenced = learn(warp, lanes).after(kind);
  fenced.join(blocks_[state.block].seen);
  add_accesses(fenced, warp, all_lanes, state.together);
  for (const Group& group : state.groups)
    if ((group.lanes & lanes) != 0) fenced.join(group.known.seen);
  for (const AgentKind waited : {AgentKind::copy, AgentKind::bulk_read, AgentKind::bulk_write}) {
    const OwnTimes& own = state.waited[waiting_index(waited)];
    fenced.add(agent(waited, warp), own.lanes & lanes, own.times);
  }
  state.fenced[static_cast<int>(kind)].set(lanes, tick());
}

void HappensBefore::acquire_glimpsed(int warp, LaneMask lanes) {
  const WarpState& state = warps_[warp];
  Knowledge& known = learn(warp, lanes);
  known.glimpsed.join(blocks_[state.block].glimpsed);
  for (const Group& group : state.groups)
    if ((group.lanes & lanes) != 0) known.glimpsed.join(group.known.glimpsed);
  known.acquired = known.glimpsed;
}

void HappensBefore::finish(int warp, LaneMask lanes, AgentKind kind, Time time) {
  if (kind == AgentKind::wgmma) return learn(warp, all_lanes).seen.add(agent(kind, warp), all_lanes, time);
  ++version_;
  warps_[warp].learnt = true;
  warps_[warp].waited[waiting_index(kind)].set(lanes, time);
}

}  // namespace bankshot::checks
