#include <unistd.h>

#include <iostream>

#include "cli/command.hpp"
#include "model/text.hpp"
#include "report/comparison.hpp"
#include "report/gate.hpp"

namespace bankshot::cli {
namespace {

class DiffCommand : public Command {
 public:
  Usage usage() override {
    return {"diff",
            "Say which of two JSON reports is faster and why, and how each kernel changed",
            "bankshot diff before.json after.json\n"
            "bankshot diff --fail-on all main.json branch.json",
            {
                {"BEFORE", "", "A report from `bankshot run --json`", &before_},
                {"AFTER", "", "A later one", &after_},
                {"--fail-on", "KIND,..", "Exit with 1 if a kernel is worse in these kinds of finding, or in `all`",
                 &fail_on_},
            }};
  }

  int run() override {
    const report::Summary before = report::read_baseline(before_);
    const report::Summary after = report::read_baseline(after_);
    const std::set<FindingKind> failing = parse_kinds(fail_on_);
    if (before.origin.device != after.origin.device) {
      const std::string devices =
          format("{} was made as the {} and {} as the {}", before_, before.origin.device, after_, after.origin.device);
      if (!failing.empty()) throw Error(devices + ", so one cannot gate the other");
      std::cout << "note: " << report::printable(devices) << '\n';
    }
    std::cout << report::comparison(before, after, report::Terminal::at(STDOUT_FILENO));
    int status = 0;
    for (const auto& [kind, diagnostic] : report::regressions(before, after, report::Renaming::followed)) {
      std::cout << diagnostic;
      if (failing.contains(kind)) status = report::status_finding;
    }
    return status;
  }

 private:
  std::string before_;
  std::string after_;
  std::vector<std::string> fail_on_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace bankshot::cli
