#include "machine/block.hpp"

#include <utility>

#include "machine/cluster.hpp"

namespace bankshot::machine {

Block::Block(Cluster& cluster, int rank) : cluster_(cluster), rank_(rank) {
  const int count = cluster.shape().warps_per_block;
  warps_.reserve(count);
  for (int warp = 0; warp < count; ++warp) warps_.emplace_back(*this, warp);
}

void Block::start(Dim3 index) {
  index_ = index;
  work_ = {.block = cluster_.grid().config.grid.position_of(index)};
  traced_ = cluster_.worker().observer().traces(work_.block);
  live_warps_ = lanes_below(static_cast<int>(warps_.size()));
  for (const int number : each_lane(std::exchange(busy_barriers_, 0))) barriers_[number] = {};
  for (Warp& warp : warps_) warp.start();
}

void Block::arrive(Warp& warp, LaneMask lanes, const BarrierArrival& arrival) {
  Barrier& barrier = barriers_[arrival.barrier];
  busy_barriers_ |= lane_bit(static_cast<int>(arrival.barrier));
  barrier.threads = arrival.threads;
  if (arrival.votes != 0) barrier.votes += std::popcount(arrival.votes);
  barrier.voters += lanes == all_lanes ? warp_size : std::popcount(lanes);
  if (!arrival.waits) barrier.passing |= lane_bit(warp.index());
  warp.wait(lanes, Path::State::at_barrier, arrival.barrier);
  arrive_if_gathered(warp, arrival.barrier);
}

void Block::arrive_if_gathered(Warp& warp, std::uint32_t number) {
  Barrier& barrier = barriers_[number];
  const std::uint32_t own = lane_bit(warp.index());
  if ((barrier.waiting & own) != 0 || warp.waiting(Path::State::at_barrier, number) != warp.live()) return;
  ++barrier.arrived;
  if ((barrier.passing & own) != 0) {
    barrier.passing &= ~own;
    warp.audience().tell_sync<&SyncObserver::on_arrive>(warp.actor(nullptr, all_lanes), sync_object(number));
    warp.wake(Path::State::at_barrier, number);
  } else {
    barrier.waiting |= own;
  }
  release_if_complete(number);
}

void Block::release_if_complete(std::uint32_t number) {
  Barrier& barrier = barriers_[number];
  const bool everyone = barrier.waiting == live_warps_;
  const bool complete =
      barrier.threads == BarrierArrival::whole_block ? everyone : barrier.arrived * warp_size >= barrier.threads;
  if (!complete) return;

  announce_release(number);
  for (const int index : each_lane(barrier.waiting)) {
    Warp& warp = warps_[index];
    warp.barrier_votes = barrier.votes;
    warp.barrier_voters = barrier.voters;
    warp.wake(Path::State::at_barrier, number);
  }
  barrier = {.threads = barrier.threads, .passing = barrier.passing};
}

void Block::announce_release(std::uint32_t number) const {
  const Audience& audience = cluster_.audience();
  const std::uint32_t waiting = barriers_[number].waiting;
  if (number >= barrier_count)
    return audience.tell_sync<&SyncObserver::on_warpgroup>(warps_[first_lane(waiting)].index_in_cluster());
  if (waiting == live_warps_) return audience.tell_sync<&SyncObserver::on_block_sync>(rank_);
  for (const int warp : each_lane(waiting))
    audience.tell_sync<&SyncObserver::on_arrive>(warps_[warp].actor(nullptr, all_lanes), sync_object(number));
  audience.tell_sync<&SyncObserver::on_complete>(sync_object(number));
  for (const int warp : each_lane(waiting))
    audience.tell_sync<&SyncObserver::on_pass>(warps_[warp].actor(nullptr, all_lanes), sync_object(number));
}

// Barriers do not wait for threads that have exited.
void Block::note_exit(Warp& warp, LaneMask lanes) {
  if (warp.live() == 0) live_warps_ &= ~lane_bit(warp.index());
  for (const int number : each_lane(busy_barriers_)) {
    if (warp.live() != 0)
      arrive_if_gathered(warp, number);
    else if (barriers_[number].waiting != 0)
      release_if_complete(number);
  }
  if (finished()) cluster_.audience().tell_sync<&SyncObserver::on_block_end>(rank_);
  cluster_.note_exit(warp, lanes);
}

}  // namespace bankshot::machine
