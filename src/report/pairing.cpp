#include "report/pairing.hpp"

#include <array>
#include <set>

namespace bankshot::report {
namespace {

using Kernels = std::vector<KernelIdentity>;

// In the order of their first launches.
Kernels kernels_of(const Summary& summary) {
  Kernels kernels;
  std::set<KernelIdentity> seen{KernelIdentity{}};
  for (const KernelSummary& kernel : summary.kernels)
    if (seen.insert(kernel.identity).second) kernels.push_back(kernel.identity);
  for (const FindingGroup& group : summary.findings)
    if (seen.insert(group.kernel).second) kernels.push_back(group.kernel);
  return kernels;
}

class Matcher {
 public:
  Matcher(const Summary& before, const Summary& now) : left_{kernels_of(before), kernels_of(now)} {}

  // Of the kernels that are left, those with one key are paired in order, if both sides have as many.
  void match_by(auto key) {
    std::map<decltype(key(KernelIdentity{})), std::array<Kernels, 2>> groups;
    for (const int side : {0, 1})
      for (const KernelIdentity& kernel : left_[side]) groups[key(kernel)][side].push_back(kernel);
    for (const auto& [common, sides] : groups)
      for (std::size_t index = 0; sides[0].size() == sides[1].size() && index < sides[0].size(); ++index)
        successors_[sides[0][index]] = sides[1][index];
    for (const int side : {0, 1})
      std::erase_if(left_[side], [&](const KernelIdentity& kernel) {
        const std::array<Kernels, 2>& sides = groups[key(kernel)];
        return sides[0].size() == sides[1].size();
      });
  }

  const KernelIdentity& successor_of(const KernelIdentity& old) const {
    const auto found = successors_.find(old);
    return found == successors_.end() ? old : found->second;
  }

 private:
  std::array<Kernels, 2> left_;
  std::map<KernelIdentity, KernelIdentity> successors_;
};

}  // namespace

bool KernelPair::is_timed() const {
  const auto has_time = [](const Side& side) {
    return side.summary != nullptr && side.summary->totals.timed_launches != 0;
  };
  return has_time(before) && has_time(now);
}

double KernelPair::speed_up() const {
  if (!is_timed()) return 1;
  return before.summary->totals.microseconds_per_launch() / now.summary->totals.microseconds_per_launch();
}

std::vector<KernelPair> pair_kernels(const Summary& before, const Summary& now, Renaming renaming) {
  Matcher matcher(before, now);
  matcher.match_by([](const KernelIdentity& kernel) { return kernel; });
  matcher.match_by([](const KernelIdentity& kernel) { return kernel.name; });
  matcher.match_by([](const KernelIdentity& kernel) { return kernel.name.substr(0, kernel.name.find('<')); });
  if (renaming == Renaming::followed) matcher.match_by([](const KernelIdentity&) { return 0; });

  std::vector<KernelPair> pairs;
  std::map<KernelIdentity, std::size_t> indices;
  const auto pair_of = [&](const KernelIdentity& kernel, const std::string& label) -> KernelPair& {
    const auto [entry, is_new] = indices.try_emplace(kernel, pairs.size());
    return is_new ? pairs.emplace_back(label) : pairs[entry->second];
  };
  for (const KernelSummary& kernel : now.kernels) pair_of(kernel.identity, kernel.label).now.summary = &kernel;
  for (const KernelSummary& kernel : before.kernels) {
    KernelPair& pair = pair_of(matcher.successor_of(kernel.identity), kernel.label);
    pair.before.summary = &kernel;
    if (pair.label != kernel.label) pair.former_label = kernel.label;
  }
  for (const FindingGroup& group : now.findings)
    pair_of(group.kernel, group.label).now.findings[group.finding.kind].push_back(&group.finding);
  for (const FindingGroup& group : before.findings) {
    KernelPair& pair = pair_of(matcher.successor_of(group.kernel), group.label);
    pair.before.findings[group.finding.kind].push_back(&group.finding);
  }
  return pairs;
}

}  // namespace bankshot::report
