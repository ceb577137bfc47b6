#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/command.hpp"
#include "cli/repair.hpp"
#include "model/text.hpp"
#include "report/terminal.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;

std::string change(const SharedCounts& before, const SharedCounts& after) {
  return format("{} to {} wavefronts, {} to {} conflicts", with_commas(before.wavefronts),
                with_commas(after.wavefronts), with_commas(before.conflicts), with_commas(after.conflicts));
}

// For `git apply` or `patch -p1` in the working directory; a file outside it keeps its full path.
std::string unified_diff(const std::string& path, const std::string& before, const std::string& after) {
  const fs::path tool = toolchain::find_on_path("diff");
  if (tool.empty()) throw Error("there is no `diff` on the PATH to print the patch with: install diffutils");
  const toolchain::TemporaryFolder folder;
  toolchain::write_file(folder / "before", before);
  toolchain::write_file(folder / "after", after);
  const std::string name = report::short_path(path);
  const auto label = [&](std::string_view side) {
    return format("--label={}{}{}", name.starts_with('/') ? "" : side, name,
                  name.find(' ') == std::string::npos ? "" : "\t");
  };
  std::string diff =
      toolchain::run_tool({{tool, "-a", "-u", label("a/"), label("b/"), folder / "before", folder / "after"}}).output;
  if (!diff.starts_with("---")) throw Error(format("cannot print the patch: {}", diff));
  return diff;
}

class FixCommand : public Command {
 public:
  Usage usage() override {
    return {"fix",
            "Remove bank conflicts with a patch that was rebuilt, rerun and compared",
            "bankshot fix transpose.cu -- 1024 > transpose.patch\n"
            "bankshot fix --write -Iinclude main.cu kernels.cu",
            {
                {"FILE", "", "The source files of a program", &program_.inputs},
                {"--write", "", "Also apply the patch to the files", &write_},
            },
            &program_};
  }

  int run() override {
    Workspace workspace(program_);
    Repair repair(workspace);
    if (const int status = report_bugs(repair.original()); status != 0) return status;

    std::size_t left = 0;
    while (const std::optional<RepairStep> step = repair.step()) {
      std::cerr << describe(*step, repair.original()) << '\n';
      left += step->patched ? 0 : 1;
    }
    const fix::Texts& texts = repair.current().texts;
    std::cerr << std::flush;
    for (const auto& [path, text] : texts) std::cout << unified_diff(path, workspace.users_text(path), text);
    if (!std::cout.flush()) throw Error("cannot write the patch to standard output");
    if (write_) write(workspace, texts);
    std::cerr << terminal_.paragraph("bankshot: ", conclusion(repair, left));
    return repair.original().bugs.empty() ? 0 : report::status_finding;
  }

 private:
  // A race does not stop the repair, but a run that ended early cannot vouch for a patch.
  int report_bugs(const fix::Evidence& evidence) {
    std::set<std::pair<FindingKind, SourceLocation>> shown;
    bool refused = false;
    for (const auto& [key, bug] : evidence.bugs) {
      if (shown.emplace(bug.kind, bug.source).second) std::cerr << report::diagnostic(bug, sources_, terminal_) << '\n';
      refused |= bug.kind == FindingKind::unsupported;
    }
    if (!refused && std::ranges::all_of(evidence.launches, &fix::Evidence::Launch::completed)) return 0;
    std::cerr << terminal_.paragraph("bankshot: ", "a launch did not run to its end, so no patch could be verified");
    return refused ? report::status_failure : report::status_finding;
  }

  std::string describe(const RepairStep& step, const fix::Evidence& evidence) {
    const std::string kernel =
        report::short_name(evidence.kernels[evidence.launches[step.launch].kernel].record.kernel);
    if (!step.patched) {
      const std::string remark = step.finding.accepted.empty() ? step.remark : "accepted: " + step.finding.accepted;
      return report::diagnostic(step.finding, sources_, terminal_, format("in `{}`, launch {}", kernel, step.launch)) +
             (remark.empty() ? "" : terminal_.paragraph(" not patched: ", report::printable(remark), Ink::yellow));
    }
    return format("{} {} {} in `{}`\n", terminal_.paint(Ink::bold, report::short_place(step.finding.source) + ':'),
                  terminal_.paint(Ink::green, "patched:"), report::printable(step.array), kernel) +
           terminal_.paragraph("      ",
                               report::printable(format("{}: {}{}", step.instruction, change(step.before, step.after),
                                                        step.remark.empty() ? "" : "; " + step.remark)));
  }

  static void write(Workspace& workspace, const fix::Texts& texts) {
    for (const auto& [path, text] : texts) {
      if (toolchain::read_file(path) != workspace.users_text(path))
        throw Error(format("{} was changed while the patch was being verified: nothing was written", path));
      toolchain::check_writable(path);
    }
    for (const auto& [path, text] : texts) toolchain::write_file(path, text);
  }

  std::string conclusion(const Repair& repair, std::size_t left) const {
    const fix::Evidence& original = repair.original();
    const std::string failure =
        original.exit_code == 0 ? "" : format(" The program exits with status {}.", original.exit_code);
    if (original.launches.empty()) return "the program launched no kernel, so there is nothing to fix." + failure;
    if (repair.current().texts.empty()) {
      return format("{}, so the files stay as they are.{}",
                    left == 0 ? "no bank conflicts were counted" : "no patch was found", failure);
    }
    const RunOptions& run = program_.run;
    const bool partial = !run.kernel_pattern.empty() || run.launch_limit != 0 || run.sample_blocks != 0;
    return format(
        "{}. The patched program was rebuilt and rerun{}: device memory is the same after {}, there is no new bug, "
        "and no launch has more wavefronts{}. This holds for the inputs that were run.{} {}",
        change(original.total(), repair.current().evidence.total()),
        repair.pinned_seeds() ? ", with constants in place of its random seeds" : "",
        original.launches.size() == 1 ? "its launch" : "each of its " + report::launch_count(original.launches.size()),
        partial ? ", as far as --kernel, --launches and --sample let them be analysed" : "", failure,
        write_ ? format("Wrote {}.", counted(repair.current().texts.size(), "file")) : "--write applies the patch.");
  }

  runner::ProgramOptions program_;
  bool write_ = false;
  report::Terminal terminal_ = report::Terminal::at(STDERR_FILENO);
  report::Sources sources_;
};

}  // namespace

std::unique_ptr<Command> make_fix_command() { return std::make_unique<FixCommand>(); }

}  // namespace bankshot::cli
