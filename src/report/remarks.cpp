#include <algorithm>
#include <set>
#include <string_view>

#include "model/device.hpp"
#include "model/text.hpp"
#include "report/callers.hpp"
#include "report/layout.hpp"
#include "report/summary.hpp"

namespace bankshot::report {
namespace {

// "`a`, `b` and 3 more kernels", of those that `wanted` picks; empty if it picks none.
std::string kernel_list(const Summary& summary, auto wanted) {
  constexpr std::size_t most = 3;
  std::vector<std::string> names;
  for (const KernelSummary& kernel : summary.kernels) {
    if (wanted(kernel)) names.push_back(format("`{}`", kernel.label));
  }
  if (names.size() > most) {
    names[most - 1] = counted(names.size() - (most - 1), "more kernel");
    names.resize(most);
  }
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i)
    list += (i == 0 ? "" : i + 1 < names.size() ? ", " : " and ") + names[i];
  return list;
}

bool is_conflict_free(const Totals& totals) {
  return totals.wavefronts != 0 && totals.conflicts == 0 && !totals.incomplete;
}

std::string layout_remark(const Summary& summary) {
  // Beside a bug, or a copy that the layout slows down, nobody should read that it is right.
  std::set<std::string_view> troubled;
  for (const FindingGroup& group : summary.findings)
    if (!is_performance(group.finding.kind) || group.finding.kind == FindingKind::bank_conflict)
      troubled.insert(group.label);
  const std::string clean = kernel_list(summary, [&](const KernelSummary& kernel) {
    return is_conflict_free(kernel.totals) && !troubled.contains(kernel.label) &&
           !is_frameworks_own(kernel.identity.name);
  });
  if (clean.empty()) return "";
  const bool partial = std::ranges::any_of(summary.kernels, [](const KernelSummary& kernel) {
    return is_conflict_free(kernel.totals) && (kernel.totals.not_counted || kernel.totals.estimated);
  });
  return format(
      "No bank conflicts in {}{}: the layout is right. What Nsight Compute's hardware conflict counter adds is "
      "arbitration with other traffic, which no padding or swizzle removes.",
      partial ? "what was counted of " : "", clean);
}

}  // namespace

std::vector<std::string> remarks(const Report& report, const Summary& summary) {
  std::vector<std::string> all;
  const auto remark_on = [&](bool Totals::* flag, std::string_view before, std::string_view after) {
    const std::string list = kernel_list(summary, [&](const KernelSummary& kernel) { return kernel.totals.*flag; });
    if (!list.empty()) all.push_back(format("{} {}{}", before, list, after));
  };

  if (std::string layout = layout_remark(summary); !layout.empty()) all.push_back(std::move(layout));
  if (std::ranges::none_of(summary.findings,
                           [](const FindingGroup& group) { return group.finding.kind == FindingKind::local_memory; }))
    remark_on(&Totals::spills, "Registers spill to local memory in", "; --json has the bytes.");
  remark_on(&Totals::incomplete, "A launch of", " was cut short, and its counts stop there.");
  remark_on(&Totals::estimated, "Counts marked ~ are estimates, in", ".");
  remark_on(&Totals::not_counted, "Some traffic of", " is not counted; --lines shows where.");
  if (summary.sampled != 0) {
    const bool has_bugs = std::ranges::any_of(summary.findings, [](const FindingGroup& group) {
      return is_correctness(group.finding.kind) && group.launch != 0;
    });
    all.push_back(format("--sample ran only some blocks of {}: the program's results are incomplete.{}",
                         launch_count(summary.sampled),
                         has_bugs ? " That can mislead later launches, so confirm their bugs without it." : ""));
  }
  if (summary.lacks_line_information)
    all.emplace_back("The program has no line information: compile it with -lineinfo.");
  if (!device_named(report.device).validated) {
    all.push_back(
        format("The {} is modelled from NVIDIA's published limits and is not validated on hardware.", report.device));
  }
  for (const auto& [note, count] : summary.notes)
    all.push_back(count == 1 ? note : format("{} ({} times)", note, with_commas(count)));
  return all;
}

}  // namespace bankshot::report
