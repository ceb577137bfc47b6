#include "analysis/sheet.hpp"

#include <algorithm>
#include <cmath>

namespace bankshot::analysis {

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
  LineRecord& line = lines_[line_of(site)];
  const bool certain = scale_ == 1 && site.lowering.exact;
  line.accuracy = std::max({line.accuracy, accuracy, certain ? Accuracy::exact : Accuracy::estimate});
  return line;
}

void Sheet::close() {
  for (auto& [place, line] : lines_) {
    line.file = place.first;
    line.line = place.second;
    record.lines.push_back(std::move(line));
  }
  std::ranges::stable_sort(record.findings, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.kind >= FindingKind::invalid_launch, finding.cost);
  });
}

}  // namespace bankshot::analysis
