#include "report/gate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "model/text.hpp"

namespace bankshot::report {
namespace {

// A figure of a kernel, per launch, and the kind of finding that it measures.
struct Measure {
  std::string_view name;
  std::optional<FindingKind> kind;
  bool more_is_worse;
  int decimals;
  double (*of)(const Totals&);

  // Rounded as it is shown, so that a change is always one that can be seen.
  double value(const KernelSummary& kernel) const {
    const double scale = std::pow(10, decimals);
    return std::round(of(kernel.totals) * scale) / scale;
  }
  std::string text(double figure) const {
    return decimals == 0 ? with_commas(std::llround(figure)) : format("{:.{}f}", figure, decimals);
  }
};

template <auto Sum>
double mean(const Totals& totals) {
  return totals.per_launch(totals.*Sum);
}

constexpr std::array measures{
    Measure{"wavefronts", std::nullopt, true, 0, mean<&Totals::wavefronts>},
    Measure{"conflicts", FindingKind::bank_conflict, true, 0, mean<&Totals::conflicts>},
    Measure{"sectors", FindingKind::uncoalesced, true, 0, mean<&Totals::sectors>},
    Measure{"warp instructions", std::nullopt, true, 0, mean<&Totals::warp_instructions>},
    Measure{"lanes per instruction", FindingKind::divergence, false, 1, mean<&Totals::lanes_per_instruction>},
    Measure{"occupancy (%)", FindingKind::low_occupancy, false, 1, mean<&Totals::occupancy>},
};

using FindingsByKernel = std::map<std::pair<std::string, FindingKind>, std::vector<const Finding*>>;

FindingsByKernel by_kernel(const Summary& summary) {
  FindingsByKernel index;
  for (const FindingGroup& group : summary.findings)
    index[{group.kernel, group.finding.kind}].push_back(&group.finding);
  return index;
}

// The costliest of `now` whose message `before` does not have.
const Finding& likely_culprit(const std::vector<const Finding*>& before, const std::vector<const Finding*>& now) {
  const auto changed = std::ranges::find_if(now, [&](const Finding* finding) {
    return std::ranges::find(before, finding->message, &Finding::message) == before.end();
  });
  return changed != now.end() ? **changed : *now.back();
}

std::string growth(FindingKind kind, const KernelSummary* before, const KernelSummary* now) {
  const auto* measure = std::ranges::find(measures, kind, &Measure::kind);
  if (measure == measures.end() || before == nullptr || now == nullptr) return "";
  const double was = measure->value(*before);
  const double is = measure->value(*now);
  if (measure->more_is_worse ? is <= was : is >= was) return "";
  return format("{} went from {} to {} per launch", measure->name, measure->text(was), measure->text(is));
}

}  // namespace

std::vector<Regression> regressions(const Summary& baseline, const Summary& now) {
  std::vector<Regression> worse;
  FindingsByKernel known = by_kernel(baseline);
  for (const auto& [key, findings] : by_kernel(now)) {
    const auto& [kernel, kind] = key;
    const std::vector<const Finding*>& before = known[key];
    const Finding& culprit = likely_culprit(before, findings);
    const std::string change = findings.size() > before.size()
                                   ? format("new {}: {}", name_of(kind), culprit.message)
                                   : growth(kind, baseline.kernel_named(kernel), now.kernel_named(kernel));
    if (change.empty()) continue;
    worse.push_back(
        {kind, format("{}: {} is worse than before: {}\n", short_place(culprit.source),
                      kernel.empty() ? "the program" : format("`{}`", short_name(kernel)), printable(change))});
  }
  return worse;
}

std::string comparison(const Summary& before, const Summary& after, const Terminal& terminal) {
  std::map<std::string, std::map<FindingKind, std::array<double, 2>>> finding_counts;
  for (const FindingGroup& group : before.findings) ++finding_counts[group.kernel][group.finding.kind][0];
  for (const FindingGroup& group : after.findings) ++finding_counts[group.kernel][group.finding.kind][1];

  std::vector<std::vector<std::string>> rows{{"kernel", "per launch", "before", "after", "change"}};
  std::uint64_t unchanged = 0;
  const auto compare = [&](const std::string& name, const KernelSummary* old, const KernelSummary* current) {
    const std::size_t first_row = rows.size();
    const auto add_row = [&](const Measure& measure, double was, double is) {
      if (was == is) return;
      rows.push_back({"", std::string(measure.name), measure.text(was), measure.text(is),
                      was == 0 ? "new" : format("{:+.1f}%", 100 * (is - was) / was)});
    };
    if (old != nullptr && current != nullptr) {
      for (const Measure& measure : measures) add_row(measure, measure.value(*old), measure.value(*current));
    } else if (!name.empty()) {
      rows.push_back({"", "", "", "", old != nullptr ? "removed" : "added"});
    }
    for (const auto& [kind, counts] : finding_counts[name])
      add_row({format("{} findings", name_of(kind)), kind, true, 0, nullptr}, counts[0], counts[1]);
    if (rows.size() > first_row) {
      rows[first_row][0] = name.empty() ? "(never ran)" : short_name(name);
    } else if (!name.empty()) {
      ++unchanged;
    }
  };
  for (const KernelSummary& kernel : after.kernels) compare(kernel.name, before.kernel_named(kernel.name), &kernel);
  for (const KernelSummary& kernel : before.kernels)
    if (after.kernel_named(kernel.name) == nullptr) compare(kernel.name, &kernel, nullptr);
  compare("", nullptr, nullptr);

  return (rows.size() > 1 ? terminal.table(rows, 2) : "") +
         (unchanged != 0 || rows.size() == 1 ? format("no change in {}\n", counted(unchanged, "kernel")) : "");
}

Verdict judge(const Gate& gate, const Summary& summary, const Ending& ending) {
  const auto count = [&](auto wanted) {
    return std::ranges::count_if(summary.findings,
                                 [&](const FindingGroup& group) { return wanted(group.finding.kind); });
  };
  if (count([](FindingKind kind) { return kind == FindingKind::unsupported; }) != 0) return {status_failure};

  std::string reasons;
  if (gate.baseline != nullptr) {
    for (const auto& [kind, diagnostic] : regressions(*gate.baseline, summary))
      if (gate.fail_on.empty() || gate.fail_on.contains(kind)) reasons += diagnostic;
  } else {
    for (const FindingKind failing : gate.fail_on) {
      if (const auto matches = count([&](FindingKind kind) { return kind == failing; }); matches != 0)
        reasons += format("bankshot: --fail-on {} matches {}\n", name_of(failing), counted(matches, "finding"));
    }
  }
  return {!reasons.empty() || count(is_correctness) != 0 ? status_finding : ending.exit_code, reasons};
}

}  // namespace bankshot::report
