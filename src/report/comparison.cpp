#include "report/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/text.hpp"
#include "report/diagnostic.hpp"
#include "report/measures.hpp"
#include "report/pairing.hpp"

namespace bankshot::report {
namespace {

using Rows = std::vector<std::vector<std::string>>;
using Side = KernelPair::Side;

constexpr Measure predicted_time{"predicted time (us)", std::nullopt, true, 1,
                                 [](const Totals& totals) { return totals.microseconds_per_launch(); }};

Rows changes_in(KernelPair& pair, const Origin& before, const Origin& after) {
  Rows rows;
  const auto add_row = [&](const Measure& measure, double was, double is) {
    if (was == is) return;
    rows.push_back({"", std::string(measure.name), measure.text(was), measure.text(is),
                    was == 0 ? "new" : format("{:+.1f}%", 100 * (is - was) / was)});
  };
  const KernelSummary *old = pair.before.summary, *current = pair.now.summary;
  if (pair.is_timed()) add_row(predicted_time, predicted_time.value(*old), predicted_time.value(*current));
  if (old != nullptr && current != nullptr) {
    for (const Measure& measure : measures) add_row(measure, measure.value(*old), measure.value(*current));
  } else if (old != current) {
    rows.push_back({"", "", "", "", old != nullptr ? "removed" : "added"});
  }
  for (const FindingKind kind : before.kinds) {
    if (!after.kinds.contains(kind)) continue;
    add_row({format("{} findings", name_of(kind)), kind, true, 0, nullptr}, pair.before.findings[kind].size(),
            pair.now.findings[kind].size());
  }
  return rows;
}

double price_of(const Side& side, FindingKind kind) {
  double microseconds = 0;
  if (const auto findings = side.findings.find(kind); findings != side.findings.end())
    for (const Finding* finding : findings->second) microseconds += finding->saves_microseconds.value_or(0);
  return microseconds;
}

// The kind of finding that costs the slower side the most beyond what it costs the faster, if that explains the gap.
std::string finding_to_blame(const Side& slower, const Side& faster, double gap) {
  const Finding* worst = nullptr;
  double most = gap / 4;
  for (const auto& [kind, findings] : slower.findings) {
    const double excess = price_of(slower, kind) - price_of(faster, kind);
    if (excess <= most) continue;
    most = excess;
    worst = std::ranges::max(findings, {}, &Finding::saves_microseconds);
  }
  if (worst == nullptr) return "";
  return format("loses about {:.1f} us to the finding at {} ({})", std::min(most, gap), short_place(lead_of(*worst)),
                title_of(worst->kind));
}

// The figure in which the slower side is furthest behind.
std::string figure_to_blame(const KernelSummary& slower, const KernelSummary& faster) {
  const auto ratio = [&](const Measure& measure) {
    const double quotient = (measure.value(slower) + 1) / (measure.value(faster) + 1);
    return measure.kind == FindingKind::bank_conflict ? 0 : measure.more_is_worse ? quotient : 1 / quotient;
  };
  const Measure& worst = *std::ranges::max_element(measures, {}, ratio);
  if (ratio(worst) < least_speed_up) return "";
  return format("has {} {} against {}", worst.text(worst.value(slower)), worst.name, worst.text(worst.value(faster)));
}

std::string which_is_faster(double before, double after) {
  const double ratio = std::max(before, after) / std::min(before, after);
  const std::string times = format("{:.1f} us before, {:.1f} after", before, after);
  if (ratio < least_speed_up) return format("about as fast as before ({})", times);
  return format("{:.2f}x {} than before ({})", ratio, after < before ? "faster" : "slower", times);
}

std::string verdict_on(const KernelPair& pair) {
  const bool improved = pair.speed_up() > 1;
  const Side &slower = improved ? pair.before : pair.now, &faster = improved ? pair.now : pair.before;
  const Totals &before = pair.before.summary->totals, &now = pair.now.summary->totals;
  const double was = before.microseconds_per_launch(), is = now.microseconds_per_launch();

  std::string text = format("`{}` is {}.", pair.label, which_is_faster(was, is));
  text += before.bound() == now.bound() ? format(" Both are bound by {}.", now.bound())
                                        : format(" It was bound by {}, and is now by {}.", before.bound(), now.bound());
  std::string reason = finding_to_blame(slower, faster, std::abs(was - is));
  if (reason.empty()) reason = figure_to_blame(*slower.summary, *faster.summary);
  return reason.empty() ? text : format("{} The {} one {}.", text, improved ? "earlier" : "later", reason);
}

// 0 unless every launch has a time.
double total_microseconds(const Summary& summary) {
  double sum = 0;
  for (const KernelSummary& kernel : summary.kernels) {
    if (kernel.totals.timed_launches != kernel.totals.launches) return 0;
    sum += kernel.totals.microseconds;
  }
  return sum;
}

}  // namespace

std::string comparison(const Summary& before, const Summary& after, const Terminal& terminal) {
  Rows rows{{"kernel", "per launch", "before", "after", "change"}};
  std::string verdicts;
  std::uint64_t unchanged = 0;
  for (KernelPair& pair : pair_kernels(before, after, Renaming::followed)) {
    Rows changes = changes_in(pair, before.origin, after.origin);
    if (changes.empty()) {
      unchanged += pair.before.summary != nullptr ? 1 : 0;
      continue;
    }
    changes[0][0] = pair.label.empty() ? "(never ran)" : pair.label;
    if (!pair.former_label.empty()) changes[0][0] = format("{} -> {}", pair.former_label, pair.label);
    rows.insert(rows.end(), changes.begin(), changes.end());
    if (std::max(pair.speed_up(), 1 / pair.speed_up()) >= least_speed_up)
      verdicts += terminal.paragraph("time: ", printable(verdict_on(pair)));
  }

  std::string text = rows.size() > 1 ? terminal.table(rows, 2) : "";
  if (unchanged != 0 || rows.size() == 1) text += format("no change in {}\n", counted(unchanged, "kernel"));
  const double was = total_microseconds(before), is = total_microseconds(after);
  if (was != 0 && is != 0 && (rows.size() > 1 || before.launches != after.launches))
    verdicts +=
        terminal.paragraph("time: ", format("All launches together are predicted to be {}.", which_is_faster(was, is)));
  return text + verdicts;
}

}  // namespace bankshot::report
