#include "repair/mending.hpp"

#include <algorithm>

#include "model/facts/memory_traffic.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "repair/judge.hpp"
#include "repair/project.hpp"
#include "repair/registers.hpp"

namespace bankshot::repair {
namespace {

using facts::Race;

constexpr std::size_t most_remedies = 6;    // for one finding
constexpr double most_sectors_kept = 0.75;  // by a swap that is worth making

bool lacks_barrier(const Race& race) {
  const bool is_copy = race.cause == Race::Cause::not_waited_for && race.earlier.completion == Completion::copy_group;
  return race.reach <= Race::Reach::block &&
         (race.cause == Race::Cause::no_barrier || race.cause == Race::Cause::not_initialised || is_copy);
}

bool has_remedy(const Finding& finding, const LaunchRecord& launch, bool may_change_rounding) {
  using Cause = facts::Uncoalesced::Cause;
  if (!finding.accepted.empty()) return false;
  if (const auto* waste = finding.facts_as<facts::Uncoalesced>()) {
    // A column of a small matrix looks like a run or a record, but so do the results of a tiled kernel.
    const bool may_be_column =
        launch.shared.wavefronts == 0 && waste->cause != Cause::scattered && waste->cause != Cause::misaligned;
    return launch.block.y > 1 && (waste->cause == Cause::down_a_column || may_be_column);
  }
  if (const auto* local = finding.facts_as<facts::LocalMemory>())
    return local->cause == facts::LocalMemory::Cause::copied_parameter;
  return may_change_rounding && finding.facts_as<facts::StrayDouble>() != nullptr;
}

}  // namespace

const source::Node& Mender::kernel_of(std::size_t launch) const {
  const source::Node* kernel = definition_of(state_.evidence.record_of(launch), code_);
  if (kernel == nullptr) throw Refusal{"its kernel cannot be found in the files that can be edited"};
  return *kernel;
}

Mender::State Mender::with(const Remedy& remedy) {
  if (--trials_left_ < 0) throw Refusal{"too many patches have been tried; apply these, and run `fix` again"};
  State next{state_.patch, {}, state_.mends};
  const auto texts =
      next.patch.merge(remedy.patch) ? next.patch.apply(code_, source::Patch::Purpose::trial) : std::nullopt;
  if (!texts) throw Refusal{"its edits cut through those of another patch"};
  try {
    next.evidence = workspace_.run(*texts);
  } catch (const toolchain::CompileError&) {
    throw Refusal{format("a patch was tried ({}), but it does not compile", remedy.instruction)};
  }
  return next;
}

std::vector<Remedy> Mender::remedies_for(const Evidence::Bug& bug) const {
  if (bug.launch >= state_.evidence.launches.size()) return {};
  if (bug.finding.kind == FindingKind::api_misuse)  // in a launch, that is a tensor map on the stack
    return {with_grid_constants(kernel_of(bug.launch), code_, true)};
  const Race* race = bug.finding.facts_as<Race>();
  if (race != nullptr && race->cause == Race::Cause::no_proxy_fence) return proxy_fences_for(*race, code_);
  if (race == nullptr || !lacks_barrier(*race)) return {};
  return barriers_for(*race, state_.evidence.record_of(bug.launch), kernel_of(bug.launch), code_);
}

bool Mender::mend(const Evidence::BugKey& key, const Evidence::Bug& bug) {
  Mend mend{bug.launch, bug.finding};
  try {
    std::vector<Remedy> remedies = remedies_for(bug);
    if (remedies.empty()) return false;
    remedies.resize(std::min(remedies.size(), most_remedies));
    for (const Remedy& remedy : remedies) {
      State next = with(remedy);
      const auto is_old_or_race = [&](const auto& any) {
        return state_.evidence.distinct_bugs.contains(any.first) || any.second.finding.kind == FindingKind::race;
      };
      const bool is_gone = !next.evidence.distinct_bugs.contains(key);
      if (is_gone && std::ranges::all_of(next.evidence.distinct_bugs, is_old_or_race) &&
          next.evidence.launches.size() >= state_.evidence.launches.size() &&
          (next.evidence.exit_code == 0 || next.evidence.exit_code == state_.evidence.exit_code)) {
        state_ = std::move(next);
        state_.mends.push_back({bug.launch, bug.finding, remedy.instruction});
        return true;
      }
      if (mend.remark.empty())
        mend.remark = format("a patch was tried ({}), but {}", remedy.instruction,
                             is_gone ? "the program then fails in another way" : "the finding stays");
    }
  } catch (const Refusal& refusal) {
    mend.remark = refusal.why;
  }
  state_.mends.push_back(std::move(mend));
  return false;
}

// One race can hide another. So a remedy that shows new races is kept for now, and taken back if they cannot be mended.
void Mender::mend_bugs() {
  // A barrier for the block may serve a warp too.
  std::vector<std::pair<Evidence::BugKey, Evidence::Bug>> known(state_.evidence.distinct_bugs.begin(),
                                                                state_.evidence.distinct_bugs.end());
  std::ranges::stable_partition(known, [](const std::pair<Evidence::BugKey, Evidence::Bug>& any) {
    const Race* race = any.second.finding.facts_as<Race>();
    return race == nullptr || race->reach != Race::Reach::warp;
  });
  for (const auto& [key, bug] : known) {
    if (!state_.evidence.distinct_bugs.contains(key)) continue;
    State before = state_;
    if (!mend(key, bug)) continue;
    while (true) {
      const auto shown = std::ranges::find_if(state_.evidence.distinct_bugs, [&](const auto& any) {
        return !before.evidence.distinct_bugs.contains(any.first);
      });
      if (shown == state_.evidence.distinct_bugs.end()) break;
      if (const auto [new_key, new_bug] = *shown; mend(new_key, new_bug)) continue;
      const std::string tried = state_.mends[before.mends.size()].instruction;
      state_ = std::move(before);
      state_.mends.push_back(
          {bug.launch, bug.finding, "", format("a patch was tried ({}), but another race then shows", tried)});
      break;
    }
  }
  // A later remedy may have served a finding that had none of its own.
  std::erase_if(state_.mends, [&](const Mend& any) {
    return any.instruction.empty() && !state_.evidence.distinct_bugs.contains(Evidence::key_of(any.finding));
  });
}

std::optional<std::string> Mender::objection_to(Evidence patched, std::size_t launch, FindingKind kind) {
  const Evidence& before = state_.evidence;
  if (patched.launches.size() != before.launches.size()) return "the program then makes another number of launches";
  for (std::size_t i = 0; i < before.launches.size(); ++i) {
    if (is_predicted_slower(before.launches[i], patched.launches[i])) return format("launch {} is predicted slower", i);
    if (kind == FindingKind::fp64) patched.launches[i].flow = before.launches[i].flow;  // which the rounding changes
  }
  if (kind == FindingKind::fp64) patched.outputs = before.outputs;

  if (loses_large_blocks(before.record_of(launch), patched.record_of(launch), code_))
    return "it leaves too few registers for a larger block";

  const Evidence::Launch was = before.total_of_kernel(launch), is = patched.total_of_kernel(launch);
  const bool gains = kind == FindingKind::uncoalesced
                         ? static_cast<double>(is.sectors) <= most_sectors_kept * static_cast<double>(was.sectors)
                         : is.instructions < was.instructions;
  if (!gains) return kind == FindingKind::uncoalesced ? "other accesses then take the sectors" : "it saves nothing";
  if (!Baseline{before, before}.any_change_in(patched)) return std::nullopt;
  const Evidence repeated = workspace_.run(state_.patch.apply(code_, source::Patch::Purpose::trial).value());
  return Baseline{before, repeated}.any_change_in(patched);
}

void Mender::mend(std::size_t launch, const Finding& finding) {
  Mend mend{launch, finding};
  try {
    const Remedy remedy = finding.kind == FindingKind::uncoalesced ? with_swapped_axes(kernel_of(launch), code_)
                          : finding.kind == FindingKind::fp64      ? with_float_literals(finding, code_)
                                                              : with_grid_constants(kernel_of(launch), code_, false);
    State next = with(remedy);
    if (const auto objection = objection_to(next.evidence, launch, finding.kind))
      throw Refusal{format("a patch was tried ({}), but {}", remedy.instruction, *objection)};
    state_ = std::move(next);
    mend.instruction = remedy.instruction;
  } catch (const Refusal& refusal) {
    mend.remark = refusal.why;
  }
  state_.mends.push_back(std::move(mend));
}

void Mender::mend_slowness(bool may_change_rounding) {
  std::set<std::string> faulty;
  for (const auto& [key, bug] : state_.evidence.distinct_bugs)
    if (bug.launch < state_.evidence.launches.size())
      faulty.insert(plain_function_name(state_.evidence.record_of(bug.launch).symbol));

  // Each remedy is for all the instantiations of a kernel.
  std::map<std::pair<std::string, FindingKind>, Mend> wanted;
  for (const Evidence::Kernel& kernel : state_.evidence.kernels) {
    const std::string family = plain_function_name(kernel.record.symbol);
    for (const Finding& finding : kernel.record.findings)
      if (!faulty.contains(family) && has_remedy(finding, kernel.record, may_change_rounding))
        wanted.try_emplace({family, finding.kind}, Mend{kernel.first_launch, finding});
  }
  for (const auto& [key, next] : wanted) mend(next.launch, next.finding);
}

}  // namespace bankshot::repair
