#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/lanes.hpp"

namespace bankshot::checks {

// Each cluster counts its own time, which every synchronisation advances. 0 is before anything.
using Time = std::uint32_t;

// A vector clock: for each lane of each agent of one cluster, the time up to which its accesses are over. The lanes of
// an agent nearly always agree, and then take one number.
class Clock {
 public:
  bool empty() const { return whole_.empty(); }
  void clear() {
    whole_.clear();
    uneven_.clear();
  }

  bool covers(int agent, LaneMask lanes, Time time) const {
    if (static_cast<std::size_t>(agent) >= whole_.size()) return false;
    return time <= whole_[agent] || (!uneven_.empty() && covers_unevenly(agent, lanes, time));
  }
  bool covers(const Clock& other) const;

  void add(int agent, LaneMask lanes, Time time);
  void add(int agent, LaneMask lanes, const PerLane<Time>& times);
  void add_whole(int first_agent, int agents, Time time);
  void join(const Clock& other);
  void forget(int first_agent, int agents);

 private:
  struct Uneven {
    int agent = 0;
    PerLane<Time> times{};
  };

  bool covers_unevenly(int agent, LaneMask lanes, Time time) const;
  void make_room(std::size_t agents);
  void drop_even();

  std::vector<Time> whole_;
  std::vector<Uneven> uneven_;
};

// The clocks of any number of clusters. It is an immutable tree, so a copy costs nothing and a join costs only where
// the two differ: in a chained scan each block knows of all before it.
class ClusterClocks {
 public:
  ClusterClocks() = default;
  ClusterClocks(std::uint64_t cluster, std::uint64_t clusters, Clock clock);

  bool empty() const { return root_ == nullptr; }
  const Clock* find(std::uint64_t cluster) const;
  // True if that added something.
  bool join(const ClusterClocks& other);

  // Promises that this covers every earlier version of `lineage`, so that joining those takes no time.
  void label(const void* lineage, std::uint64_t version) {
    lineage_ = lineage;
    version_ = version;
  }

 private:
  struct Node;
  using Link = std::shared_ptr<const Node>;

  static Link joined(const Link& one, const Link& other, int levels);

  Link root_;
  int levels_ = 0;
  const void* lineage_ = nullptr;
  std::uint64_t version_ = 0;
};

}  // namespace bankshot::checks
