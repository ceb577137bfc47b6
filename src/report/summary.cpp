#include "report/summary.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <tuple>

#include "model/error.hpp"
#include "model/sector_rule.hpp"
#include "model/text.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"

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
  // Returns its kernel, which lasts as long as this object.
  const KernelIdentity& add_launch(const LaunchRecord& launch) {
    const KernelIdentity& identity = identity_of(launch);
    const std::uint64_t index = summary_.launches++;
    summary_.seconds += launch.seconds;
    summary_.sampled += was_sampled(launch) ? 1 : 0;
    for (const Finding& finding : launch.findings) add_finding(finding, identity, index, launch.time.microseconds);
    for (const Gap& gap : launch.gaps) add_gap(gap, index);
    if (was_sampled(launch)) add_gap({GapKind::sampled}, index);
    if (!launch.completed && !says_why_it_ended(launch)) add_gap({GapKind::cut_short, launch.kernel}, index);
    if (!launch.analysed) {
      ++summary_.passed_over;
      return identity;
    }
    summary_.lacks_line_information |=
        !launch.lines.empty() && std::ranges::all_of(launch.lines, &std::string::empty, &LineRecord::file);

    const auto [entry, is_new] = kernel_index_.try_emplace(&identity, summary_.kernels.size());
    KernelSummary& kernel = is_new ? summary_.kernels.emplace_back(identity) : summary_.kernels[entry->second];
    kernel.totals.add(launch);
    group_for(kernel.groups, launch, index).totals.add(launch);
    return identity;
  }

  void add_finding(const Finding& finding) { add_finding(finding, no_kernel_, std::nullopt); }

  void add_finding(const Finding& finding, const KernelIdentity& kernel, std::optional<std::uint64_t> launch,
                   double microseconds = 0) {
    auto& groups = finding.accepted.empty() ? summary_.findings : summary_.accepted;
    const auto [entry, is_new] =
        finding_index_.try_emplace({finding.kind, finding.severity, finding.accepted.empty(), &kernel, finding.source,
                                    user_lines(finding.stack), without_figures(finding.message)},
                                   groups.size());
    FindingGroup& group = is_new ? groups.emplace_back(finding, kernel, launch) : groups[entry->second];
    if (is_new || finding.cost > group.finding.cost) {
      group.finding = finding;
      group.launch_microseconds = microseconds;
      group.launch = launch;
    }
    ++group.count;
    group.cost += finding.cost;
  }

  void add_gap(const Gap& gap, std::optional<std::uint64_t> launch = {}) {
    const auto [entry, is_new] =
        gap_index_.try_emplace({gap.kind, gap.subject, gap.amount, gap.source}, summary_.gaps.size());
    if (is_new) summary_.gaps.emplace_back(gap, launch);
    ++summary_.gaps[entry->second].count;
  }

  void add_note(const std::string& note) { ++summary_.notes[note]; }

  Summary finish(Origin origin) && {
    if (summary_.passed_over != 0) {
      const std::string subject =
          format("the performance of {}, because of --kernel or --launches", launch_count(summary_.passed_over));
      summary_.gaps.insert(summary_.gaps.begin(), {.gap = {GapKind::not_checked, subject}, .count = 1});
    }
    summary_.origin = std::move(origin);
    std::ranges::stable_sort(summary_.findings, {}, [](const FindingGroup& group) {
      const Weight weight = weight_of(group.finding);
      return std::pair(weight, weight >= Weight::performance ? -group.cost : 0);
    });
    std::map<KernelIdentity, std::string> labels = labels_for(identities_);
    for (KernelSummary& kernel : summary_.kernels) kernel.label = labels[kernel.identity];
    for (auto* groups : {&summary_.findings, &summary_.accepted})
      for (FindingGroup& group : *groups) group.label = labels[group.kernel];
    return std::move(summary_);
  }

 private:
  const KernelIdentity& identity_of(const LaunchRecord& launch) {
    const KernelIdentity*& known = identity_by_symbol_[{launch.kernel, launch.symbol, launch.source.file}];
    if (known == nullptr) known = &*identities_.insert(KernelIdentity::of(launch)).first;
    return *known;
  }

  static bool says_why_it_ended(const LaunchRecord& launch) {
    return std::ranges::count(launch.gaps, GapKind::device_assert, &Gap::kind) != 0;
  }

  static LaunchGroup& group_for(std::vector<LaunchGroup>& groups, const LaunchRecord& launch, std::uint64_t index) {
    for (LaunchGroup& group : groups)
      if (group.mixed || (group.grid == launch.grid && group.block == launch.block)) return group;
    return groups.emplace_back(index, launch.grid, launch.block, groups.size() == shapes_per_kernel);
  }

  Summary summary_;
  KernelIdentity no_kernel_;
  std::set<KernelIdentity> identities_;
  std::map<std::array<std::string, 3>, const KernelIdentity*> identity_by_symbol_;
  std::map<const KernelIdentity*, std::size_t> kernel_index_;
  std::map<std::tuple<FindingKind, Severity, bool, const KernelIdentity*, SourceLocation, std::vector<SourceLocation>,
                      std::string>,
           std::size_t>
      finding_index_;
  std::map<std::tuple<GapKind, std::string, std::uint64_t, SourceLocation>, std::size_t> gap_index_;
};

}  // namespace

