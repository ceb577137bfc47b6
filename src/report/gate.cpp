#include "report/gate.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/layout.hpp"
#include "report/measures.hpp"

namespace bankshot::report {
namespace {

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

// Another release may tell apart, or first notice, findings that were there all along. Its figures still compare.
bool has_more(FindingKind kind, KernelPair& pair, bool same_release) {
  const std::size_t before = pair.before.findings[kind].size(), now = pair.now.findings[kind].size();
  if (same_release) return now > before;
  const bool has_figure = std::ranges::count(measures, kind, &Measure::kind) != 0 && pair.before.summary != nullptr;
  return before == 0 && (!has_figure || !growth(kind, pair.before.summary, pair.now.summary).empty());
}

std::string matches_of(const std::set<FindingKind>& kinds, const Summary& summary) {
  std::string lines;
  for (const FindingKind kind : kinds) {
    const auto matches =
        std::ranges::count_if(summary.findings, [&](const FindingGroup& group) { return group.finding.kind == kind; });
    if (matches != 0)
      lines += format("bankshot: --fail-on {} matches {}\n", name_of(kind), counted(matches, "finding"));
  }
  return lines;
}

}  // namespace

std::vector<Regression> regressions(const Summary& baseline, const Summary& now, Renaming renaming) {
  std::vector<Regression> worse;
  for (KernelPair& pair : pair_kernels(baseline, now, renaming)) {
    for (const auto& [kind, findings] : pair.now.findings) {
      if (!baseline.origin.kinds.contains(kind)) continue;
      const Finding& culprit = likely_culprit(pair.before.findings[kind], findings);
      const std::string change = has_more(kind, pair, baseline.origin.version == now.origin.version)
                                     ? format("new {}: {}", name_of(kind), culprit.message)
                                     : growth(kind, pair.before.summary, pair.now.summary);
      if (change.empty()) continue;
      const bool is_faster = is_performance(kind) && pair.speed_up() >= least_speed_up;
      worse.push_back({kind, format("{}: {} is {}: {}\n", short_place(lead_of(culprit)),
                                    pair.label.empty() ? "the program" : format("`{}`", pair.label),
                                    is_faster ? "faster than before, but" : "worse than before", printable(change))});
    }
  }
  return worse;
}

Summary read_baseline(const std::string& path) {
  Summary summary = summarise_json(path);
  if (summary.kernels.empty())
    throw Error(format("no kernel was analysed in {}, so there is nothing to compare", path));
  return summary;
}

Verdict judge(const Gate& gate, const Summary& summary, const Ending& ending) {
  if (summary.has(Weight::refusal)) return {status_failure};

  std::string reasons;
  if (gate.baseline != nullptr) {
    for (const auto& [kind, diagnostic] : regressions(*gate.baseline, summary))
      if (gate.fail_on.empty() || gate.fail_on.contains(kind)) reasons += diagnostic;
  } else {
    reasons = matches_of(gate.fail_on, summary);
  }
  if (!reasons.empty() || summary.has(Weight::bug)) return {status_finding, reasons};
  if (ending.exit_code != 0) return {ending.exit_code};

  // The program is content, but Bankshot cannot vouch for it.
  if (summary.has(GapKind::not_run)) return {status_failure};
  if (gate.baseline == nullptr && gate.fail_on.empty()) return {0};
  if (summary.kernels.empty()) return {status_failure, "bankshot: the gate fails, because no kernel was analysed\n"};
  if (summary.has(GapKind::device_assert))
    return {status_failure, "bankshot: the gate fails, because an assertion did\n"};
  return {0};
}

}  // namespace bankshot::report
