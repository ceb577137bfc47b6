#include "machine/cluster.hpp"
#include "machine/follower.hpp"

#include <utility>

namespace bankshot::machine {
namespace {

constexpr SyncObject cluster_barrier{SyncObject::Kind::cluster_barrier};

// Loads may read a whole SIMD window that starts at the last array's last element.
constexpr std::size_t window_slack = 256;

}  // namespace

Cluster::Cluster(const Grid& grid, Worker& worker, std::vector<SyncObserver*> observers)
    : grid_(grid),
      worker_(worker),
      audience_(std::move(observers)),
      shared_memory_(std::size_t{grid.shape.block_bytes} * grid.shape.blocks + window_slack) {
  for (int rank = 0; rank < shape().blocks; ++rank) blocks_.emplace_back(*this, rank);
  if (!grid.add_follower) return;
  Follower* follower = grid.add_follower(*this);
  audience_.add(follower);
  for (Block& block : blocks_)
    for (Warp& warp : block.warps()) warp.follower = follower;
}

void Cluster::start(std::uint64_t position) {
  position_ = position;
  const Dim3 extent = grid_.config.cluster;
  const Dim3 index = grid_.clusters().index_of(position);
  block_positions_.clear();
  for (Block& block : blocks_) {
    const Dim3 within = extent.index_of(block.rank());
    block.start({index.x * extent.x + within.x, index.y * extent.y + within.y, index.z * extent.z + within.z});
    block_positions_.push_back(block.work().block);
  }
  awaited_threads_ = live_threads_ = shape().blocks * static_cast<int>(grid_.config.block.volume());
  audience_.start(shared_memory_.data(), block_positions_);
}

Turn Cluster::run() {
  Turn turn;
  for (Block& block : blocks_)
    for (Warp& warp : block.warps())
      if (warp.live() != 0) turn |= warp.run();
  return turn;
}

bool Cluster::finished() const { return live_threads_ == 0; }

void Cluster::arrive(Warp& warp, const Site& site, LaneMask lanes) {
  const LaneMask fresh = lanes & ~warp.cluster_arrivals;
  warp.cluster_arrivals |= lanes;
  count_arrivals(warp, &site, fresh);
}

void Cluster::wait(Warp& warp, LaneMask lanes) {
  if (const LaneMask early = lanes & warp.cluster_arrivals) warp.wait(early, Path::State::at_cluster_barrier, 0);
}

void Cluster::note_exit(Warp& warp, LaneMask lanes) {
  live_threads_ -= std::popcount(lanes);
  if (live_threads_ > 0) count_arrivals(warp, nullptr, lanes & ~warp.cluster_arrivals);
}

void Cluster::count_arrivals(Warp& warp, const Site* site, LaneMask lanes) {
  if (lanes != 0 && (shape().blocks > 1 || warp.cluster_arrivals != 0))
    audience_.tell_sync<&SyncObserver::on_arrive>(warp.actor(site, lanes), cluster_barrier);
  awaited_threads_ -= std::popcount(lanes);
  if (awaited_threads_ > 0) return;

  awaited_threads_ = live_threads_;
  audience_.tell_sync<&SyncObserver::on_complete>(cluster_barrier);
  for (Block& block : blocks_)
    for (Warp& member : block.warps()) {
      member.cluster_arrivals = 0;
      member.wake(Path::State::at_cluster_barrier, 0);
    }
}

}  // namespace bankshot::machine
