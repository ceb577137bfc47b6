#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/sync_events.hpp"

namespace bankshot::checks {

// Who touched a byte, where in the code, and when. An agent is a warp, or the copy engine working for one mbarrier.
class Stamp {
 public:
  static constexpr std::uint32_t in_flight = (1 << 28) - 1;  // the time of a cp.async that nobody has waited for
  static constexpr int max_agents = 1 << 11;

  Stamp() = default;
  Stamp(std::uint32_t time, std::uint32_t site, int agent)
      : bits_(std::uint64_t{time} << 36 | std::uint64_t{site & 0xfffff} << 16 | agent << 5) {}

  std::uint32_t time() const { return bits_ >> 36; }
  std::uint32_t site() const { return bits_ >> 16 & 0xfffff; }
  int agent() const { return static_cast<int>(bits_ >> 5 & (max_agents - 1)); }
  int lane() const { return static_cast<int>(bits_ & 31); }

  Stamp by_lane(int lane) const { return Stamp((bits_ & ~std::uint64_t{31}) | lane); }
  Stamp at_time(std::uint32_t time) const { return Stamp(time, site(), agent()).by_lane(lane()); }

  auto operator<=>(const Stamp&) const = default;  // by time first

 private:
  explicit Stamp(std::uint64_t bits) : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

// The happens-before relation of a cluster, as vector clocks over one counter that every synchronisation advances.
// Lanes are told apart within their warp; between warps, what one lane releases or acquires holds for all 32, which may
// hide a race but never invents one.
class RaceClocks {
 public:
  explicit RaceClocks(const ClusterShape& shape);

  std::uint32_t now() const { return now_; }
  std::uint32_t tick() { return now_++; }
  bool is_worn_out() const { return now_ > Stamp::in_flight - (1 << 16); }

  // Everything so far happens before everything to come.
  void settle() { settled_ = tick(); }
  std::uint32_t settled() const { return settled_; }
  // Whether a block's barrier does that: not if other blocks or the copy engine take part.
  bool barrier_settles() const { return shape_.blocks == 1 && copy_agents_.empty(); }

  bool precedes(Stamp earlier, int warp, int lane) const {
    if (earlier.time() <= settled_) return true;
    const Clock& known = warps_[warp].known;
    if (earlier.agent() < std::ssize(known) && earlier.time() <= known[earlier.agent()]) return true;
    if (earlier.agent() != warp || earlier.time() == Stamp::in_flight) return false;
    const auto& lanes = warps_[warp].lanes;
    return earlier.lane() == lane || (!lanes.empty() && earlier.time() <= lanes[lane][earlier.lane()]);
  }

  bool is_warp(int agent) const { return agent < static_cast<int>(warps_.size()); }
  int copy_agent(SyncObject mbarrier);

  void sync_lanes(int warp, LaneMask lanes);
  void sync_block(int block);
  void arrive(int warp, SyncObject object);
  void complete(SyncObject object);
  void pass(int warp, SyncObject object);

 private:
  using Clock = std::vector<std::uint32_t>;  // by agent: up to when its accesses are known to be over

  struct WarpClocks {
    Clock known;
    std::vector<PerLane<std::uint32_t>> lanes;  // what each knows of the others; empty until only some synchronise
  };

  struct ObjectClocks {
    Clock arrived;
    Clock completed;
  };

  static void join(Clock& into, const Clock& other);

  ClusterShape shape_;
  std::uint32_t now_ = 1;
  std::uint32_t settled_ = 0;
  std::vector<WarpClocks> warps_;
  std::map<SyncObject, ObjectClocks> objects_;
  std::map<SyncObject, int> copy_agents_;
};

}  // namespace bankshot::checks
