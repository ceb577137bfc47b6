#include "repair/fix.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "model/text.hpp"
#include "repair/mending.hpp"
#include "repair/project.hpp"
#include "repair/repair.hpp"
#include "repair/write_back.hpp"
#include "report/terminal.hpp"

namespace bankshot::repair {
namespace {

using Ink = report::Terminal::Ink;

std::string list_of(const std::vector<std::string>& items) {
  constexpr std::size_t most_shown = 8;
  std::string list;
  for (std::size_t i = 0; i < std::min(items.size(), most_shown); ++i) list += (i == 0 ? "" : ", ") + items[i];
  return items.size() > most_shown ? format("{} and {} more", list, items.size() - most_shown) : list;
}

std::string change_in_instructions(std::uint64_t before, std::uint64_t after) {
  if (before == after) return "as many instructions as before";
  if (before == 0) return format("{} instructions", with_commas(after));  // it stopped at a bug before
  return format("{} {} instructions ({:+.1f}%)", with_commas(std::max(before, after) - std::min(before, after)),
                after > before ? "more" : "fewer",
                100 * (static_cast<double>(after) / static_cast<double>(before) - 1));
}

// Empty if there is no prediction.
std::string change_in_time(const Evidence::Launch& before, const Evidence::Launch& after) {
  if (before.microseconds == 0 || after.microseconds == 0) return "";
  return format("; predicted {:.2f} to {:.2f} µs", before.microseconds, after.microseconds);
}

class Account {
 public:
  Account(const FixOptions& options, const Evidence& original) : options_(options), original_(original) {}

  // A race does not stop the search for speed, but a run that ended early, or failed, cannot vouch for a patch.
  std::optional<int> refusal(const Evidence& mended) const {
    const bool is_unsupported = std::ranges::any_of(
        mended.distinct_bugs, [](const auto& any) { return any.second.finding.kind == FindingKind::unsupported; });
    if (is_unsupported || !std::ranges::all_of(mended.launches, &Evidence::Launch::completed)) {
      say("a launch did not run to its end, so no patch for speed could be checked");
      return is_unsupported ? report::status_failure : report::status_finding;
    }
    if (mended.exit_code == 0 || options_.force) return std::nullopt;
    if (mended.total().shared.conflicts == 0) return mended.bugs.empty() ? 0 : report::status_finding;
    say(format(
        "the program exits with status {}, so it seems to fail its own check. Its indices may be wrong, and a layout "
        "that suits wrong indices is no help, so it gets none. Mend it first, or insist with --force.",
        mended.exit_code));
    return report::status_finding;
  }

  void describe_bugs(const Mender& mender) {
    std::map<Evidence::BugKey, std::string> remarks;
    for (const Mend& mend : mender.mends()) {
      if (mend.instruction.empty())
        remarks[Evidence::key_of(mend.finding)] = mend.remark;
      else
        describe(mend, mender.evidence());
    }
    for (const auto& [key, bug] : mender.evidence().distinct_bugs) describe_unpatched(bug.finding, "", remarks[key]);
  }

  void describe(const Mend& mend, const Evidence& patched) {
    const std::string kernel = report::short_name(patched.record_of(mend.launch).kernel);
    if (mend.instruction.empty())
      return describe_unpatched(mend.finding, format("in `{}`, launch {}", kernel, mend.launch), mend.remark);
    describe_patched(mend.finding, format("{} in `{}`", name_of(mend.finding.kind), kernel),
                     mend.instruction + change_in_kernel(mend.finding, mend.launch, patched));
    std::cerr << '\n';
  }

  void describe(const Outcome& outcome, const Evidence& patched) {
    const std::string kernel = report::short_name(patched.record_of(outcome.launch).kernel);
    if (!outcome.patched) {
      return describe_unpatched(
          outcome.finding, format("in `{}`, launch {}", kernel, outcome.launch),
          outcome.finding.accepted.empty() ? outcome.remark : "accepted: " + outcome.finding.accepted);
    }
    describe_patched(
        outcome.finding, format("{} in `{}`", outcome.array, kernel),
        format("{}: {} to {} conflicts{}{}", outcome.instruction, with_commas(std::llround(outcome.conflicts_before)),
               with_commas(std::llround(outcome.conflicts_after)),
               change_in_kernel(outcome.finding, outcome.launch, patched),
               outcome.remark.empty() ? "" : "; " + outcome.remark));
    std::vector<std::string> unrun;
    unrun.reserve(outcome.unrun_lines.size() + outcome.unrun_instances.size());
    for (const SourceLocation& line : outcome.unrun_lines) unrun.push_back(report::short_place(line));
    for (const std::string& instance : outcome.unrun_instances)
      unrun.push_back(format("`{}`", report::short_name(instance)));
    if (!unrun.empty())
      std::cerr << terminal_.paragraph(" never ran: ", report::printable(list_of(unrun)), Ink::yellow);
    std::cerr << '\n';
  }

