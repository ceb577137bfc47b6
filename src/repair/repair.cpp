#include "repair/repair.hpp"

#include <algorithm>
#include <map>

#include "model/device.hpp"
#include "model/facts/memory_traffic.hpp"
#include "model/text.hpp"
#include "repair/advisor.hpp"
#include "repair/project.hpp"
#include "repair/shared_names.hpp"
#include "repair/trials.hpp"

namespace bankshot::repair {
namespace {

constexpr std::size_t most_attempts = 6;  // for one array: each may be a compilation and a run

// The costliest of those that are about the tile.
Finding finding_for(const layout::Tile& tile, const LaunchRecord& launch) {
  Finding costliest{.kind = FindingKind::bank_conflict, .source = launch.source, .message = tile.title(), .cost = -1};
  for (const Finding& finding : launch.findings) {
    const auto* facts = finding.facts_as<facts::BankConflict>();
    if (facts != nullptr && facts->array_address == tile.array.address && finding.cost > costliest.cost &&
        (facts->rivals.lanes == 0 ||
         tile.holds(facts->array_address + facts->rivals.offsets[first_lane(facts->rivals.lanes)])))
      costliest = finding;
  }
  return costliest;
}

// Those of the part, if the patched run still shows it as one.
double conflicts_left(const Job& job, const Evidence& patched) {
  double conflicts = 0;
  for (const SharedUse& use : patched.record_of(job.launch).shared_uses) {
    if (use.array.name != job.tile.array.name) continue;
    const auto is_ours = [&](const AccessPattern& pattern) {
      return std::ranges::any_of(job.tile.patterns, [&](const AccessPattern& old) {
        return old.source == pattern.source && old.callers == pattern.callers;
      });
    };
    for (const AccessPattern& pattern : use.patterns)
      if (job.tile.bytes == job.tile.array.bytes || is_ours(pattern)) conflicts += layout::conflicts_of({&pattern, 1});
  }
  return conflicts;
}

// Where instantiations want different edits of one array, each gets the attempt that is confined to it, if those agree.
void reconcile_instantiations(std::vector<Job>& jobs) {
  std::map<std::set<ArrayKey>, std::vector<Job*>> rivals;
  for (Job& job : jobs)
    if (!job.plan.attempts.empty()) rivals[job.plan.attempts.front().arrays].push_back(&job);
  for (auto& [arrays, some] : rivals) {
    const auto confined = [](Job* job) { return std::ranges::find_if(job->plan.attempts, &Attempt::is_confined); };
    const auto all_agree = [&, &some = some](const auto& choose) {
      return std::ranges::all_of(some, [&](Job* job) {
        return choose(job) != job->plan.attempts.end() &&
               choose(job)->patch.has_same_edits(choose(some.front())->patch);
      });
    };
    if (all_agree([](Job* job) { return job->plan.attempts.begin(); }) || !all_agree(confined)) continue;
    for (Job* job : some) std::rotate(job->plan.attempts.begin(), confined(job), confined(job) + 1);
  }
}

}  // namespace

Result repair(Workspace& workspace, const source::Code& code, const source::Patch& base, const Evidence& original) {
  if (original.total().shared.conflicts == 0) return {{}, base, original};
  const DeviceProfile& device = device_named(workspace.original().options().run.device);
  const binary::Declarations declarations = declarations_of(workspace.original());
  std::set<std::string> ran;
  for (const Evidence::Kernel& kernel : original.kernels)
    for (const SharedUse& use : kernel.record.shared_uses) ran.insert(use.array.symbol);

  std::vector<Job> jobs;
  for (const Evidence::Kernel& kernel : original.kernels) {
    Planner planner(kernel.record, code, declarations, device, ran);
    for (const SharedUse& use : kernel.record.shared_uses) {
      for (layout::Tile& tile : layout::conflicts_of(use.patterns) != 0
                                    ? named_tiles_of(use, kernel.record, declarations, code)
                                    : std::vector<layout::Tile>()) {
        const double conflicts = layout::conflicts_of(tile.patterns);
        if (conflicts == 0) continue;
        Job job{.launch = kernel.first_launch, .conflicts = conflicts, .finding = finding_for(tile, kernel.record)};
        if (job.finding.accepted.empty()) job.plan = planner.plan_for(tile, use, most_attempts);
        job.tile = std::move(tile);
        jobs.push_back(std::move(job));
      }
    }
  }
  std::ranges::stable_sort(jobs, std::greater(), &Job::conflicts);
  reconcile_instantiations(jobs);

  Trials trials(workspace, code, base, original, jobs);
  trials.run();
  Result result{{}, trials.kept(), trials.evidence()};

  Advisor advisor(device, [&]() -> const auto& { return declarations; }, nullptr);
  for (Job& job : jobs) {
    Outcome& outcome = result.outcomes.emplace_back(Outcome{job.launch, job.tile.title(), job.finding});
    outcome.conflicts_before = job.conflicts;
    outcome.conflicts_after = conflicts_left(job, trials.evidence());
    outcome.remark = job.remark.empty() && job.kept == nullptr ? job.plan.obstacle : job.remark;
    // The patch of an array that shares its code, or of another instantiation, may have served it too.
    const Attempt* kept = job.kept != nullptr                       ? job.kept
                          : outcome.conflicts_after < job.conflicts ? trials.patch_that_covers(job)
                                                                    : nullptr;
    outcome.patched = kept != nullptr;
    if (!outcome.patched) {
      advisor.annotate(outcome.finding, original.record_of(job.launch));
      continue;
    }
    outcome.instruction = kept == job.kept ? kept->instruction : format("by the patch of {}", kept->tile.title());
    if (kept != job.kept) outcome.remark.clear();
    // Code that serves several arrays may have run for another.
    outcome.unrun_lines = kept->unrun_lines;
    for (const SharedUse& use : original.record_of(job.launch).shared_uses)
      for (const AccessPattern& pattern : use.patterns)
        outcome.unrun_lines.erase({pattern.source.file, pattern.source.line});
    if (!kept->is_confined) outcome.unrun_instances = unrun_instances(job.tile, declarations, ran);
  }
  return result;
}

}  // namespace bankshot::repair
