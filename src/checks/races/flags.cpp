#include "checks/races/flags.hpp"

#include <utility>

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

std::uint64_t bit_for(std::uint64_t address) { return std::uint64_t{1} << (address * 0x9e3779b97f4a7c15 >> 58); }

}  // namespace

void DeviceFlags::Flag::count(const Turn& turn) {
  is_barrier &= !turn.is_out_of_step;
  if (!is_barrier || !turn.arrives) return;
  if (turn.arrivals == round + 1 && (round == 1 || arrived == members)) {
    members = std::exchange(arrived, 0);
    last_round = released;
    ++round;
  }
  is_barrier = turn.arrivals == round;
  ++arrived;
}

void DeviceFlags::release(std::uint64_t address, const ClusterClocks& earlier, const ClusterClocks& own,
                          const Turn& turn) {
  may_be_flag_[hint_of(address)] = true;
  const std::scoped_lock lock(mutex_);
  Flag& flag = flags_[address];
  flag.count(turn);
  flag.released.join(earlier);
  flag.released.join(own);
  flag.released.label(&flag, ++flag.version);
}

ClusterClocks DeviceFlags::read(std::uint64_t address, const Turn& turn) {
  if (!may_be_flag_[hint_of(address)]) return {};
  const std::scoped_lock lock(mutex_);
  const auto found = flags_.find(address);
  if (found == flags_.end()) return {};
  Flag& flag = found->second;
  flag.is_waited_at |= turn.polls > 1;
  const bool is_behind = turn.arrivals != 0 && turn.arrivals + 1 == flag.round;
  return flag.is_barrier && flag.is_waited_at && is_behind ? flag.last_round : flag.released;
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
                    {order_.cluster(), clusters_, everything ? writers_.seen : writers_.after(Fenced::device)},
                    take_turn(write, address));
}

// A lock or a semaphore is polled before it is released, and a count of tiles is added to without a wait.
const DeviceFlags::Turn& Flags::take_turn(const MemoryAccess& write, std::uint64_t address) {
  const int block = order_.block_of(write.warp);
  OwnTurn& turn = turns_[key_of(address, block)];
  const bool is_first = turn.arrivals == 0;
  turn.arrives = std::exchange(turn.fences, fences_[block]) != fences_[block] || is_first || write.site().releases;
  turn.is_out_of_step = write.site().kind != AccessKind::atomic ||
                        (turn.arrives && (is_first ? (polled_ & bit_for(address)) != 0 : turn.polls == 0));
  if (turn.arrives) {
    ++turn.arrivals;
    turn.polls = 0;
  }
  return turn;
}

void Flags::acquire(const MemoryAccess& read, bool for_warp) {
  if (local_.empty() && read.pattern.space != Space::global) return;
  for_each_address(
      read, [&](std::uint64_t address, LaneMask lanes) { acquire(read, address, for_warp ? all_lanes : lanes); });
}

// The threads of a cluster share their caches, so among them the reader needs no fence of its own.
void Flags::acquire(const MemoryAccess& read, std::uint64_t address, LaneMask lanes) {
  const Site& site = read.site();
  for (const int audience : {order_.block_of(read.warp), whole_cluster}) {
    if (local_.empty() || (audience == whole_cluster && (!has_peers_ || site.scope < Scope::cluster))) break;
    if (const auto flag = local_.find(key_of(address, audience)); flag != local_.end())
      order_.learn(read.warp, lanes).join(flag->second);
  }
  if (site.scope < Scope::device || read.pattern.space != Space::global) return;
  const auto own_turn = turns_.find(key_of(address, order_.block_of(read.warp)));
  const bool has_arrived = own_turn != turns_.end();
  if (!has_arrived)
    polled_ |= bit_for(address);
  else if (!std::exchange(own_turn->second.arrives, false) || site.kind != AccessKind::atomic)
    ++own_turn->second.polls;
  const ClusterClocks released = device_.read(address, has_arrived ? own_turn->second : OwnTurn{});
  if (released.empty()) return;
  Knowledge& known = order_.learn(read.warp, lanes);
  if (site.acquires) known.acquired.join(released);
  if (!known.glimpsed.join(released)) return;
  if (const Clock* own = released.find(order_.cluster())) known.seen.join(*own);
}

}  // namespace bankshot::checks
