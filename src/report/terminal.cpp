#include "report/terminal.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/text.hpp"
#include "report/serial.hpp"

namespace bankshot::report {
namespace {

using Ink = Terminal::Ink;
using Rows = std::vector<std::vector<std::string>>;

// What fits a screen.
constexpr std::size_t findings_in_full = 4;
constexpr std::size_t findings_in_brief = 4;
constexpr std::size_t table_rows = 8;

std::string context_of(const FindingGroup& group) {
  if (!group.launch) return group.count == 1 ? "" : format("{} times", with_commas(group.count));
  return format("in `{}`, launch {}{}", short_name(group.kernel), *group.launch,
                group.count == 1 ? "" : format(" and {} more", with_commas(group.count - 1)));
}

// One line of a template often has the same finding in several instantiations, which is said once.
struct Problem {
  const FindingGroup* group;
  std::uint64_t other_kernels = 0;
};

std::vector<Problem> problems_of(const Summary& summary) {
  std::vector<Problem> problems;
  std::map<std::tuple<FindingKind, SourceLocation, std::vector<SourceLocation>, std::string_view>, std::size_t> index;
  for (const FindingGroup& group : summary.findings) {
    const Finding& finding = group.finding;
    const auto [entry, is_new] =
        index.try_emplace({finding.kind, finding.source, user_lines(finding.stack), finding.message}, problems.size());
    if (is_new) {
      problems.push_back({&group});
    } else {
      ++problems[entry->second].other_kernels;
    }
  }
  return problems;
}

std::string findings_section(const Summary& summary, const Terminal& terminal, bool everything) {
  Sources sources;
  std::string text;
  const std::vector<Problem> problems = problems_of(summary);
  const std::size_t full = everything ? problems.size() : std::min(problems.size(), findings_in_full);
  const std::size_t listed = std::min(problems.size(), full + findings_in_brief);
  for (const auto& [group, other_kernels] : std::span(problems).first(full)) {
    const std::string others = other_kernels == 0 ? "" : format(", and in {}", counted(other_kernels, "other kernel"));
    text += diagnostic(group->finding, sources, terminal, context_of(*group) + others) + '\n';
  }
  for (std::size_t i = full; i < listed; ++i) text += headline(problems[i].group->finding, terminal);
  if (full < problems.size()) {
    const std::string more = listed < problems.size() ? format("and {} more; ", problems.size() - listed) : "";
    text += terminal.paint(Ink::faint, more + "--all shows every finding in full") + "\n\n";
  }
  if (!everything) return text;
  for (const FindingGroup& group : summary.accepted)
    text += headline(group.finding, terminal) + terminal.paragraph(" accepted: ", group.finding.accepted) + '\n';
  return text;
}

std::string launch_table(const Summary& summary, const Terminal& terminal, bool everything) {
  std::vector<std::pair<const KernelSummary*, const LaunchGroup*>> groups;
  for (const KernelSummary& kernel : summary.kernels)
    for (const LaunchGroup& group : kernel.groups) groups.emplace_back(&kernel, &group);
  if (groups.empty()) return "";

  const std::size_t hidden = everything || groups.size() <= table_rows + 1 ? 0 : groups.size() - table_rows;
  std::ranges::stable_sort(groups, std::greater(), [](const auto& row) {
    const Totals& totals = row.second->totals;
    return totals.warp_instructions + totals.wavefronts + totals.sectors;
  });
  groups.resize(groups.size() - hidden);
  std::ranges::sort(groups, {}, [](const auto& row) { return row.second->first_launch; });

  Rows rows{{"launch", "kernel", "grid", "block", "wavefronts", "conflicts", "sectors", "occupancy"}};
  bool repeats = false;
  for (const auto& [kernel, group] : groups) {
    const Totals& totals = group->totals;
    const auto mean = [&](std::uint64_t sum) {
      return (totals.estimated ? "~" : "") + with_commas(std::llround(totals.per_launch(sum)));
    };
    repeats |= totals.launches > 1;
    rows.push_back(
        {format("{}{}", group->first_launch, totals.launches == 1 ? "" : " +" + with_commas(totals.launches - 1)),
         short_name(kernel->name), group->mixed ? "various" : short_extent(group->grid),
         group->mixed ? "" : short_extent(group->block), mean(totals.wavefronts), mean(totals.conflicts),
         mean(totals.sectors), totals.occupancy == 0 ? "-" : format("{:.0f}%", totals.per_launch(totals.occupancy))});
  }
  std::string text = terminal.table(rows, 2);
  if (repeats) text += terminal.paint(Ink::faint, "counts are per launch; +N is how often it was repeated") + '\n';
  if (hidden != 0)
    text += terminal.paint(Ink::faint, format("and {}; --all shows them", counted(hidden, "lighter row"))) + '\n';
  return text + '\n';
}

std::string verdict(const Report& report, const Summary& summary, const Terminal& terminal) {
  std::size_t bugs = 0;
  std::size_t slow = 0;
  bool refused = false;
  for (const Problem& problem : problems_of(summary)) {
    const FindingKind kind = problem.group->finding.kind;
    refused |= kind == FindingKind::unsupported;
    bugs += is_correctness(kind) ? 1 : 0;
    slow += is_performance(kind) ? 1 : 0;
  }
  std::string found;
  const auto add = [&](Ink ink, const std::string& text) {
    found += (found.empty() ? "" : ", ") + terminal.paint(ink, text);
  };
  if (refused) add(Ink::red, "could not finish");
  if (bugs != 0) add(Ink::red, counted(bugs, "bug"));
  if (slow != 0) add(Ink::yellow, counted(slow, "performance finding"));
  if (found.empty()) {
    const bool saw_something = !summary.kernels.empty();
    add(saw_something ? Ink::green : Ink::yellow, saw_something ? "no findings" : "no kernel was analysed");
  }
  if (!summary.accepted.empty()) add(Ink::faint, format("{} accepted", summary.accepted.size()));

  const bool failed_by_itself = report.ending.exit_code != 0 && report.ending.signal == 0 && !refused;
  return format("{} {} ({} as {}, {:.2f} s){}\n", terminal.paint(Ink::bold, "bankshot:"), found,
                launch_count(summary.launches), report.device, summary.seconds,
                failed_by_itself ? format("; the program exited with status {}", report.ending.exit_code) : "");
}

}  // namespace

std::string terminal_report(const Report& report, const Summary& summary, const Terminal& terminal, bool everything) {
  std::string text = findings_section(summary, terminal, everything) + launch_table(summary, terminal, everything);
  for (const std::string& remark : remarks(report, summary)) text += terminal.paragraph("note: ", printable(remark));
  return text + verdict(report, summary, terminal);
}

std::string line_tables(const Report& report, const Terminal& terminal) {
  // By place, and then by whether the counts are of the functions that the line calls.
  std::map<std::string, std::map<std::pair<SourceLocation, bool>, LineRecord>> kernels;
  report.read({.on_launch = [&](const LaunchRecord& launch) {
    for (const LineRecord& line : launch.lines) kernels[launch.kernel][{{line.file, line.line}, false}] += line;
    for (const LineRecord& call : launch.calls) kernels[launch.kernel][{{call.file, call.line}, true}] += call;
  }});

  std::string text;
  for (const auto& [kernel, lines] : kernels) {
    Rows rows{{"line", "accuracy", "wavefronts", "conflicts", "sectors"}};
    for (const auto& [key, sum] : lines) {
      const auto& [place, is_call] = key;
      rows.push_back({(place.file.empty() ? "?" : short_place(place)) + (is_call ? " (in its calls)" : ""),
                      std::string(name_of(sum.accuracy)), with_commas(sum.shared_wavefronts),
                      with_commas(sum.shared_conflicts), with_commas(sum.global_sectors)});
    }
    text += format("{}\n{}\n", terminal.paint(Ink::bold, printable(kernel)), terminal.table(rows, 2));
  }
  return text;
}

}  // namespace bankshot::report
