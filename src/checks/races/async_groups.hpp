#pragma once

#include <array>
#include <deque>
#include <map>
#include <utility>

#include "checks/races/happens_before.hpp"

namespace bankshot::checks {

// Turns the commits and waits of cp.async, bulk copies and wgmma into what threads know.
class AsyncGroups {
 public:
  explicit AsyncGroups(HappensBefore& order) : order_(order) {}

  void start() { queues_.clear(); }
  void commit(const Actor& actor, AsyncQueue queue);
  void wait(const Actor& actor, AsyncQueue queue, int pending_groups, bool only_read);
  void meet_warpgroup(int first_warp);

 private:
  struct Commit {
    LaneMask lanes;
    Time time;
  };

  struct Queue {
    std::deque<Commit> commits{};  // the latest
    LaneMask lanes = 0;            // that ever committed
    Time done = 0;                 // of wgmma
  };

  void finish(int warp, LaneMask lanes, AsyncQueue queue, Time time, bool only_read);

  HappensBefore& order_;
  std::map<std::pair<int, AsyncQueue>, Queue> queues_;
};

}  // namespace bankshot::checks
