#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/analysis.hpp"
#include "model/launch_record.hpp"
#include "model/occupancy.hpp"

namespace bankshot::analysis {

// A line of the user's source, for as long as its site lives.
using LineKey = std::pair<std::string_view, int>;
inline LineKey line_of(const Site& site) { return {site.source.file, site.source.line}; }

// The record of a launch while the analyses fill it in.
class Sheet {
 public:
  Sheet(const Launch& analysed, LaunchRecord& filled);

  const Launch& launch;
  LaunchRecord& record;
  const Occupancy occupancy;

  // A count over the blocks that ran, as one over the whole grid.
  std::uint64_t scaled(std::uint64_t count) const;
  std::uint64_t warps() const;  // in the whole grid
  // It reads flags in global memory, so how much work a block or a lane does may be only how long it waited.
  bool may_poll() const;

  // The counts of the line that `site` is on, as its callers reach it. They are no more accurate than `accuracy`,
  // or than the site's lowering.
  LineRecord& line(const Site& site, Accuracy accuracy = Accuracy::exact);
  void add(Finding finding) { record.findings.push_back(std::move(finding)); }
  // A finding on the kernel as a whole.
  void add(FindingKind kind, std::any facts, double cost);

  // Puts the lines into the record, and its findings in the order of their cost.
  void close();

 private:
  double scale_ = 1;
  std::map<std::uint32_t, std::pair<const Site*, LineRecord>> routes_;
};

// A multiprocessor issues this many warp instructions in a cycle; costs are in its cycles.
inline constexpr double issues_per_cycle = 4;

}  // namespace bankshot::analysis
