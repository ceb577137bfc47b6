#pragma once

#include <vector>

#include "machine/patterns.hpp"
#include "machine/program.hpp"
#include "model/events.hpp"

namespace bankshot::machine {

// What one CPU thread counts during a launch.
class Worker {
 public:
  Worker(const Program& program, Observer& observer)
      : patterns_(program.info.sites.size(), observer), observer_(observer), branches_(program.info.sites.size()) {
    for (const auto& [site, closes_loop] : program.branches)
      branches_[site->id] = {.site = site, .closes_loop = closes_loop};
  }

  Observer& observer() const { return observer_; }
  PatternCache& patterns() { return patterns_; }
  BranchCounts& branch(const Site& site) { return branches_[site.id]; }

  void flush() {
    patterns_.flush();
    for (const BranchCounts& counts : branches_)
      if (counts.executions > 0) observer_.on_branch(counts);
  }

 private:
  PatternCache patterns_;
  Observer& observer_;
  std::vector<BranchCounts> branches_;  // by site
};

}  // namespace bankshot::machine
