// The search ranks layouts by an estimate for one array. Where the patch that was kept leaves room, another layout is
// built too, and the time that is predicted from the machine code decides.
#include <algorithm>

#include "repair/registers.hpp"
#include "repair/trials.hpp"

namespace bankshot::repair {
namespace {

using source::Patch;

constexpr double noticeable = 0.01;

}  // namespace

const Attempt* Trials::next_rival(Job& job) const {
  const Evidence::Launch &before = original_.launches[job.launch], &now = standing_[job.launch];
  const bool has_price =
      now.occupancy < before.occupancy ||
      static_cast<double>(now.instructions) > (1 + 3 * noticeable) * static_cast<double>(before.instructions);
  while (job.kept != nullptr && now.microseconds > 0 && ++job.next < job.plan.attempts.size()) {
    const layout::Proposal &ours = job.kept->proposal, &theirs = job.plan.attempts[job.next].proposal;
    const bool has_fewer = theirs.traffic.conflicts < (1 - noticeable) * ours.traffic.conflicts;
    // The time of a small grid says too little of what conflicts cost on a full one.
    if (now.is_small && theirs.traffic.conflicts > ours.traffic.conflicts) continue;
    if (has_fewer || (has_price && theirs.layout.kind != ours.layout.kind)) return &job.plan.attempts[job.next];
  }
  return nullptr;
}

std::optional<Patch> Trials::patch_with(const Rivals& rivals) const {
  Patch patch = base_;
  Owners owners;
  for (const Job& job : jobs_) {
    const auto rival = rivals.find(family_of(job.launch));
    const Attempt* attempt = rival != rivals.end() && rival->second.first == &job ? rival->second.second : job.kept;
    if (attempt == nullptr) continue;
    if (!fits(*attempt, owners, patch)) return std::nullopt;
    for (const ArrayKey& key : attempt->arrays) owners.emplace(key, attempt);
  }
  return patch;
}

void Trials::race_rivals() {
  Rivals rivals;
  for (Job& job : jobs_) {
    const Attempt* rival = rivals.contains(family_of(job.launch)) ? nullptr : next_rival(job);
    if (rival == nullptr) continue;
    rivals[family_of(job.launch)] = {&job, rival};
    if (!patch_with(rivals)) rivals.erase(family_of(job.launch));
  }
  const auto texts = rivals.empty() ? std::nullopt : patch_with(rivals)->apply(code_, Patch::Purpose::trial);
  if (!texts) return;
  Evidence patched;
  try {
    patched = workspace_.run(*texts);
  } catch (const toolchain::CompileError&) {
    return;
  }
  Objections objections;
  if (changes_in(patched, objections) || !objections.empty()) return;

  std::map<std::string, double> gains;  // beyond what could be chance
  std::set<std::string> harmed;
  for (std::size_t launch = 0; launch < standing_.size(); ++launch) {
    // Where the time cannot tell them apart, the wavefronts do.
    const bool has_fewer = patched.launches[launch].shared.wavefronts < standing_[launch].shared.wavefronts;
    gains[family_of(launch)] += (has_fewer ? 1 + noticeable / 10 : 1 - noticeable) * standing_[launch].microseconds -
                                patched.launches[launch].microseconds;
    if (rivals.contains(family_of(launch)) &&
        (cost_of(original_.launches[launch], patched.launches[launch]).kind != Cost::Kind::none ||
         loses_large_blocks(original_.record_of(launch), patched.record_of(launch), code_)))
      harmed.insert(family_of(launch));
  }
  std::size_t losers =
      std::erase_if(rivals, [&](const auto& any) { return gains[any.first] <= 0 || harmed.contains(any.first); });
  add_misreads(*texts, patched, objections, [&](const std::string& family) { return rivals.contains(family); });
  losers += std::erase_if(rivals, [&](const auto& any) { return objections.contains(any.first); });
  const std::optional<Patch> better = rivals.empty() ? std::nullopt : patch_with(rivals);
  if (!better) return;
  kept_ = *better;
  for (const auto& [family, rival] : rivals) {
    rival.first->kept = rival.second;
    rival.first->remark.clear();
  }
  for (std::size_t launch = 0; launch < standing_.size(); ++launch)
    if (rivals.contains(family_of(launch))) standing_[launch] = patched.launches[launch];
  is_confirmed_ = losers == 0;
  if (is_confirmed_) evidence_ = std::move(patched);
}

}  // namespace bankshot::repair
