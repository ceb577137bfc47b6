#include "costs/appraiser.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "analysis/sheet.hpp"
#include "costs/cures.hpp"
#include "costs/suspects.hpp"
#include "model/facts/costs.hpp"
#include "model/facts/memory_traffic.hpp"
#include "model/facts/utilisation.hpp"

namespace bankshot::costs {
namespace {

using Item = Appraisal::Item;

constexpr std::size_t most_appraisals = 16;  // for one kernel
constexpr int most_modelled_of_a_kind = 6;   // the rest gain in proportion to their counts
// A few blocks of tiles that are done this soon are a shrunken input, and no mistake.
constexpr double least_microseconds_on_few_multiprocessors = 500;

// How unlike two launches are: 0 for the same, and 1 for twice the work or time, or another size of block.
double distance(const Appraisal& earlier, const LaunchRecord& launch) {
  const double work = static_cast<double>(launch.warp_instructions + 1) / static_cast<double>(earlier.work + 1);
  const double time = launch.time.microseconds / earlier.microseconds;
  return std::max(std::abs(std::log2(work)), std::abs(std::log2(time))) +
         (earlier.config.block == launch.block ? 0 : 1) + (earlier.config.grid == launch.grid ? 0 : 0.1);
}

// A small launch takes longer to appraise than to run, so each appraisal of a kernel serves a wider range of them.
double distance_served(std::size_t appraisals, const LaunchRecord& launch) {
  constexpr double alike = 0.05, widest = 1;
  constexpr std::uint64_t work_that_pays = 10'000'000;  // in warp instructions
  if (launch.warp_instructions >= work_that_pays) return alike;
  return std::min(std::ldexp(alike, static_cast<int>(appraisals) - 1), widest);
}

bool is_same_problem(const Finding& one, const Finding& other) {
  if (one.facts.type() != other.facts.type() || one.source != other.source || one.stack != other.stack) return false;
  if (const auto* conflict = one.facts_as<facts::BankConflict>())
    return conflict->array_address == other.facts_as<facts::BankConflict>()->array_address &&
           conflict->rivals.kind == other.facts_as<facts::BankConflict>()->rivals.kind;
  if (const auto* waste = one.facts_as<facts::Uncoalesced>())
    return waste->access.kind == other.facts_as<facts::Uncoalesced>()->access.kind;
  return true;
}

bool has_every_problem(const Appraisal& appraisal, const LaunchRecord& launch) {
  std::multimap<SourceLocation, const Finding*> known;
  for (const Item& item : appraisal.items) known.emplace(item.finding.source, &item.finding);
  return std::ranges::all_of(launch.findings, [&](const Finding& finding) {
    const auto [first, last] = known.equal_range(finding.source);
    return !is_performance(finding.kind) ||
           std::any_of(first, last, [&](const auto& entry) { return is_same_problem(finding, *entry.second); });
  });
}

void appraise_counted(const analysis::Sheet& sheet, WhatIf& what_if, std::vector<Item>& items) {
  std::vector<const Finding*> findings;
  for (const Finding& finding : sheet.record.findings)
    if (is_performance(finding.kind)) findings.push_back(&finding);
  std::ranges::stable_sort(findings, std::greater{}, &Finding::cost);

  struct Modelled {
    int findings = 0;
    double cost = 0;
    Gain gain{};
  };
  std::map<FindingKind, Modelled> kinds;
  for (const Finding* finding : findings) {
    Modelled& last = kinds[finding->kind];
    if (last.findings++ < most_modelled_of_a_kind) {
      const std::optional<Gain> gain = gain_from_mending(*finding, sheet.launch, what_if);
      last = {last.findings, finding->cost, gain.value_or(Gain{})};
    }
    const double ratio = last.cost > 0 ? finding->cost / last.cost : 1;
    items.push_back({*finding, {last.gain.here * ratio, last.gain.at_scale * ratio}, true});
  }
}

bool is_shrunken_input(const Finding& finding, const LaunchRecord& launch) {
  return finding.facts_as<facts::IdleMultiprocessors>() != nullptr &&
         (launch.shared.wavefronts != 0 || launch.memory.tensor_flops != 0) &&
         launch.time.microseconds < least_microseconds_on_few_multiprocessors;
}

// One cause makes one finding: the atomics of a histogram are scattered too, and a low occupancy exposes latency.
bool is_explained_by(const Finding& finding, const Finding& cause) {
  if (const auto* waste = finding.facts_as<facts::Uncoalesced>())
    return waste->access.kind == AccessKind::atomic && cause.kind == FindingKind::atomic_contention &&
           user_lines(finding.stack) == user_lines(cause.stack);
  return finding.facts_as<facts::ExposedLatency>() != nullptr &&
         (cause.kind == FindingKind::low_occupancy || cause.kind == FindingKind::launch_shape);
}

void set_worth(Finding& finding, Gain gain, const analysis::Sheet& sheet) {
  const double microseconds = sheet.record.time.microseconds;
  const DeviceProfile& device = sheet.launch.device;
  finding.saves_microseconds = gain.here * microseconds;
  finding.cost = gain.at_scale * microseconds * time_profile_of(device).cycles_per_microsecond * device.multiprocessors;
  if (std::max(gain.here, gain.at_scale) < facts::least_share_to_matter) finding.severity = Severity::note;
}

}  // namespace

Appraisal Appraiser::appraise(const analysis::Sheet& sheet, const timing::Workload& workload) const {
  Appraisal appraisal{sheet.launch.config, sheet.record.warp_instructions, sheet.record.time.microseconds};
  WhatIf what_if(workload, sheet.record.time);
  appraise_counted(sheet, what_if, appraisal.items);

  const Profile profile(sheet.launch, code_, workload, stack_at_);
  std::vector<Suspect> suspects;
  for (const auto find : {find_local_memory, find_contended_atomics, find_serialised_constants, find_stray_doubles,
                          find_slow_arithmetic, find_serialised_wgmma})
    find(profile, suspects);
  find_exposed_latency(profile, what_if, suspects);
  for (Suspect& suspect : suspects)
    if (const Gain gain = what_if.gain_of(suspect.cure); gain.at_scale >= suspect.least_gain)
      appraisal.items.push_back({std::move(suspect.finding), gain});
  return appraisal;
}

const Appraisal* Appraiser::appraisal_for(const analysis::Sheet& sheet) {
  const auto from_this = [&](const Appraisal& earlier) { return distance(earlier, sheet.record); };
  const auto nearest = std::ranges::min_element(earlier_, {}, from_this);
  const auto serves = [&](const Appraisal& earlier) {
    return from_this(earlier) <= distance_served(earlier_.size(), sheet.record) &&
           has_every_problem(earlier, sheet.record);
  };
  const bool needs_own = nearest == earlier_.end() || (earlier_.size() < most_appraisals && !serves(*nearest));
  if (needs_own && predictor_.workload() != nullptr)
    return &earlier_.emplace_back(appraise(sheet, *predictor_.workload()));
  return nearest == earlier_.end() ? nullptr : &*nearest;
}

void Appraiser::report(analysis::Sheet& sheet) {
  const Appraisal* appraisal = sheet.record.time.known() ? appraisal_for(sheet) : nullptr;
  if (appraisal == nullptr) return;
  std::vector<Finding>& findings = sheet.record.findings;

  std::multimap<SourceLocation, const Item*> counted;
  for (const Item& item : appraisal->items) {
    if (item.counted) {
      counted.emplace(item.finding.source, &item);
    } else if (std::ranges::none_of(findings,
                                    [&](const Finding& cause) { return is_explained_by(item.finding, cause); })) {
      std::erase_if(findings, [&](const Finding& finding) { return is_explained_by(finding, item.finding); });
      set_worth(findings.emplace_back(item.finding), item.gain, sheet);
    }
  }
  std::erase_if(findings, [&](const Finding& finding) { return is_shrunken_input(finding, sheet.record); });
  for (Finding& finding : findings)
    for (auto [item, end] = counted.equal_range(finding.source); item != end; ++item)
      if (is_same_problem(finding, item->second->finding)) set_worth(finding, item->second->gain, sheet);
}

}  // namespace bankshot::costs
