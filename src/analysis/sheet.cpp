#include "analysis/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <vector>

namespace bankshot::analysis {
namespace {

std::vector<LineRecord> with_places(const std::map<LineKey, LineRecord>& counts) {
  std::vector<LineRecord> lines;
  for (const auto& [place, sum] : counts) lines.emplace_back(std::string(place.first), place.second) += sum;
  return lines;
}

// Where the line table does not say which call an access belongs to, the counts of every line that calls the same code
// are in doubt. This gives those lines.
std::set<LineKey> doubtful_lines(const KernelInfo& kernel) {
  std::map<SourceLocation, std::size_t> certain_frames;  // by the innermost place: how many of the user's are no guess
  const auto own_frames = [](const Site& site) {
    return site.stack | std::views::filter([](const Frame& frame) { return !frame.library; });
  };
  for (const Site& site : kernel.sites) {
    if (site.kind == AccessKind::none || std::ranges::none_of(site.stack, &Frame::guessed)) continue;
    auto frames = own_frames(site);
    const std::size_t certain = std::distance(frames.begin(), std::ranges::find_if(frames, &Frame::guessed));
    std::size_t& fewest = certain_frames.try_emplace(site.stack.front().source, certain).first->second;
    fewest = std::min(fewest, certain);
  }

  std::set<LineKey> lines;
  for (const Site& site : kernel.sites) {
    const auto certain = site.stack.empty() ? certain_frames.end() : certain_frames.find(site.stack.front().source);
    if (certain == certain_frames.end()) continue;
    for (const Frame& frame : own_frames(site) | std::views::drop(certain->second))
      lines.emplace(frame.source.file, frame.source.line);
  }
  return lines;
}

}  // namespace

Sheet::Sheet(const Launch& analysed, LaunchRecord& filled)
    : launch(analysed),
      record(filled),
      occupancy(occupancy_of(launch.device, demand_of(launch.kernel, launch.config))) {
  if (record.completed && record.blocks_run != 0)
    scale_ = static_cast<double>(launch.config.grid.volume()) / static_cast<double>(record.blocks_run);
}

std::uint64_t Sheet::scaled(std::uint64_t count) const {
  return scale_ == 1 ? count : std::llround(static_cast<double>(count) * scale_);
}

std::uint64_t Sheet::warps() const {
  return launch.config.grid.volume() * ((launch.config.block.volume() + warp_size - 1) / warp_size);
}

bool Sheet::may_poll() const {
  return std::ranges::any_of(launch.kernel.sites, [](const Site& site) {
    const bool reads_flags = site.kind == AccessKind::load || site.lowering.atomic == AtomicForm::compare_and_swap;
    return site.strong && reads_flags && site.space != Space::shared;
  });
}

LineRecord& Sheet::line(const Site& site, Accuracy accuracy) {
  LineRecord& line = routes_.try_emplace(site.route, &site, LineRecord{}).first->second.second;
  const bool certain = scale_ == 1 && site.lowering.exact;
  line.accuracy = std::max({line.accuracy, accuracy, certain ? Accuracy::exact : Accuracy::estimate});
  if (scale_ != 1) line.doubts |= LineRecord::sampled;
  if (!site.lowering.exact) line.doubts |= LineRecord::unmapped;
  if (accuracy == Accuracy::estimate) line.doubts |= LineRecord::rough_rule;
  return line;
}

void Sheet::add(FindingKind kind, std::any facts, double cost) {
  add({.kind = kind, .source = launch.kernel.source, .facts = std::move(facts), .cost = cost});
}

void Sheet::close() {
  std::map<LineKey, LineRecord> lines, calls;
  for (const auto& [route, counted] : routes_) {
    const auto& [site, counts] = counted;
    lines[line_of(*site)] += counts;
    std::set<LineKey> seen{line_of(*site)};
    for (const Frame& frame : site->stack) {
      const LineKey caller{frame.source.file, frame.source.line};
      if (!frame.library && seen.insert(caller).second) calls[caller] += counts;
    }
  }
  for (const LineKey& line : doubtful_lines(launch.kernel))
    for (auto* counts : {&lines, &calls})
      if (counts->contains(line))
        (*counts)[line] += {.accuracy = Accuracy::estimate, .doubts = LineRecord::guessed_caller};
  record.lines = with_places(lines);
  record.calls = with_places(calls);
  std::ranges::stable_sort(record.findings, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.kind >= FindingKind::invalid_launch, finding.cost);
  });
}

}  // namespace bankshot::analysis
