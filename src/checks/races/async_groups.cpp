#include "checks/races/async_groups.hpp"

#include <ranges>

namespace bankshot::checks {
namespace {

constexpr std::size_t most_commits = 64 * warp_size;  // a GPU counts up to 63 pending groups
constexpr int warps_per_warpgroup = 4;

}  // namespace

void AsyncGroups::commit(const Actor& actor, AsyncQueue queue) {
  Queue& own = queues_[{actor.warp, queue}];
  if (own.commits.size() == most_commits) own.commits.pop_front();
  own.commits.push_back({actor.lanes, order_.tick()});
  own.lanes |= actor.lanes;
}

// Each lane counts its own groups. Those that committed at the same times are taken together.
void AsyncGroups::wait(const Actor& actor, AsyncQueue queue, int pending_groups, bool only_read) {
  if (pending_groups < 0) {
    commit(actor, queue);
    pending_groups = 0;
  }
  const Queue& own = queues_[{actor.warp, queue}];
  for (LaneMask rest = actor.lanes & own.lanes; rest != 0;) {
    const int lane = first_lane(rest);
    LaneMask alike = rest;
    int pending = pending_groups;
    for (const Commit& commit : own.commits | std::views::reverse) {
      alike &= has_lane(commit.lanes, lane) ? commit.lanes : ~commit.lanes;
      if (!has_lane(commit.lanes, lane) || pending-- > 0) continue;
      finish(actor.warp, alike, queue, commit.time, only_read);
      break;
    }
    rest &= ~alike;
  }
}

void AsyncGroups::finish(int warp, LaneMask lanes, AsyncQueue queue, Time time, bool only_read) {
  if (queue == AsyncQueue::copy) return order_.finish(warp, lanes, AgentKind::copy, time);
  if (queue == AsyncQueue::wgmma) {
    queues_[{warp, queue}].done = time;
    return order_.finish(warp, lanes, AgentKind::wgmma, time);
  }
  order_.finish(warp, lanes, AgentKind::bulk_read, time);
  if (!only_read) order_.finish(warp, lanes, AgentKind::bulk_write, time);
}

// A product is over for the whole warpgroup, and so are the reads that fed it.
void AsyncGroups::meet_warpgroup(int first_warp) {
  for (int doer = first_warp; doer < first_warp + warps_per_warpgroup; ++doer) {
    const Time done = queues_[{doer, AsyncQueue::wgmma}].done;
    for (int warp = first_warp; done != 0 && warp < first_warp + warps_per_warpgroup; ++warp)
      for (const AgentKind kind : {AgentKind::wgmma, AgentKind::read})
        order_.learn(warp, all_lanes).seen.add(order_.agent(kind, doer), all_lanes, done);
  }
}

}  // namespace bankshot::checks