void Totals::add(const LaunchRecord& launch) {
  ++launches;
  wavefronts += launch.shared.wavefronts;
  conflicts += launch.shared.conflicts;
  sectors += launch.global.load_sectors + launch.global.store_sectors;
  all_sectors += (launch.memory.l1_bytes + launch.memory.bulk_bytes) / sector_bytes;
  warp_instructions += launch.warp_instructions;
  lanes_per_instruction += launch.lanes_per_instruction;
  occupancy += launch.occupancy.percent;
  if (launch.time.known()) {
    ++timed_launches;
    microseconds += launch.time.microseconds;
    microseconds_by_bound[launch.time.bound] += launch.time.microseconds;
  }
  spills |= launch.memory.spills.store_bytes != 0;
  incomplete |= !launch.completed;
  estimated |= was_sampled(launch);
  for (const LineRecord& line : launch.lines) {
    estimated |= line.accuracy == Accuracy::estimate;
    not_counted |= line.accuracy == Accuracy::not_counted;
  }
}

double Totals::microseconds_per_launch() const {
  return timed_launches == 0 ? 0 : microseconds / static_cast<double>(timed_launches);
}

std::string Totals::bound() const {
  const auto longest =
      std::ranges::max_element(microseconds_by_bound, {}, [](const auto& entry) { return entry.second; });
  return longest == microseconds_by_bound.end() ? "" : longest->first;
}

Weight weight_of(const Finding& finding) {
  if (finding.severity == Severity::note) return Weight::note;
  if (is_performance(finding.kind)) return Weight::performance;
  if (finding.severity == Severity::warning) return Weight::warning;
  return finding.kind == FindingKind::unsupported ? Weight::refusal : Weight::bug;
}

bool Summary::has(Weight weight) const {
  return std::ranges::any_of(findings, [&](const FindingGroup& group) { return weight_of(group.finding) == weight; });
}

bool Summary::has(GapKind kind) const {
  return std::ranges::any_of(gaps, [&](const GapGroup& group) { return group.gap.kind == kind; });
}

const KernelSummary* Summary::kernel_named(std::string_view name) const {
  const auto found =
      std::ranges::find_if(kernels, [&](const KernelSummary& kernel) { return kernel.identity.name == name; });
  return found == kernels.end() ? nullptr : &*found;
}

Summary summarise(const Report& report) {
  SummaryBuilder builder;
  bool refused = false;
  const auto on_finding = [&](const Finding& finding) {
    refused |= weight_of(finding) == Weight::refusal;
    builder.add_finding(finding);
  };
  // A process that crashes does not know whether it is the program itself.
  const auto on_gap = [&](const Gap& gap) {
    if (gap.kind != GapKind::program_killed || std::cmp_not_equal(gap.amount, report.ending.signal))
      builder.add_gap(gap);
  };
  report.read({.on_launch = [&](const LaunchRecord& launch) { builder.add_launch(launch); },
               .on_finding = on_finding,
               .on_note = [&](const std::string& note) { builder.add_note(note); },
               .on_gap = on_gap});

  Origin origin{BANKSHOT_VERSION, report.device};
  std::string unsought;
  for (int index = 0; index <= static_cast<int>(FindingKind::unsupported); ++index) {
    const auto kind = static_cast<FindingKind>(index);
    if (std::ranges::count(report.unsought, kind) == 0) {
      origin.kinds.insert(kind);
    } else {
      unsought += format("{}{}", unsought.empty() ? "" : ", ", name_of(kind));
    }
  }
  if (!unsought.empty()) builder.add_gap({GapKind::checks_off, unsought});

  const auto [exit_code, signal] = report.ending;
  if (signal != 0) {
    builder.add_gap({.kind = GapKind::program_killed, .amount = static_cast<std::uint64_t>(signal)});
  } else if (exit_code != 0 && !(refused && exit_code == status_failure)) {
    builder.add_gap({.kind = GapKind::program_failed, .amount = static_cast<std::uint64_t>(exit_code)});
  }
  return std::move(builder).finish(std::move(origin));
}

Summary summarise_json(const std::string& path) try {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(std::strerror(errno));
  SummaryBuilder builder;
  std::vector<const KernelIdentity*> kernels;
  const auto on_launch = [&](const LaunchRecord& launch) { kernels.push_back(&builder.add_launch(launch)); };
  Origin origin = parse_report(file, on_launch, [&](const Finding& finding, std::optional<std::uint64_t> launch) {
    if (launch >= kernels.size()) throw Error(format("a finding names launch {}, which it does not have", *launch));
    launch ? builder.add_finding(finding, *kernels[*launch], launch) : builder.add_finding(finding);
  });
  return std::move(builder).finish(std::move(origin));
} catch (const std::exception& error) {
  throw Error(format("cannot read {} as a Bankshot report: {}", path, error.what()));
}

}  // namespace bankshot::report
