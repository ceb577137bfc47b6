#include "checks/races/flags.hpp"

namespace bankshot::checks {
namespace {

// Calls `visit(address, lanes)` for each run of lanes at one address.
void for_each_address(const MemoryAccess& access, auto visit) {
  LaneMask run = 0;
  for (const int lane : each_lane(access.pattern.lanes)) {
    if (run != 0 && access.address(lane) != access.address(first_lane(run))) {
      visit(access.address(first_lane(run)), run);
      run = 0;
    }
    run |= lane_bit(lane);
  }
  visit(access.address(first_lane(run)), run);
}

}  // namespace

void DeviceFlags::release(std::uint64_t address, const ClusterClocks& earlier, const ClusterClocks& own) {
  may_be_flag_[hint_of(address)] = true;
  const std::scoped_lock lock(mutex_);
  Flag& flag = flags_[address];
  flag.released.join(earlier);
  flag.released.join(own);
  flag.released.label(&flag, ++flag.version);
}

ClusterClocks DeviceFlags::read(std::uint64_t address) const {
  if (!may_be_flag_[hint_of(address)]) return {};
  const std::scoped_lock lock(mutex_);
  const auto found = flags_.find(address);
  return found == flags_.end() ? ClusterClocks{} : found->second.released;
}

void add_released(const Knowledge& known, bool everything, Scope scope, Knowledge& into) {
  if (everything) into.seen.join(known.seen);
  for (int kind = static_cast<int>(scope); kind <= static_cast<int>(Fenced::device); ++kind) {
    into.seen.join(known.fenced[kind]);
    into.fenced[kind].join(known.fenced[kind]);
  }
  into.after(Fenced::proxy).join(known.after(Fenced::proxy));
  into.acquired.join(known.acquired);
  into.glimpsed.join(known.glimpsed);
}

bool Flags::releases_to(const MemoryAccess& write, Scope scope) const {
  const Site& site = write.site();
  return site.scope >= scope &&
         (site.releases || order_.has_fenced(write.warp, write.pattern.lanes, static_cast<Fenced>(scope)));
}

bool Flags::publishes(const MemoryAccess& write) const {
  return write.pattern.space == Space::global && releases_to(write, Scope::device);
}

void Flags::release(const MemoryAccess& write) {
  if (!releases_to(write, Scope::block)) return;
  for_each_address(write, [&](std::uint64_t address, LaneMask lanes) { release(write, address, lanes); });
}

void Flags::release(const MemoryAccess& write, std::uint64_t address, LaneMask lanes) {
  const bool everything = write.site().releases;
  writers_.clear();
  order_.collect(write.warp, lanes, writers_);
  add_released(writers_, everything, Scope::block, local_[key_of(address, order_.block_of(write.warp))]);
  if (has_peers_ && releases_to(write, Scope::cluster))
    add_released(writers_, everything, Scope::cluster, local_[key_of(address, whole_cluster)]);
  if (publishes(write))
    device_.release(address, writers_.glimpsed,
                    {order_.cluster(), clusters_, everything ? writers_.seen : writers_.after(Fenced::device)});
}

void Flags::acquire(const MemoryAccess& read) {
  if (local_.empty() && read.pattern.space != Space::global) return;
  for_each_address(read, [&](std::uint64_t address, LaneMask lanes) { acquire(read, address, lanes); });
}

// The threads of a cluster share their caches, so among them the reader needs no fence of its own.
void Flags::acquire(const MemoryAccess& read, std::uint64_t address, LaneMask lanes) {
  const Site& site = read.site();
  if (shuffles_) lanes = all_lanes;
  for (const int audience : {order_.block_of(read.warp), whole_cluster}) {
    if (local_.empty() || (audience == whole_cluster && (!has_peers_ || site.scope < Scope::cluster))) break;
    if (const auto flag = local_.find(key_of(address, audience)); flag != local_.end())
      order_.learn(read.warp, lanes).join(flag->second);
  }
  if (site.scope < Scope::device || read.pattern.space != Space::global) return;
  const ClusterClocks released = device_.read(address);
  if (released.empty()) return;
  Knowledge& known = order_.learn(read.warp, lanes);
  if (site.acquires) known.acquired.join(released);
  if (!known.glimpsed.join(released)) return;
  if (const Clock* own = released.find(order_.cluster())) known.seen.join(*own);
}

}  // namespace bankshot::checks
