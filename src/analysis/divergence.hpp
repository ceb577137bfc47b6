#pragma once

#include "analysis/sheet.hpp"
#include "analysis/site_map.hpp"

namespace bankshot::analysis {

// Finds the branches that cost a launch a good share of its lanes.
class Divergence final : public Observer {
 public:
  Events needs() const override { return {Event::branch}; }
  void on_branch(const BranchCounts& totals) override;
  void merge(const Divergence& other) { branches_.merge(other.branches_); }
  // Needs the record's count of instructions.
  void report(Sheet& sheet) const;

  struct Tally : BranchCounts {
    void merge(const BranchCounts& other);
  };

 private:
  SiteMap<Tally> branches_;
};

}  // namespace bankshot::analysis
