#include "report/gate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "model/error.hpp"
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

constexpr Measure predicted_time{"predicted time (us)", std::nullopt, true, 1,
                                 [](const Totals& totals) { return totals.microseconds_per_launch(); }};

// Pairs the kernels of two runs: those that are the same in all, and then those that are alone with their name.
class Pairing {
 public:
  Pairing(const Summary& before, const Summary& now) {
    std::map<std::string, std::array<std::set<KernelIdentity>, 2>> by_name;
    for (const int side : {0, 1}) {
      const Summary& summary = side == 0 ? before : now;
      for (const KernelSummary& kernel : summary.kernels) by_name[kernel.identity.name][side].insert(kernel.identity);
      for (const FindingGroup& group : summary.findings) by_name[group.kernel.name][side].insert(group.kernel);
    }
    for (auto& [name, sides] : by_name) {
      std::erase_if(sides[0], [&later = sides[1]](const KernelIdentity& kernel) { return later.erase(kernel) != 0; });
      if (sides[0].size() == 1 && sides[1].size() == 1) renamed_[*sides[0].begin()] = *sides[1].begin();
    }
    for (const KernelSummary& kernel : now.kernels) add(kernel.identity, kernel.label).now.summary = &kernel;
    for (const KernelSummary& kernel : before.kernels)
      add(current(kernel.identity), kernel.label).before.summary = &kernel;
    for (const FindingGroup& group : now.findings)
      add(group.kernel, group.label).now.findings[group.finding.kind].push_back(&group.finding);
    for (const FindingGroup& group : before.findings)
      add(current(group.kernel), group.label).before.findings[group.finding.kind].push_back(&group.finding);
  }

  struct Side {
    const KernelSummary* summary = nullptr;  // null if it was not analysed
    std::map<FindingKind, std::vector<const Finding*>> findings{};
  };
  struct Pair {
    std::string label;  // empty for what belongs to no launch that ran
    Side before{};
    Side now{};
  };
  std::vector<Pair> pairs;

 private:
  const KernelIdentity& current(const KernelIdentity& old) const {
    const auto found = renamed_.find(old);
    return found == renamed_.end() ? old : found->second;
  }
  Pair& add(const KernelIdentity& kernel, const std::string& label) {
    const auto [entry, is_new] = index_.try_emplace(kernel, pairs.size());
    return is_new ? pairs.emplace_back(label) : pairs[entry->second];
  }

  std::map<KernelIdentity, KernelIdentity> renamed_;
  std::map<KernelIdentity, std::size_t> index_;
};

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
bool has_more(FindingKind kind, Pairing::Pair& pair, bool same_release) {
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

std::vector<Regression> regressions(const Summary& baseline, const Summary& now) {
  std::vector<Regression> worse;
  for (Pairing pairing(baseline, now); Pairing::Pair & pair : pairing.pairs) {
    for (const auto& [kind, findings] : pair.now.findings) {
      if (!baseline.origin.kinds.contains(kind)) continue;
      const Finding& culprit = likely_culprit(pair.before.findings[kind], findings);
      const std::string change = has_more(kind, pair, baseline.origin.version == now.origin.version)
                                     ? format("new {}: {}", name_of(kind), culprit.message)
                                     : growth(kind, pair.before.summary, pair.now.summary);
      if (change.empty()) continue;
      worse.push_back(
          {kind, format("{}: {} is worse than before: {}\n", short_place(lead_of(culprit)),
                        pair.label.empty() ? "the program" : format("`{}`", pair.label), printable(change))});
    }
  }
  return worse;
}

std::string comparison(const Summary& before, const Summary& after, const Terminal& terminal) {
  std::vector<std::vector<std::string>> rows{{"kernel", "per launch", "before", "after", "change"}};
  std::uint64_t unchanged = 0;
  for (Pairing pairing(before, after); Pairing::Pair & pair : pairing.pairs) {
    const std::size_t first_row = rows.size();
    const auto add_row = [&](const Measure& measure, double was, double is) {
      if (was == is) return;
      rows.push_back({"", std::string(measure.name), measure.text(was), measure.text(is),
                      was == 0 ? "new" : format("{:+.1f}%", 100 * (is - was) / was)});
    };
    const KernelSummary *old = pair.before.summary, *current = pair.now.summary;
    if (old != nullptr && current != nullptr) {
      for (const Measure& measure : measures) add_row(measure, measure.value(*old), measure.value(*current));
      if (old->totals.timed_launches != 0 && current->totals.timed_launches != 0)
        add_row(predicted_time, predicted_time.value(*old), predicted_time.value(*current));
    } else if (old != current) {
      rows.push_back({"", "", "", "", old != nullptr ? "removed" : "added"});
    }
    for (const FindingKind kind : before.origin.kinds) {
      if (!after.origin.kinds.contains(kind)) continue;
      add_row({format("{} findings", name_of(kind)), kind, true, 0, nullptr}, pair.before.findings[kind].size(),
              pair.now.findings[kind].size());
    }
    if (rows.size() > first_row) {
      rows[first_row][0] = pair.label.empty() ? "(never ran)" : pair.label;
    } else if (old != nullptr) {
      ++unchanged;
    }
  }
  return (rows.size() > 1 ? terminal.table(rows, 2) : "") +
         (unchanged != 0 || rows.size() == 1 ? format("no change in {}\n", counted(unchanged, "kernel")) : "");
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
