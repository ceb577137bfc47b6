#include "checks/races/block_lifetimes.hpp"

#include <algorithm>

namespace bankshot::checks {

void BlockLifetimes::start() { std::ranges::fill(blocks_, Block{}); }

void BlockLifetimes::note_use(const Actor& actor, std::uint64_t address, AgentKind kind, int doer,
                              bool remote_mbarrier) {
  const int owner = static_cast<int>(address / launch_.shape.block_bytes);
  const bool remote = owner != order_.block_of(actor.warp);
  if (!remote && !remote_mbarrier) return;
  const int first_warp = owner * launch_.shape.warps_per_block, lane = first_lane(actor.lanes);
  Race race{.earlier = {nullptr, order_.cluster(), first_warp},
            .later = {&launch_.roles[*actor.site], order_.cluster(), actor.warp, lane},
            .address = address,
            .cause = Cause::block_exited};
  Block& block = blocks_[owner];
  if (block.ended) return judge_.add(race);

  const LaneMask lanes = kind == AgentKind::mbarrier ? all_lanes : actor.lanes;
  block.uses[order_.agent(kind, doer)] = {race, {order_.cluster(), kind, doer, lanes, order_.now()}};
  race.cause = Cause::block_not_started;
  if (remote && !order_.precedes({order_.cluster(), AgentKind::read, first_warp, 1, 1}, actor.warp, lane_bit(lane)))
    judge_.add(race);
}

void BlockLifetimes::note_source(const Actor& issuer, std::uint64_t address) {
  const Race race{.earlier = {nullptr, order_.cluster(), issuer.warp},
                  .later = {&launch_.roles[*issuer.site], order_.cluster(), issuer.warp, first_lane(issuer.lanes)},
                  .address = address,
                  .cause = Cause::source_gone};
  blocks_[order_.block_of(issuer.warp)].uses[order_.agent(AgentKind::bulk_read, issuer.warp)] = {
      race, {order_.cluster(), AgentKind::bulk_read, issuer.warp, issuer.lanes, order_.now()}};
}

// A block lasts as long as its last thread, so it is enough that any of them knows.
void BlockLifetimes::end_block(int block) {
  blocks_[block].ended = true;
  if (blocks_[block].uses.empty()) return;
  Knowledge known;
  for (int warp = 0; warp < launch_.shape.warps_per_block; ++warp)
    order_.collect(block * launch_.shape.warps_per_block + warp, all_lanes, known);
  for (const auto& [agent, use] : blocks_[block].uses)
    if (!known.seen.covers(agent, use.deed.lanes, use.deed.time)) judge_.add(use.race);
}

}  // namespace bankshot::checks
