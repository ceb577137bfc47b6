#include "report/terminal.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "model/facts/costs.hpp"
#include "model/text.hpp"
#include "report/callers.hpp"
#include "report/verdict.hpp"

namespace bankshot::report {
namespace {

using Ink = Terminal::Ink;
using Rows = std::vector<std::vector<std::string>>;

// What fits a screen.
constexpr std::size_t findings_in_full = 4;
constexpr std::size_t findings_in_brief = 4;
constexpr std::size_t table_rows = 8;
constexpr std::size_t gaps_in_last_line = 4;

std::string worth_of(const FindingGroup& group) {
  const std::optional<double> saved = group.finding.saves_microseconds;
  if (!saved) return "";
  const std::string whole = format("of the launch's {:.1f} us", group.launch_microseconds);
  if (group.finding.severity != Severity::note && *saved < facts::least_share_to_matter * group.launch_microseconds)
    return format("; it costs little {}, but would matter if the grid filled the GPU", whole);
  if (*saved < 0.05) return "; at this size it costs next to nothing";
  return format("; mending it would save about {:.1f} {}", *saved, whole);
}

std::string context_of(const Problem& problem) {
  const FindingGroup& group = *problem.group;
  if (!group.launch) return group.count == 1 ? "" : format("{} times", with_commas(group.count));
  return format("in `{}`, launch {}{}{}{}", group.label, *group.launch,
                group.count == 1 ? "" : format(" and {} more", with_commas(group.count - 1)),
                problem.other_kernels == 0 ? "" : format(", and in {}", counted(problem.other_kernels, "other kernel")),
                worth_of(group));
}

bool is_minor(const Problem& problem) {
  const Finding& finding = problem.group->finding;
  return is_performance(finding.kind) && finding.severity == Severity::note;
}

std::string minor_findings_line(std::span<const Problem> problems, const Terminal& terminal) {
  constexpr std::size_t most_named = 3;
  if (problems.empty()) return "";
  std::string places;
  for (const Problem& problem : problems.first(std::min(problems.size(), most_named))) {
    const Finding& finding = problem.group->finding;
    places += format("{}{} at {}", places.empty() ? "" : ", ", title_of(finding.kind), short_place(lead_of(finding)));
  }
  return terminal.paint(
             Ink::faint,
             format("{} would save under 3% of a launch: {}{}; --all shows {}", counted(problems.size(), "finding"),
                    places, problems.size() > most_named ? ", ..." : "", problems.size() == 1 ? "it" : "them")) +
         "\n\n";
}

std::string findings_section(const Summary& summary, const Terminal& terminal, bool everything) {
  Sources sources;
  std::string text;
  std::vector<Problem> problems, minor;
  for (const Problem& problem : problems_of(summary))
    (!everything && is_minor(problem) ? minor : problems).push_back(problem);
  const std::size_t full = everything ? problems.size() : std::min(problems.size(), findings_in_full);
  const std::size_t listed = std::min(problems.size(), full + findings_in_brief);
  for (const Problem& problem : std::span(problems).first(full))
    text += diagnostic(problem.group->finding, sources, terminal, context_of(problem)) + '\n';
  for (std::size_t i = full; i < listed; ++i) text += headline(problems[i].group->finding, terminal);
  if (full < problems.size()) {
    const std::string more = listed < problems.size() ? format("and {} more; ", problems.size() - listed) : "";
    text += terminal.paint(Ink::faint, more + "--all shows every finding in full") + "\n\n";
  }
  if (!everything) return text + minor_findings_line(minor, terminal);
  for (const FindingGroup& group : summary.accepted)
    text += headline(group.finding, terminal) + terminal.paragraph(" accepted: ", group.finding.accepted) + '\n';
  return text;
}

std::string launch_table(const Summary& summary, const Terminal& terminal, bool everything) {
  std::vector<std::pair<const KernelSummary*, const LaunchGroup*>> groups;
  std::uint64_t frameworks_launches = 0;
  for (const KernelSummary& kernel : summary.kernels) {
    if (!everything && is_frameworks_own(kernel.identity.name))
      frameworks_launches += kernel.totals.launches;
    else
      for (const LaunchGroup& group : kernel.groups) groups.emplace_back(&kernel, &group);
  }
  if (groups.empty() && frameworks_launches == 0) return "";
  const std::string folded = launch_count(frameworks_launches) + " of the framework's own kernels; --all shows them";
  if (groups.empty()) return terminal.paint(Ink::faint, folded) + "\n\n";

  const std::size_t hidden = everything || groups.size() <= table_rows + 1 ? 0 : groups.size() - table_rows;
  std::ranges::stable_sort(groups, std::greater(), [](const auto& row) {
    const Totals& totals = row.second->totals;
    return std::pair(totals.microseconds, totals.warp_instructions + totals.wavefronts + totals.sectors);
  });
  groups.resize(groups.size() - hidden);
  std::ranges::sort(groups, {}, [](const auto& row) { return row.second->first_launch; });

  Rows rows{{"launch", "kernel", "grid", "block", "wavefronts", "conflicts", "sectors", "occupancy"}};
  const bool has_times =
      std::ranges::any_of(groups, [](const auto& row) { return row.second->totals.timed_launches != 0; });
  if (has_times) rows.front().insert(rows.front().end(), {"time (us)", "bound by"});
  bool repeats = false;
  for (const auto& [kernel, group] : groups) {
    const Totals& totals = group->totals;
    const auto mean = [&](std::uint64_t sum) {
      return (totals.estimated ? "~" : "") + with_commas(std::llround(totals.per_launch(sum)));
    };
    repeats |= totals.launches > 1;
    rows.push_back(
        {format("{}{}", group->first_launch, totals.launches == 1 ? "" : " +" + with_commas(totals.launches - 1)),
         kernel->label, group->mixed ? "various" : short_extent(group->grid),
         group->mixed ? "" : short_extent(group->block), mean(totals.wavefronts), mean(totals.conflicts),
         mean(totals.all_sectors),
         totals.occupancy == 0 ? "-" : format("{:.0f}%", totals.per_launch(totals.occupancy))});
    if (!has_times) continue;
    const bool is_timed = totals.timed_launches != 0;
    rows.back().push_back(is_timed ? format("~{:.1f}", totals.microseconds_per_launch()) : "-");
    rows.back().push_back(totals.bound());
  }
  std::string text = terminal.table(rows, 2);
  if (repeats) text += terminal.paint(Ink::faint, "counts are per launch; +N is how often it was repeated") + '\n';
  if (hidden != 0)
    text += terminal.paint(Ink::faint, format("and {}; --all shows them", counted(hidden, "lighter row"))) + '\n';
  if (frameworks_launches != 0) text += terminal.paint(Ink::faint, "and " + folded) + '\n';
  return text + '\n';
}

// It is one line however long, so that `tail -1` has all of it.
std::string last_line(const Report& report, const Summary& summary, const Terminal& terminal, bool everything) {
  std::string found;
  for (const auto& [ink, text] : tallies_of(summary)) found += (found.empty() ? "" : ", ") + terminal.paint(ink, text);

  // How the program ended comes last, and is never left out.
  std::string gaps;
  const std::size_t count = summary.gaps.size();
  const std::size_t hidden = everything || count <= gaps_in_last_line ? 0 : count - gaps_in_last_line;
  for (std::size_t i = 0; i < count; ++i) {
    if (i + 1 < gaps_in_last_line || i + 1 >= gaps_in_last_line + hidden)
      gaps += (i == 0 ? "" : "; ") + printable(clause_for(summary.gaps[i]));
  }
  if (hidden != 0) gaps += format("; --all shows {} more", hidden);
  return format("{} {} ({} as {}, {:.2f} s){}\n", terminal.paint(Ink::bold, "bankshot:"), found,
                launch_count(summary.launches), printable(report.device), summary.seconds,
                gaps.empty() ? "" : format("; {} {}", terminal.paint(Ink::yellow, "incomplete:"), gaps));
}

}  // namespace

std::string terminal_report(const Report& report, const Summary& summary, const Terminal& terminal, bool everything) {
  std::string text = findings_section(summary, terminal, everything) + launch_table(summary, terminal, everything);
  for (const std::string& remark : remarks(report, summary)) text += terminal.paragraph("note: ", printable(remark));
  return text + last_line(report, summary, terminal, everything);
}

}  // namespace bankshot::report
