#include "repair/fix.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "model/text.hpp"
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
  return format("{} {} instructions ({:+.1f}%)", with_commas(std::max(before, after) - std::min(before, after)),
                after > before ? "more" : "fewer",
                100 * (static_cast<double>(after) / static_cast<double>(before) - 1));
}

class Account {
 public:
  Account(const FixOptions& options, const Evidence& original) : options_(options), original_(original) {}

  // A race does not stop the repair, but a run that ended early, or failed, cannot vouch for a patch.
  std::optional<int> refusal() {
    std::set<std::pair<FindingKind, SourceLocation>> shown;
    bool is_unsupported = false;
    for (const auto& [key, bug] : original_.bugs) {
      if (shown.emplace(bug.kind, bug.source).second) std::cerr << report::diagnostic(bug, sources_, terminal_) << '\n';
      is_unsupported |= bug.kind == FindingKind::unsupported;
    }
    if (is_unsupported || !std::ranges::all_of(original_.launches, &Evidence::Launch::completed)) {
      say("a launch did not run to its end, so no patch could be checked");
      return is_unsupported ? report::status_failure : report::status_finding;
    }
    if (original_.exit_code == 0 || options_.force || original_.total().shared.conflicts == 0) return std::nullopt;
    say(format(
        "the program exits with status {}, so it seems to fail its own check. Its indices may be wrong, and a layout "
        "that suits wrong indices is no help, so there is no patch. Mend it first, or insist with --force.",
        original_.exit_code));
    return report::status_finding;
  }

  void describe(const Outcome& outcome) {
    const std::string kernel = report::short_name(original_.record_of(outcome.launch).kernel);
    if (!outcome.patched) {
      const std::string remark =
          outcome.finding.accepted.empty() ? outcome.remark : "accepted: " + outcome.finding.accepted;
      std::cerr << report::diagnostic(outcome.finding, sources_, terminal_,
                                      format("in `{}`, launch {}", kernel, outcome.launch))
                << (remark.empty() ? "" : terminal_.paragraph(" not patched: ", report::printable(remark), Ink::yellow))
                << '\n';
      return;
    }
    std::cerr << format("{} {} {} in `{}`\n",
                        terminal_.paint(Ink::bold, report::short_place(lead_of(outcome.finding)) + ':'),
                        terminal_.paint(Ink::green, "patched:"), report::printable(outcome.array), kernel)
              << terminal_.paragraph("      ",
                                     report::printable(format("{}: {} to {} conflicts{}", outcome.instruction,
                                                              with_commas(std::llround(outcome.conflicts_before)),
                                                              with_commas(std::llround(outcome.conflicts_after)),
                                                              outcome.remark.empty() ? "" : "; " + outcome.remark)));
    std::vector<std::string> unrun;
    for (const SourceLocation& line : outcome.unrun_lines) unrun.push_back(report::short_place(line));
    for (const std::string& instance : outcome.unrun_instances)
      unrun.push_back(format("`{}`", report::short_name(instance)));
    if (!unrun.empty())
      std::cerr << terminal_.paragraph(" never ran: ", report::printable(list_of(unrun)), Ink::yellow);
    std::cerr << '\n';
  }

  void conclude(const Result& result) {
    const std::string failure =
        original_.exit_code == 0 ? "" : format(" The program exits with status {}.", original_.exit_code);
    if (original_.launches.empty()) return say("the program launched no kernel, so there is nothing to fix." + failure);
    if (result.after.empty())
      return say(format("{}, so the files stay as they are.{}",
                        result.outcomes.empty() ? "no bank conflicts were counted" : "no patch was found", failure));
    const RunOptions& run = options_.program.run;
    const bool is_partial = !run.kernel_pattern.empty() || run.launch_limit != 0 || run.sample_blocks != 0;
    const Evidence::Launch before = original_.total(), &after = result.patched_total;
    say(format(
        "{} to {} wavefronts, {} to {} conflicts, {}. The patch re-maps every use of each array, run or not. It was "
        "also built "
        "and run: in the blocks that were traced{}, each load reads what the same thread and line wrote as before; the "
        "output "
        "is the same, and there is no new bug.{} {}",
        with_commas(before.shared.wavefronts), with_commas(after.shared.wavefronts),
        with_commas(before.shared.conflicts), with_commas(after.shared.conflicts),
        change_in_instructions(before.instructions, after.instructions),
        is_partial ? ", as far as --kernel, --launches and --sample let them be" : "", failure,
        options_.write ? format("Wrote {}.", counted(result.after.size(), "file")) : "--write applies the patch."));
  }

 private:
  void say(const std::string& text) const { std::cerr << terminal_.paragraph("bankshot: ", text); }

  const FixOptions& options_;
  const Evidence& original_;
  report::Terminal terminal_ = report::Terminal::at(STDERR_FILENO);
  report::Sources sources_;
};

}  // namespace

int fix(const FixOptions& options) {
  Workspace workspace(options.program);
  const Evidence original = workspace.run({});
  Account account(options, original);
  if (const std::optional<int> status = account.refusal()) return *status;

  const Result result = repair(workspace, original);
  for (const Outcome& outcome : result.outcomes) account.describe(outcome);
  std::cout << unified_diff(result.before, result.after);
  if (!std::cout.flush()) throw Error("cannot write the patch to standard output");
  if (options.write) write_back(result.before, result.after);
  account.conclude(result);
  return original.bugs.empty() ? 0 : report::status_finding;
}

}  // namespace bankshot::repair
