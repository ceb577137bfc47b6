#include "report/summary.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <tuple>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

constexpr std::size_t shapes_per_kernel = 8;

bool was_sampled(const LaunchRecord& launch) {
  return launch.completed && launch.blocks_run != 0 && launch.blocks_run < launch.grid.volume();
}

// The same problem has other figures in another launch, but the same words and the same `names`.
std::string without_figures(std::string_view message) {
  std::string words;
  bool in_name = false;
  for (const char c : message) {
    in_name ^= c == '`';
    if (in_name || std::strchr("0123456789,.", c) == nullptr) words += c;
  }
  return words;
}

class SummaryBuilder {
 public:
  void add_launch(const LaunchRecord& launch) {
    const std::uint64_t index = summary_.launches++;
    summary_.seconds += launch.seconds;
    summary_.sampled += was_sampled(launch) ? 1 : 0;
    for (const Finding& finding : launch.findings) add_finding(finding, launch.kernel, index);
    if (!launch.analysed) {
      ++summary_.passed_over;
      return;
    }
    summary_.lacks_line_information |=
        !launch.lines.empty() && std::ranges::all_of(launch.lines, &std::string::empty, &LineRecord::file);

    const auto [entry, is_new] = kernel_index_.try_emplace(launch.kernel, summary_.kernels.size());
    KernelSummary& kernel = is_new ? summary_.kernels.emplace_back(launch.kernel) : summary_.kernels[entry->second];
    kernel.totals.add(launch);
    group_for(kernel.groups, launch, index).totals.add(launch);
  }

  void add_finding(const Finding& finding, const std::string& kernel, std::optional<std::uint64_t> launch) {
    auto& groups = finding.accepted.empty() ? summary_.findings : summary_.accepted;
    const auto [entry, is_new] = finding_index_.try_emplace(
        {finding.kind, finding.source, user_lines(finding.stack), kernel, without_figures(finding.message)},
        groups.size());
    FindingGroup& group = is_new ? groups.emplace_back(finding, kernel, launch) : groups[entry->second];
    if (finding.cost > group.finding.cost) {
      group.finding = finding;
      group.launch = launch;
    }
    ++group.count;
    group.cost += finding.cost;
  }

  void add_note(const std::string& note) { ++summary_.notes[note]; }

  Summary finish() && {
    std::ranges::stable_sort(summary_.findings, {}, [](const FindingGroup& group) {
      if (group.finding.kind == FindingKind::unsupported) return std::pair(0, 0.0);
      return is_correctness(group.finding.kind) ? std::pair(1, 0.0) : std::pair(2, -group.cost);
    });
    return std::move(summary_);
  }

 private:
  static LaunchGroup& group_for(std::vector<LaunchGroup>& groups, const LaunchRecord& launch, std::uint64_t index) {
    for (LaunchGroup& group : groups)
      if (group.mixed || (group.grid == launch.grid && group.block == launch.block)) return group;
    return groups.emplace_back(index, launch.grid, launch.block, groups.size() == shapes_per_kernel);
  }

  Summary summary_;
  std::map<std::string, std::size_t> kernel_index_;
  std::map<std::tuple<FindingKind, SourceLocation, std::vector<SourceLocation>, std::string, std::string>, std::size_t>
      finding_index_;
};

}  // namespace

void Totals::add(const LaunchRecord& launch) {
  ++launches;
  wavefronts += launch.shared.wavefronts;
  conflicts += launch.shared.conflicts;
  sectors += launch.global.load_sectors + launch.global.store_sectors;
  warp_instructions += launch.warp_instructions;
  lanes_per_instruction += launch.lanes_per_instruction;
  occupancy += launch.occupancy.percent;
  spills |= launch.memory.spills.store_bytes != 0;
  incomplete |= !launch.completed;
  estimated |= was_sampled(launch);
  for (const LineRecord& line : launch.lines) {
    estimated |= line.accuracy == Accuracy::estimate;
    not_counted |= line.accuracy == Accuracy::not_counted;
  }
}

const KernelSummary* Summary::kernel_named(std::string_view name) const {
  const auto found = std::ranges::find(kernels, name, &KernelSummary::name);
  return found == kernels.end() ? nullptr : &*found;
}

Summary summarise(const Report& report) {
  SummaryBuilder builder;
  report.read({.on_launch = [&](const LaunchRecord& launch) { builder.add_launch(launch); },
               .on_finding = [&](const Finding& finding) { builder.add_finding(finding, "", std::nullopt); },
               .on_note = [&](const std::string& note) { builder.add_note(note); }});
  return std::move(builder).finish();
}

Summary summarise_json(const std::string& path) try {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(std::strerror(errno));
  SummaryBuilder builder;
  std::vector<std::string> kernels;
  const auto on_launch = [&](const LaunchRecord& launch) {
    builder.add_launch(launch);
    kernels.push_back(launch.kernel);
  };
  parse_report(file, on_launch, [&](const Finding& finding, std::optional<std::uint64_t> launch) {
    if (launch >= kernels.size()) throw Error(format("a finding names launch {}, which it does not have", *launch));
    builder.add_finding(finding, launch ? kernels[*launch] : "", launch);
  });
  return std::move(builder).finish();
} catch (const std::exception& error) {
  throw Error(format("cannot read {} as a Bankshot report: {}", path, error.what()));
}

}  // namespace bankshot::report
