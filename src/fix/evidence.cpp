#include "fix/evidence.hpp"

#include <algorithm>

#include "fix/tile.hpp"
#include "model/text.hpp"

namespace bankshot::fix {
namespace {

constexpr std::size_t different_launches_kept = 8;

// A launch may lose a little occupancy for far fewer wavefronts, if no patch does without.
constexpr double least_occupancy_kept = 0.75;
constexpr double most_wavefronts_kept = 0.67;

void merge(std::vector<SharedUse>& uses, SharedUse more) {
  const auto known =
      std::ranges::find(uses, more.array.address, [](const SharedUse& use) { return use.array.address; });
  if (known == uses.end()) return uses.push_back(std::move(more));
  known->array.bytes = std::max(known->array.bytes, more.array.bytes);
  known->bulk |= more.bulk;
  std::ranges::move(more.patterns, std::back_inserter(known->patterns));
}

}  // namespace

void Evidence::add(LaunchRecord launch) {
  for (const Finding& finding : launch.findings) add(finding);
  const auto [entry, is_new] = kernel_index_.try_emplace(launch.symbol, kernels.size());
  launches.push_back({entry->second, launch.shared, launch.occupancy.percent, launch.memory.spills.store_bytes,
                      launch.results_digest, launch.completed});

  std::uint64_t digest = 0;
  for (const SharedUse& use : launch.shared_uses) digest += digest_of(use);
  if (is_new) return kernels.push_back({launches.size() - 1, std::move(launch), {digest}});
  Kernel& kernel = kernels[entry->second];
  if (kernel.digests.size() == different_launches_kept || !kernel.digests.insert(digest).second) return;
  if (launch.demand.shared_bytes > kernel.record.demand.shared_bytes) kernel.record.demand = launch.demand;
  for (SharedUse& use : launch.shared_uses) merge(kernel.record.shared_uses, std::move(use));
  std::ranges::move(launch.findings, std::back_inserter(kernel.record.findings));
}

void Evidence::add(const Finding& finding) {
  if (!is_performance(finding.kind)) bugs.try_emplace({finding.kind, launches.size()}, finding);
}

SharedCounts Evidence::total() const {
  SharedCounts sum;
  for (const Launch& launch : launches) {
    sum.wavefronts += launch.shared.wavefronts;
    sum.conflicts += launch.shared.conflicts;
  }
  return sum;
}

bool Evidence::has_same_results(const Evidence& other) const {
  // A digest is two hashes, of which one is enough: see engine/results_digest.hpp.
  const auto agree = [](const Launch& ours, const Launch& theirs) {
    const std::uint64_t difference = ours.results ^ theirs.results;
    return difference >> 32 == 0 || difference << 32 == 0;
  };
  return exit_code == other.exit_code && std::ranges::equal(launches, other.launches, agree);
}

Verdict judge(const Evidence& before, const Evidence& after) {
  using Kind = Verdict::Kind;
  for (const auto& [key, bug] : after.bugs)
    if (!before.bugs.contains(key)) return {Kind::rejected, format("it has a new {} finding", name_of(bug.kind))};
  if (!before.has_same_results(after)) return {Kind::other_results, "it changes the program's results"};

  Verdict verdict;
  for (std::size_t index = 0; index < before.launches.size(); ++index) {
    const Evidence::Launch &was = before.launches[index], &is = after.launches[index];
    const auto reason = [&](const std::string& what) {
      return format("it {} launch {} (`{}`)", what, index, before.kernels[was.kernel].record.kernel);
    };
    if (was.completed && !is.completed) return {Kind::rejected, reason("stops")};
    if (is.shared.wavefronts > was.shared.wavefronts || is.shared.conflicts > was.shared.conflicts)
      return {Kind::rejected, reason("adds wavefronts or conflicts to")};
    if (is.spilled_bytes > was.spilled_bytes) return {Kind::rejected, reason("spills registers in")};
    if (is.occupancy >= was.occupancy) continue;
    verdict = {Kind::better_at_lower_occupancy,
               reason(format("lowers the occupancy from {:.0f}% to {:.0f}% in", was.occupancy, is.occupancy))};
    if (is.occupancy < least_occupancy_kept * was.occupancy ||
        static_cast<double>(is.shared.wavefronts) > most_wavefronts_kept * static_cast<double>(was.shared.wavefronts))
      return {Kind::rejected, verdict.reason};
  }
  const SharedCounts was = before.total(), is = after.total();
  if (is.wavefronts >= was.wavefronts || is.conflicts >= was.conflicts)
    return {Kind::rejected, "it saves no wavefronts once compiled"};
  return verdict;
}

}  // namespace bankshot::fix
