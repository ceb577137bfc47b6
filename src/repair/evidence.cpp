#include "repair/evidence.hpp"

#include <algorithm>

#include "layout/tile.hpp"
#include "model/facts/races.hpp"
#include "source/patch.hpp"

namespace bankshot::repair {
namespace {

constexpr std::size_t different_launches_kept = 8;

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
  for (const Finding& finding : launch.findings) add(finding, launches.size());
  const auto [entry, is_new] = kernel_index_.try_emplace(launch.symbol, kernels.size());
  Launch& brief = launches.emplace_back(
      Launch{.kernel = entry->second,
             .shared = launch.shared,
             .sectors = launch.global.load_sectors + launch.global.store_sectors,
             .instructions = launch.time.known() ? launch.time.machine_instructions : launch.warp_instructions,
             .microseconds = launch.time.microseconds,
             .is_small = launch.balance.idle_multiprocessors > 0,
             .occupancy = launch.occupancy.percent,
             .spilled_bytes = launch.memory.spills.store_bytes,
             .flow = launch.data_flow,
             .completed = launch.completed});
  std::uint64_t digest = 0;
  for (SharedUse& use : launch.shared_uses) {
    if (use.array.name.ends_with(source::Patch::renaming))
      use.array.name.resize(use.array.name.size() - source::Patch::renaming.size());
    digest += layout::digest_of(use);
    brief.conflicts[use.array.name] += layout::conflicts_of(use.patterns);
  }
  if (is_new) return kernels.push_back({launches.size() - 1, std::move(launch), {digest}});
  Kernel& kernel = kernels[entry->second];
  if (kernel.digests.size() == different_launches_kept || !kernel.digests.insert(digest).second) return;
  if (launch.demand.shared_bytes > kernel.record.demand.shared_bytes) kernel.record.demand = launch.demand;
  for (SharedUse& use : launch.shared_uses) merge(kernel.record.shared_uses, std::move(use));
  std::ranges::move(launch.findings, std::back_inserter(kernel.record.findings));
}

void Evidence::add(const Finding& finding) { add(finding, SIZE_MAX); }

void Evidence::add(const Finding& finding, std::size_t launch) {
  if (finding.severity != Severity::error || !finding.accepted.empty()) return;
  bugs.try_emplace({launches.size(), finding.kind}, finding);
  distinct_bugs.try_emplace(key_of(finding), Bug{launch, finding});
}

// Either access of a race may be the place of its finding, and a trial's files lie in another folder.
Evidence::BugKey Evidence::key_of(const Finding& finding) {
  std::vector<SourceLocation> lines = user_lines(finding.stack);
  lines.push_back(finding.source);
  if (const auto* race = finding.facts_as<facts::Race>())
    std::ranges::copy(user_lines(race->earlier.stack), std::back_inserter(lines));
  BugKey key{finding.kind, {}};
  for (const SourceLocation& line : lines) key.second.insert({line.file.substr(line.file.rfind('/') + 1), line.line});
  return key;
}

void operator+=(Evidence::Launch& sum, const Evidence::Launch& more) {
  sum.shared.wavefronts += more.shared.wavefronts;
  sum.shared.conflicts += more.shared.conflicts;
  sum.is_small |= more.is_small;
  sum.sectors += more.sectors;
  sum.instructions += more.instructions;
  sum.microseconds += more.microseconds;
  for (const auto& [array, conflicts] : more.conflicts) sum.conflicts[array] += conflicts;
}

Evidence::Launch Evidence::total() const {
  Launch sum;
  for (const Launch& launch : launches) sum += launch;
  return sum;
}

Evidence::Launch Evidence::total_of_kernel(std::size_t launch) const {
  Launch sum;
  for (const Launch& other : launches)
    if (other.kernel == launches[launch].kernel) sum += other;
  return sum;
}

}  // namespace bankshot::repair
