#include <unistd.h>

#include <iostream>

#include "cli/advice.hpp"
#include "cli/command.hpp"
#include "cli/hardware.hpp"
#include "model/text.hpp"
#include "report/gate.hpp"
#include "report/hierarchy.hpp"
#include "report/html.hpp"
#include "report/sarif.hpp"
#include "report/terminal.hpp"

namespace bankshot::cli {
namespace {

class RunCommand : public Command {
 public:
  Usage usage() override {
    return {"run",
            "Run a CUDA program on the CPU and report what a GPU would count",
            "bankshot run transpose.cu -- 1024\n"
            "bankshot run -Iinclude -DTILE=32 -rdc=true main.cu kernels.cu\n"
            "bankshot run --kernel gemm --launches 1 --html report.html ./prebuilt\n"
            "bankshot run --fail-on bank-conflict,uncoalesced --baseline main.json test.cu",
            {
                {"FILE", "", "Source files, or one program built with -cudart shared -lineinfo", &program_.inputs},
                {"--all", "", "Show every finding and launch, not one screenful", &everything_},
                {"--lines", "", "Show the counts of each source line", &lines_},
                {"--cache-model", "", "Also estimate L1, L2 and DRAM traffic; slower", &program_.run.cache_model},
                {"--hardware", "", "Also run on a GPU under Nsight Compute, and show both counts", &hardware_},
                {"--json", "FILE", "Write the report as JSON", &json_},
                {"--html", "FILE", "Write the report as one self-contained page", &html_},
                {"--sarif", "FILE", "Write the findings for code scanning", &sarif_},
                {"--fail-on", "KIND,..", "Exit with 1 on these kinds of finding too, or on `all`", &fail_on_},
                {"--baseline", "FILE", "Exit with 1 on what is worse than in this JSON report", &baseline_},
            },
            &program_};
  }

  int run() override {
    check_outputs();
    std::optional<report::Summary> baseline;
    if (!baseline_.empty()) baseline = report::summarise_json(baseline_);
    const report::Gate gate{parse_kinds(fail_on_), baseline ? &*baseline : nullptr};

    const fs::path profiler = hardware_ ? find_profiler() : fs::path();
    runner::Program program(program_);
    report::Report report = run_or_record_failure(program);
    add_layout_advice(report, program);
    const report::Summary summary = report::summarise(report);
    const report::Verdict verdict = report::judge(gate, summary, report.ending);
    report.exit_code = verdict.status;

    const auto terminal = report::Terminal::at(STDERR_FILENO);
    std::cerr << '\n'
              << (lines_ ? report::line_tables(report, terminal) : "")
              << (program_.run.cache_model ? report::hierarchy_table(report, terminal) : "")
              << report::terminal_report(report, summary, terminal, everything_) << verdict.reasons;
    write_outputs(report, summary);
    if (hardware_) std::cerr << compare_with_hardware(program, report, profiler, terminal);
    return verdict.status;
  }

 private:
  void check_outputs() const {
    for (const std::string& output : {json_, html_, sarif_}) {
      if (output.empty()) continue;
      if (toolchain::is_source(output))
        throw Error(format("will not write a report over {}: is the report's name missing?", output));
      toolchain::check_writable(output);
    }
  }

  // A script must not take the last run's report for this one's.
  report::Report run_or_record_failure(runner::Program& program) const try {
    return program.run();
  } catch (const Error& error) {
    if (json_ != baseline_ || json_.empty()) {
      write_outputs({.program = program_.inputs.front(),
                     .device = program_.run.device,
                     .exit_code = report::status_failure,
                     .error = error.what()},
                    {});
    }
    throw;
  }

  void write_outputs(const report::Report& report, const report::Summary& summary) const {
    if (!json_.empty()) toolchain::write_file(json_, [&](std::ostream& out) { report::write_json(out, report); });
    if (!html_.empty())
      toolchain::write_file(html_, [&](std::ostream& out) { report::write_html(out, report, summary); });
    if (!sarif_.empty())
      toolchain::write_file(sarif_, [&](std::ostream& out) { report::write_sarif(out, report, summary); });
  }

  runner::ProgramOptions program_;
  bool everything_ = false;
  bool lines_ = false;
  bool hardware_ = false;
  std::string json_;
  std::string html_;
  std::string sarif_;
  std::vector<std::string> fail_on_;
  std::string baseline_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace bankshot::cli
