#include "cli/outputs.hpp"

#include <algorithm>
#include <utility>

#include "model/device.hpp"
#include "model/text.hpp"
#include "report/destination.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/sarif.hpp"

namespace bankshot::cli {
namespace {

void write_to(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (path.empty()) return;
  report::check_destination(path);  // again, since the program may have made the file
  toolchain::write_file(path, write);
}

}  // namespace

std::vector<std::string*> Outputs::chosen() {
  std::vector paths{&json, &html, &sarif};
  std::erase_if(paths, [](const std::string* path) { return path->empty(); });
  return paths;
}

std::string Outputs::prepare(const runner::ProgramOptions& program, const std::string& baseline) {
  std::string remark;
  std::vector<std::string> in_use = program.inputs;
  if (names_a_profile_file(program.run.device)) in_use.push_back(program.run.device);
  in_use.emplace_back("/dev/stdin");
  toolchain::extend(in_use, program.arguments);
  for (std::string* path : chosen()) {
    if (!baseline.empty() && toolchain::is_same_file(*path, baseline)) {
      remark = format("{} is the baseline, so the report was not written there.", std::exchange(*path, ""));
      continue;
    }
    report::check_destination(*path, in_use);
    in_use.push_back(*path);
  }
  if (std::ranges::count_if(chosen(), [](const std::string* path) { return toolchain::is_standard_output(*path); }) > 1)
    throw Error("only one report can go to standard output");

  Outputs older = *this;
  for (std::string* path : older.chosen())
    if (toolchain::is_stream(*path) || !report::holds_a_report(*path)) path->clear();
  older.write_failure(program, "the run did not finish");
  return remark;
}

void Outputs::check_against(const toolchain::Compiler& compiler) {
  for (std::string* path : chosen())
    if (compiler.has_read(*path))
      throw Error(format("will not write a report over {}, which the program includes", std::exchange(*path, "")));
}

bool Outputs::take_standard_output() const {
  return toolchain::is_standard_output(json) || toolchain::is_standard_output(html) ||
         toolchain::is_standard_output(sarif);
}

void Outputs::write(const report::Report& report, const report::Summary& summary) const {
  write_to(json, [&](std::ostream& out) { report::write_json(out, report, summary); });
  write_to(html, [&](std::ostream& out) { report::write_html(out, report, summary); });
  write_to(sarif, [&](std::ostream& out) { report::write_sarif(out, report, summary); });
}

void Outputs::write_failure(const runner::ProgramOptions& program, const std::string& error) const {
  report::Report failure{.program = program.inputs.front(), .exit_code = report::status_failure, .error = error};
  try {
    failure.device = device_named(program.run.device).name;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run has not got as far as a device
  }
  write(failure, {});
}

}  // namespace bankshot::cli
