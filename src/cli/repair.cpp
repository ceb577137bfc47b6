#include "cli/repair.hpp"

#include <algorithm>
#include <utility>

#include "fix/advisor.hpp"
#include "model/device.hpp"
#include "model/text.hpp"

namespace bankshot::cli {
namespace {

using Kind = fix::Verdict::Kind;

constexpr std::size_t most_trials = 6;  // for one array: each is a compilation and a run

constexpr std::string_view unrepeatable =
    "no patch can be verified, because two runs of the unchanged program leave different device memory; give it fixed "
    "inputs, such as a constant seed";

const LaunchRecord& record_of(const fix::Evidence& evidence, std::size_t launch) {
  return evidence.kernels[evidence.launches[launch].kernel].record;
}

double conflicts_of(const fix::Evidence& evidence, std::size_t launch, const std::string& variable) {
  double conflicts = 0;
  for (const SharedUse& use : record_of(evidence, launch).shared_uses)
    if (use.array.name == variable) conflicts += fix::conflicts_of(use.patterns);
  return conflicts;
}

bool is_about(const Finding& finding, const fix::Tile& tile) {
  return finding.kind == FindingKind::bank_conflict &&
         finding.message.find(format("`{}`", tile.array.name)) != std::string::npos;
}

}  // namespace

Repair::Repair(Workspace& workspace)
    : workspace_(workspace), current_(workspace.run({})), original_(current_.evidence) {}

std::optional<RepairStep> Repair::step() {
  const std::optional<Target> target = next_target();
  if (!target) return std::nullopt;
  if (!code_) code_ = workspace_.code_of(current_);
  const DeviceProfile& device = device_named(current_.program->options().run.device);
  const fix::Plan plan = fix::plan_for(target->tile, *target->use, *target->record, *code_, *declarations_, device);

  RepairStep step{.launch = target->launch,
                  .array = target->tile.title(),
                  .finding = finding_for(*target),
                  .remark = plan.obstacle,
                  .before = current_.evidence.total()};
  step.finding.advice = plan.advice;
  if (step.finding.accepted.empty()) try_attempts(*target, plan, step);
  step.after = current_.evidence.total();
  return step;
}

std::optional<Repair::Target> Repair::next_target() {
  const fix::Evidence& evidence = current_.evidence;
  std::optional<Target> costliest;
  std::tuple<std::size_t, std::string, int> key;
  double most = 0;
  for (const fix::Evidence::Kernel& kernel : evidence.kernels) {
    for (const SharedUse& use : kernel.record.shared_uses) {
      if (fix::conflicts_of(use.patterns) == 0) continue;
      if (!declarations_) declarations_ = workspace_.declarations_of(current_);
      if (!original_declarations_) original_declarations_ = declarations_;
      int part = 0;
      for (fix::Tile& tile : fix::tiles_of(use, kernel.record, *declarations_)) {
        const std::tuple own{kernel.first_launch, tile.name, tile.carved ? part++ : 0};
        const double conflicts = fix::conflicts_of(tile.patterns);
        if (settled_.contains(own) || conflicts <= most) continue;
        costliest = Target{kernel.first_launch, &kernel.record, &use, std::move(tile)};
        key = own;
        most = conflicts;
      }
    }
  }
  if (costliest) settled_.insert(key);
  return costliest;
}

// From the first run, whose lines are those of the user's files.
Finding Repair::finding_for(const Target& target) {
  const LaunchRecord& launch = record_of(original_, target.launch);
  fix::Advisor advisor(device_named(current_.program->options().run.device),
                       [&]() -> const auto& { return *original_declarations_; });
  Finding best{.kind = FindingKind::bank_conflict, .source = launch.source, .message = target.tile.title()};
  std::pair<bool, double> best_rank;
  for (Finding finding : launch.findings) {
    if (!is_about(finding, target.tile)) continue;
    advisor.annotate(finding, launch);
    const std::pair rank{(finding.message + finding.advice).find(target.tile.title()) != std::string::npos,
                         finding.cost};
    if (rank <= best_rank) continue;
    best = std::move(finding);
    best_rank = rank;
  }
  return best;
}

// Whether the program gives the same results twice. If so, those become the ones to compare with.
bool Repair::settle_results() {
  fix::Evidence again = workspace_.run(current_.texts).evidence;
  const bool repeats =
      again.has_same_results(current_.evidence) || again.has_same_results(workspace_.run(current_.texts).evidence);
  if (!repeats || again.launches.size() != current_.evidence.launches.size()) return false;
  current_.evidence.launches = std::move(again.launches);
  return true;
}

// Blocks on several threads make their atomics in any order, so results that differ are compared again on one thread,
// and if the program still does not repeat itself, with its seeds pinned.
fix::Verdict Repair::verify(const fix::Texts& texts, Version& patched) try {
  patched = workspace_.run(texts);
  fix::Verdict verdict = fix::judge(current_.evidence, patched.evidence);
  if (verdict.kind != Kind::other_results || std::exchange(on_one_thread_, true)) return verdict;

  workspace_.use_one_thread();
  if (!settle_results()) {
    workspace_.pin_seeds();
    pinned_seeds_ = true;
    repeatable_ = settle_results();
  }
  return repeatable_ ? verify(texts, patched) : verdict;
} catch (const toolchain::CompileError&) {
  return {Kind::rejected, "it does not compile"};
}

void Repair::try_attempts(const Target& target, const fix::Plan& plan, RepairStep& step) {
  const std::string& variable = target.use->array.name;
  const double conflicts = conflicts_of(current_.evidence, target.launch, variable);
  std::optional<Version> best;
  std::pair<bool, double> best_rank;  // whether occupancy is kept, and the conflicts saved
  std::size_t trials = 0;
  for (const fix::Attempt& attempt : plan.attempts) {
    if (trials == most_trials || !repeatable_) break;
    if (best_rank.first && attempt.saved_conflicts <= best_rank.second) continue;
    fix::Texts texts = current_.texts;
    for (const auto& [path, text] : attempt.texts) texts[workspace_.users_path(path)] = text;

    Version patched;
    const fix::Verdict verdict = verify(texts, patched);
    if (trials++ == 0) step.remark = format("the patch for that was tried, but {}", verdict.reason);
    if (verdict.kind != Kind::better && verdict.kind != Kind::better_at_lower_occupancy) continue;
    const std::pair rank{verdict.kind == Kind::better,
                         conflicts - conflicts_of(patched.evidence, target.launch, variable)};
    if (best && rank <= best_rank) continue;
    best = std::move(patched);
    best_rank = rank;
    step.instruction = attempt.instruction;
    step.remark = verdict.reason;
    constexpr double as_expected = 0.95;
    if (rank.first && rank.second >= as_expected * attempt.saved_conflicts) break;
  }
  if (!repeatable_ && !plan.attempts.empty()) step.remark = unrepeatable;
  if (!best) {
    if (trials > 1) step.remark += format("; {} failed too", counted(trials - 1, "other patch candidate"));
    return;
  }
  step.patched = true;
  current_ = std::move(*best);
  declarations_.reset();
  code_.reset();
}

}  // namespace bankshot::cli
