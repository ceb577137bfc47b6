#include "repair/trials.hpp"

#include <algorithm>
#include <utility>

#include "model/names.hpp"
#include "model/text.hpp"
#include "repair/registers.hpp"

namespace bankshot::repair {
namespace {

using source::Patch;

constexpr double minor_share = 0.1;   // of the conflicts of another array
constexpr double much_faster = 0.67;  // of the time, at which a little occupancy is worth no further search

bool overlap(const ArrayKey& one, const ArrayKey& other) {
  return one.first == other.first && (one.second == other.second || one.second.empty() || other.second.empty());
}

}  // namespace

const Attempt* Job::attempt() const {
  if (kept != nullptr || next > plan.attempts.size()) return nullptr;
  return !is_last_resort() ? &plan.attempts[next] : fallback ? &plan.attempts[*fallback] : nullptr;
}

Trials::Trials(Workspace& workspace, const source::Code& code, const Patch& base, const Evidence& original,
               std::vector<Job>& jobs)
    : workspace_(workspace),
      code_(code),
      base_(base),
      original_(original),
      load_check_(workspace, base.apply(code, Patch::Purpose::trial).value()),
      jobs_(jobs),
      kept_(base),
      standing_(original.launches),
      evidence_(original) {
  for (const Evidence::Kernel& kernel : original.kernels)
    families_.push_back(plain_function_name(kernel.record.symbol));
}

void Trials::run() {
  while (true) {
    Patch patch = kept_;
    const std::vector<Job*> batch = next_batch(patch);
    if (batch.empty()) break;
    try_batch(batch, patch);
  }
  race_rivals();
  confirm();
}

const Attempt* Trials::patch_that_covers(const Job& job) const {
  for (const Job& other : jobs_)
    if (other.kept != nullptr && family_of(other.launch) == family_of(job.launch) &&
        std::ranges::any_of(other.kept->arrays,
                            [&](const ArrayKey& key) { return job.tile.name.ends_with(key.first->text()); }))
      return other.kept;
  return nullptr;
}

// An array gets one re-mapping. Instantiations may share it, each with its own constants.
bool Trials::fits(const Attempt& attempt, const Owners& owners, Patch& patch) const {
  for (const ArrayKey& key : attempt.arrays)
    for (auto owner = owners.lower_bound({key.first, ""}); owner != owners.end() && owner->first.first == key.first;
         ++owner)
      if (overlap(key, owner->first) && !owner->second->patch.has_same_edits(attempt.patch)) return false;
  return patch.merge(attempt.patch);
}

std::vector<Job*> Trials::next_batch(Patch& patch) {
  std::vector<Job*> batch;
  Owners owners = owners_;
  std::set<std::string> busy;
  for (Job& job : jobs_) {
    if (batch.size() == largest_batch_ || job.attempt() == nullptr || busy.contains(family_of(job.launch))) continue;
    // Beside a large gain, nobody would see that a small one costs more arithmetic than it is worth.
    const auto dwarfs_it = [&](const Job* other) {
      return other->launch == job.launch && job.conflicts < minor_share * other->conflicts;
    };
    if (job.attempt()->proposal.layout.kind != layout::Layout::Kind::dimension && !job.tile.carved &&
        std::ranges::any_of(batch, dwarfs_it))
      continue;
    for (Patch kept = kept_; job.attempt() != nullptr && !fits(*job.attempt(), owners_, kept); ++job.next)
      if (job.remark.empty())
        job.remark = "the array already has another patch, for another of its instantiations or parts";
    if (job.attempt() == nullptr || !fits(*job.attempt(), owners, patch)) continue;
    for (const ArrayKey& key : job.attempt()->arrays) owners.emplace(key, job.attempt());
    if (one_by_one_.contains(family_of(job.launch))) busy.insert(family_of(job.launch));
    batch.push_back(&job);
  }
  return batch;
}

void Trials::reject(Job& job, const std::string& reason) {
  if (!std::exchange(job.was_tried, true))
    job.remark = format("a patch was tried ({}), but {}", job.attempt()->instruction, reason);
  // CuTe takes long to compile, and one swizzle of a tensor fares much like another.
  constexpr std::size_t most_for_cute = 3;
  const bool has_had_enough = job.tile.cute && job.next + 1 >= most_for_cute && !job.is_last_resort();
  job.next = has_had_enough ? job.plan.attempts.size() : job.next + 1;
}

void Trials::blame(const std::vector<Job*>& batch, const std::string& reason) {
  largest_batch_ = batch.size() == 1 ? SIZE_MAX : batch.size() / 2;
  if (batch.size() == 1) reject(*batch.front(), reason);
}

// The first launch that differs may have spoilt the inputs of the later ones, so these get no reason.
std::optional<std::string> Trials::changes_in(const Evidence& patched, Objections& objections) {
  const Baseline baseline{original_, repeated_ ? *repeated_ : original_};
  objections.clear();
  for (std::size_t launch = 0; launch < original_.launches.size(); ++launch)
    if (const auto change = baseline.change_in(patched, launch))
      objections.try_emplace(family_of(launch), Cost{Cost::Kind::too_high, objections.empty() ? *change : ""});
  std::optional<std::string> change = objections.empty() ? baseline.change_in(patched) : std::nullopt;
  if (repeated_ || (objections.empty() && !change)) return change;
  repeated_ = run_base();
  return changes_in(patched, objections);
}

void Trials::add_costs(const Evidence& patched, Objections& objections) const {
  for (std::size_t launch = 0; launch < std::min(standing_.size(), patched.launches.size()); ++launch) {
    Cost cost = cost_of(standing_[launch], patched.launches[launch]);
    const bool is_first = original_.kernels[standing_[launch].kernel].first_launch == launch;
    if (is_first && loses_large_blocks(original_.record_of(launch), patched.record_of(launch), code_))
      cost = {Cost::Kind::too_high,
              "it leaves too few registers for a larger block, which __launch_bounds__ would rule out,"};
    if (cost.kind == Cost::Kind::none) continue;
    cost.reason += format(" in launch {} (`{}`)", launch, original_.record_of(launch).kernel);
    if (Cost& known = objections[family_of(launch)]; cost.kind > known.kind) known = std::move(cost);
  }
}

void Trials::add_misreads(const source::Texts& texts, const Evidence& patched, Objections& objections,
                          const std::function<bool(const std::string&)>& matters) {
  std::set<std::size_t> doubtful;
  for (std::size_t launch = 0; launch < std::min(standing_.size(), patched.launches.size()); ++launch) {
    const std::uint64_t origins = patched.launches[launch].flow.origins;
    if (origins != original_.launches[launch].flow.origins && origins != standing_[launch].flow.origins &&
        matters(family_of(launch)))
      doubtful.insert(launch);
  }
  for (auto& [launch, reason] : load_check_.changes_in(texts, original_, doubtful))
    objections[family_of(launch)] = {Cost::Kind::too_high, std::move(reason)};
}

bool Trials::saves_conflicts(const Job& job, const Evidence& patched) const {
  Evidence::Launch before, after;
  for (std::size_t launch = 0; launch < standing_.size(); ++launch) {
    if (standing_[launch].kernel != standing_[job.launch].kernel) continue;
    before += original_.launches[launch];
    after += patched.launches[launch];
  }
  return after.shared.wavefronts < before.shared.wavefronts &&
         after.conflicts[job.tile.array.name] < before.conflicts[job.tile.array.name];
}

void Trials::try_batch(const std::vector<Job*>& batch, const Patch& patch) {
  const std::optional<source::Texts> texts = patch.apply(code_, Patch::Purpose::trial);
  if (!texts) return blame(batch, "its edits cut through those of another array");
  Evidence patched;
  try {
    patched = workspace_.run(*texts);
  } catch (const toolchain::CompileError& error) {
    const auto is_missed = [&](const Job* job) {
      return error.diagnostics().find(format("identifier \"{}\" is undefined", job->tile.array.name)) !=
             std::string::npos;
    };
    return blame(batch, std::ranges::any_of(batch, is_missed)
                            ? "the compiler finds a use of the array that `fix` cannot see"
                            : "it does not compile");
  }
  Objections objections;
  if (const auto change = changes_in(patched, objections)) return blame(batch, *change);
  // Blocks on several threads make their atomics in any order.
  if (!objections.empty() && !Baseline{original_, *repeated_}.repeats() && workspace_.use_one_thread()) {
    if (Evidence again = run_base(); again.launches.size() == original_.launches.size()) original_ = std::move(again);
    repeated_ = run_base();
    return;
  }
  add_costs(patched, objections);

  std::map<std::string, std::vector<Job*>> families;
  for (Job* job : batch) families[family_of(job->launch)].push_back(job);
  for (const auto& [family, jobs] : families)
    if (!objections.contains(family) &&
        !std::ranges::all_of(jobs, [&](const Job* job) { return saves_conflicts(*job, patched); }))
      objections[family] = {Cost::Kind::too_high, "it saves no wavefronts once compiled"};
  const auto may_be_kept = [&](const std::string& family) {
    return !objections.contains(family) || objections.at(family).kind != Cost::Kind::too_high;
  };
  if (std::ranges::any_of(families, [&](const auto& any) { return may_be_kept(any.first); }))
    add_misreads(*texts, patched, objections, may_be_kept);
  for (const auto& [family, cost] : objections)
    if (!families.contains(family) && !cost.reason.empty()) return blame(batch, cost.reason);

  std::size_t kept = 0;
  for (const auto& [family, jobs] : families) {
    const Cost cost = objections[family];
    const Job& first = *jobs.front();
    const bool gains_much =
        patched.launches.size() == standing_.size() &&
        patched.launches[first.launch].microseconds < much_faster * standing_[first.launch].microseconds;
    const bool is_worth_it =
        cost.kind == Cost::Kind::occupancy && (gains_much || (jobs.size() == 1 && first.is_last_resort()));
    if (cost.kind != Cost::Kind::none && !is_worth_it) {
      if (cost.reason.empty()) continue;
      Job& job = *jobs.front();
      if (jobs.size() == 1 && cost.kind == Cost::Kind::occupancy && !job.fallback) job.fallback = job.next;
      jobs.size() == 1 ? reject(job, cost.reason) : static_cast<void>(one_by_one_.insert(family));
      continue;
    }
    kept += jobs.size();
    for (Job* job : jobs) {
      job->kept = job->attempt();
      job->remark = cost.reason;
      kept_.merge(job->kept->patch);
      for (const ArrayKey& key : job->kept->arrays) owners_.emplace(key, job->kept);
    }
    for (std::size_t launch = 0; launch < standing_.size(); ++launch)
      if (family_of(launch) == family) standing_[launch] = patched.launches[launch];
  }
  if (kept != 0)
    is_confirmed_ = kept == batch.size() && std::ranges::none_of(objections, [](const auto& any) {
                      return any.second.kind == Cost::Kind::too_high;
                    });
  if (kept != 0 && is_confirmed_) evidence_ = std::move(patched);
}

void Trials::confirm() {
  if (is_confirmed_) return;
  std::optional<std::string> change = "it does not compile";
  Objections objections;
  try {
    const source::Texts texts = kept_.apply(code_, Patch::Purpose::trial).value();
    evidence_ = workspace_.run(texts);
    change = changes_in(evidence_, objections);
    if (!change && objections.empty()) add_misreads(texts, evidence_, objections, [](const auto&) { return true; });
  } catch (const toolchain::CompileError&) {  // NOLINT(bugprone-empty-catch): `change` says so
  }
  for (const auto& [family, cost] : objections)
    if (!cost.reason.empty()) change = cost.reason;
  if (!change) return;
  for (Job& job : jobs_)
    if (std::exchange(job.kept, nullptr) != nullptr)
      job.remark = format("a patch was tried, but together with the others {}", *change);
  kept_ = base_;
  evidence_ = original_;
}

}  // namespace bankshot::repair
