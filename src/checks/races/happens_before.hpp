#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "checks/races/knowledge.hpp"
#include "checks/races/roles.hpp"
#include "model/sync_events.hpp"

namespace bankshot::checks {

// An earlier access, by some lanes of one warp.
struct Deed {
  std::uint64_t cluster = 0;
  AgentKind kind = AgentKind::read;
  int doer = 0;  // the warp, or the number of the mbarrier
  LaneMask lanes = all_lanes;
  Time time = 0;
};

// What each thread of one cluster knows to be over. A thread knows what its block does, what the groups of lanes that
// it is in do, and its own past, so that a barrier or a __syncwarp() costs no more than a few stores.
class HappensBefore {
 public:
  explicit HappensBefore(const ClusterShape& shape);

  void start(std::uint64_t cluster);
  std::uint64_t cluster() const { return cluster_; }
  Time now() const { return now_; }
  Time tick() { return now_++; }
  int block_of(int warp) const { return warps_[warp].block; }
  int agent(AgentKind kind, int doer) const { return static_cast<int>(kind) * static_cast<int>(warps_.size()) + doer; }
  // Differs after anyone has learnt anything.
  std::uint64_t version() const { return version_; }

  // Whether all of a deed happens before what each of `lanes` does next. Exact for one lane on each side; for more it
  // may deny what holds for every pair.
  bool precedes(const Deed& deed, int warp, LaneMask lanes) const;
  // And a fence of this kind lies between.
  bool precedes_fenced(const Deed& deed, Fenced kind, int warp, LaneMask lanes) const;
  // It would, had there been a fence after the flag that these lanes read.
  bool is_glimpsed(const Deed& deed, int warp, LaneMask lanes) const;
  bool is_known_to_block(const Deed& deed, int block) const;
  // Whether the lanes that started an asynchronous deed have waited for it.
  bool was_waited_for(const Deed& deed) const;

  // Adds what any of `lanes` knows or did. What they do after the next tick() is not among it.
  void collect(int warp, LaneMask lanes, Knowledge& into) const;
  // The part of that which not the whole warp knows.
  void collect_own(int warp, LaneMask lanes, Knowledge& into) const;
  // Whether any of them knows of accesses that a fence for this scope, or a wider one, has followed.
  bool has_fenced(int warp, LaneMask lanes, Fenced scope) const;
  // For adding to what all of `lanes` know.
  Knowledge& learn(int warp, LaneMask lanes);

  void sync_lanes(int warp, LaneMask lanes);
  void sync_block(int block);
  void fence(int warp, LaneMask lanes, Fenced kind);
  void acquire_glimpsed(int warp, LaneMask lanes);
  // Each of `lanes` has waited for what it started up to `time`.
  void finish(int warp, LaneMask lanes, AgentKind kind, Time time);

 private:
  struct Group {
    LaneMask lanes = 0;  // none in a spare one
    Knowledge known{};
  };

  // What lanes know only of themselves: when each last fenced, or up to when it has waited.
  struct OwnTimes {
    LaneMask lanes = 0;  // whose time the rest of the warp may not know
    PerLane<Time> times{};

    void set(LaneMask changed, Time time);
    bool covers(const Deed& deed, LaneMask asking) const;
  };
  static constexpr int waiting_kinds = 3;  // AgentKind::copy and the two after it

  struct WarpState {
    int block = 0;
    Time together = 0;    // when its lanes last all synchronised
    bool learnt = false;  // something since its block did, so that the rest is in use
    std::vector<Group> groups{};
    std::array<OwnTimes, fence_kinds> fenced{};
    std::array<OwnTimes, waiting_kinds> waited{};
  };

  static int waiting_index(AgentKind kind) { return static_cast<int>(kind) - static_cast<int>(AgentKind::copy); }
  bool any_source(int warp, LaneMask lanes, auto knows) const;
  void add_accesses(Clock& clock, int warp, LaneMask lanes, const auto& time) const;
  void collect_groups(int warp, LaneMask lanes, Knowledge& into) const;
  static void forget(WarpState& state);
  static void split_groups(WarpState& state);

  int warps_per_block_;
  std::uint64_t cluster_ = 0;
  Time now_ = 1;
  std::uint64_t version_ = 0;
  std::vector<Knowledge> blocks_;
  std::vector<WarpState> warps_;
};

}  // namespace bankshot::checks
