#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/command.hpp"
#include "cli/hardware.hpp"
#include "cli/outputs.hpp"
#include "model/device.hpp"
#include "model/text.hpp"
#include "repair/advisor.hpp"
#include "report/gate.hpp"
#include "report/hierarchy.hpp"
#include "report/line_tables.hpp"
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
            "bankshot run ctest --test-dir build\n"
            "bankshot run --fail-on bank-conflict,uncoalesced --baseline main.json test.cu",
            {
                {"FILE", "", "Source files; or a built program or a command, and its arguments", &program_.inputs},
                {"--all", "", "Show every finding and launch, not one screenful", &everything_},
                {"--lines", "", "Show the counts of each source line", &lines_},
                {"--cache-model", "", "Also estimate L1, L2 and DRAM traffic; slower", &program_.run.cache_model},
                {"--hardware", "", "Also run on a GPU under Nsight Compute, and show both counts", &hardware_},
                {"--json", "FILE", "Write the report as JSON", &outputs_.json},
                {"--html", "FILE", "Write the report as one self-contained page", &outputs_.html},
                {"--sarif", "FILE", "Write the findings for code scanning", &outputs_.sarif},
                {"--fail-on", "KIND,..", "Exit with 1 on these kinds of finding too, or on `all`", &fail_on_},
                {"--baseline", "FILE", "Exit with 1 on what is worse than in this JSON report", &baseline_},
            },
            &program_,
            true};
  }

  int run() override {
    const std::string remark = outputs_.prepare(program_, baseline_);
    const int status = run_or_record_failure();
    if (!remark.empty()) std::cerr << terminal_.paragraph("note: ", report::printable(remark));
    return status;
  }

 private:
  int run_or_record_failure() try { return analyse(); } catch (const Error& error) {
    if (!has_reported_) outputs_.write_failure(program_, error.what());
    throw;
  }

  // Occupancy and limits are the device's, so the figures of two devices do not compare.
  void adopt_device_of(const report::Summary& baseline) {
    std::string& device = program_.run.device;
    const std::string& own = baseline.origin.device;
    const bool is_built_in = std::ranges::count(device_profiles(), own, &DeviceProfile::name) != 0;
    if (device.empty() && is_built_in) device = own;
    if (device.empty()) throw Error(format("{} was made as the {}: give its profile to --device", baseline_, own));
    if (const std::string& asked = device_named(device).name; asked != own)
      throw Error(format("{} was made as the {}, and cannot be a baseline for the {}", baseline_, own, asked));
  }

  int analyse() {
    std::optional<report::Summary> baseline;
    if (!baseline_.empty()) adopt_device_of(baseline.emplace(report::read_baseline(baseline_)));
    const report::Gate gate{parse_kinds(fail_on_), baseline ? &*baseline : nullptr};
    const fs::path profiler = hardware_ ? find_profiler() : fs::path();

    runner::Program program(program_);
    program.executable();
    if (!program.is_prebuilt()) outputs_.check_against(program.compiler());
    std::cerr << report::printable(program.warnings());
    report::Report report = program.run({.output = outputs_.take_standard_output() ? toolchain::own_errors : ""});
    repair::add_layout_advice(report, program);
    const report::Summary summary = report::summarise(report);
    const report::Verdict verdict = report::judge(gate, summary, report.ending);
    report.exit_code = verdict.status;

    std::cerr << '\n'
              << (lines_ ? report::line_tables(report, terminal_) : "")
              << (program_.run.cache_model ? report::hierarchy_table(report, terminal_) : "")
              << report::terminal_report(report, summary, terminal_, everything_) << verdict.reasons;
    has_reported_ = true;
    outputs_.write(report, summary);
    if (hardware_) std::cerr << compare_with_hardware(program, report, profiler, terminal_);
    return verdict.status;
  }

  runner::ProgramOptions program_;
  bool everything_ = false;
  bool lines_ = false;
  bool hardware_ = false;
  Outputs outputs_;
  std::vector<std::string> fail_on_;
  std::string baseline_;
  bool has_reported_ = false;
  report::Terminal terminal_ = report::Terminal::at(STDERR_FILENO);
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace bankshot::cli
