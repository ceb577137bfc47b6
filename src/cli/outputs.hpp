#pragma once

#include <string>
#include <vector>

#include "report/report.hpp"
#include "report/summary.hpp"
#include "runner/program.hpp"

namespace bankshot::cli {

// The files that `run` writes its report to. None of them is ever written over something that is not a report.
class Outputs {
 public:
  std::string json;
  std::string html;
  std::string sarif;

  // Before anything else is done. Throws Error if a report would have nowhere to go. One that would replace the
  // baseline is left out, and the sentence that says so is returned. An older report is struck out at once, so that
  // however the run ends, a script cannot take it for this run's.
  std::string prepare(const runner::ProgramOptions& program, const std::string& baseline);
  // Throws Error if the compiler read one of the files.
  void check_against(const toolchain::Compiler& compiler);

  bool take_standard_output() const;

  void write(const report::Report& report, const report::Summary& summary) const;
  void write_failure(const runner::ProgramOptions& program, const std::string& error) const;

 private:
  std::vector<std::string*> chosen();
};

}  // namespace bankshot::cli