  void conclude(const Result& result, const Mender& mender, std::size_t files) const {
    const int status = result.evidence.exit_code;
    const std::string failure = status == 0 ? "" : format(" The program exits with status {}.", status);
    if (original_.launches.empty()) return say("the program launched no kernel, so there is nothing to fix." + failure);
    if (files == 0) {
      const bool is_clean = original_.total().shared.conflicts == 0 && original_.bugs.empty() && mender.mends().empty();
      return say(format("{}, so the files stay as they are.{}",
                        is_clean ? "no bank conflicts were counted" : "no patch was found", failure));
    }
    const RunOptions& run = options_.program.run;
    const bool is_partial = !run.kernel_pattern.empty() || run.launch_limit != 0 || run.sample_blocks != 0;
    const Evidence::Launch before = original_.total(), after = result.evidence.total();
    const std::string layouts =
        " Each new layout is applied at every use of its array, run or not. In the blocks that were traced, each "
        "load reads what the same store of the same thread wrote as without it, and the output is the same.";
    say(format(
        "{} to {} wavefronts, {} to {} conflicts, {}{}. The patch was built and run{}, and there is no new bug.{}{} {}",
        with_commas(before.shared.wavefronts), with_commas(after.shared.wavefronts),
        with_commas(before.shared.conflicts), with_commas(after.shared.conflicts),
        change_in_instructions(before.instructions, after.instructions), change_in_time(before, after),
        is_partial ? ", as far as --kernel, --launches and --sample let it be" : "",
        std::ranges::any_of(result.outcomes, &Outcome::patched) ? layouts : "", failure,
        options_.write ? format("Wrote {}.", counted(files, "file")) : "--write applies the patch."));
  }

 private:
  void say(const std::string& text) const { std::cerr << terminal_.paragraph("bankshot: ", text); }

  std::string change_in_kernel(const Finding& finding, std::size_t launch, const Evidence& patched) const {
    if (launch >= original_.launches.size()) return "";  // it runs only now that a bug is mended
    const Evidence::Launch before = original_.total_of_kernel(launch), after = patched.total_of_kernel(launch);
    const bool hides_gain = is_performance(finding.kind) && before.is_small && before.microseconds > 0 &&
                            after.microseconds > before.microseconds;
    return change_in_time(before, after) + (hides_gain ? " on a grid too small to show the gain" : "");
  }

  void describe_patched(const Finding& finding, const std::string& subject, const std::string& change) const {
    std::cerr << format("{} {} {}\n", terminal_.paint(Ink::bold, report::short_place(lead_of(finding)) + ':'),
                        terminal_.paint(Ink::green, "patched:"), report::printable(subject))
              << terminal_.paragraph("      ", report::printable(change));
  }

  void describe_unpatched(const Finding& finding, const std::string& where, const std::string& remark) {
    std::cerr << report::diagnostic(finding, sources_, terminal_, where)
              << (remark.empty() ? "" : terminal_.paragraph(" not patched: ", report::printable(remark), Ink::yellow))
              << '\n';
  }

  const FixOptions& options_;
  const Evidence& original_;
  report::Terminal terminal_ = report::Terminal::at(STDERR_FILENO);
  report::Sources sources_;
};

}  // namespace

int fix(const FixOptions& options) {
  Workspace workspace(options.program);
  const Evidence original = workspace.run({});
  const std::unique_ptr<source::Code> code = code_of(workspace.original());
  Account account(options, original);

  Mender mender(workspace, *code, original);
  mender.mend_bugs();
  account.describe_bugs(mender);
  const std::optional<int> refusal = account.refusal(mender.evidence());
  if (!refusal) mender.mend_slowness(options.change_rounding);
  const Result result = refusal ? Result{{}, mender.patch(), mender.evidence()}
                                : repair(workspace, *code, mender.patch(), mender.evidence());
  for (const Mend& mend : mender.mends())
    if (is_performance(mend.finding.kind)) account.describe(mend, result.evidence);
  for (const Outcome& outcome : result.outcomes) account.describe(outcome, result.evidence);

  const source::Texts after = result.patch.apply(*code, source::Patch::Purpose::user).value();
  source::Texts before;
  for (const source::SourceFile& file : code->files())
    if (after.contains(file.path())) before[file.path()] = file.text();
  std::cout << unified_diff(before, after);
  if (!std::cout.flush()) throw Error("cannot write the patch to standard output");
  if (options.write) write_back(before, after);
  account.conclude(result, mender, after.size());
  return refusal.value_or(result.evidence.bugs.empty() ? 0 : report::status_finding);
}

}  // namespace bankshot::repair
