#include "cli/advice.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "fix/advisor.hpp"
#include "model/device.hpp"

namespace bankshot::cli {

binary::Declarations declarations_of(runner::Program& program) {
  const auto& flags = program.options().nvcc_flags;
  const bool all_are_cuda = std::ranges::any_of(flags, [](const std::string& flag) { return flag.starts_with("-x"); });
  binary::Declarations declarations;
  for (const fs::path& source : program.sources()) {
    if (source.extension() != ".cu" && !all_are_cuda) continue;
    try {
      declarations.read(toolchain::read_file(program.compiler().compile(source, {"-ptx", "-G", "-w"})).value_or(""));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its arrays are then described as flat
    }
  }
  return declarations;
}

void add_layout_advice(report::Report& report, runner::Program& program) {
  auto declarations = [&program, known = std::optional<binary::Declarations>()]() mutable -> const auto& {
    try {
      if (!known) known = declarations_of(program);
    } catch (
        const toolchain::Interrupted&) {  // the program has run, so Ctrl-C costs the arrays' shapes and not the report
      known.emplace();
    }
    return *known;
  };
  const auto advisor = std::make_shared<fix::Advisor>(device_named(report.device), declarations);
  report.annotators.emplace_back([advisor](Finding& finding, const LaunchRecord* launch) {
    if (launch != nullptr) advisor->annotate(finding, *launch);
  });
}

}  // namespace bankshot::cli
