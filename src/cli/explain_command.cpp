#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "cli/bank_diagram.hpp"
#include "cli/command.hpp"
#include "layout/wording.hpp"
#include "model/text.hpp"
#include "repair/advisor.hpp"
#include "repair/evidence.hpp"
#include "repair/project.hpp"
#include "report/terminal.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;

SourceLocation parse_place(const std::string& word) {
  const std::size_t colon = word.rfind(':');
  const std::string digits = colon == std::string::npos ? "" : word.substr(colon + 1);
  if (digits.empty() || digits.size() > 9 || digits.find_first_not_of("0123456789") != std::string::npos)
    throw Error(format("`{}` does not name a line, as transpose.cu:20 does", word));
  return {word.substr(0, colon), std::stoi(digits)};
}

bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code missing;
  return fs::equivalent(one, other, missing);
}

std::string_view noun_for(const AccessPattern& pattern) {
  switch (pattern.form.kind) {
    case AccessKind::atomic: return "atomics on";
    case AccessKind::matrix_load: return "ldmatrix from";
    case AccessKind::matrix_store: return "stmatrix to";
    case AccessKind::async_store: return "cp.async to";
    default: return writes(pattern.form.kind) ? "stores to" : "loads from";
  }
}

class ExplainCommand : public Command {
 public:
  Usage usage() override {
    return {"explain",
            "Draw the lanes of one line's shared accesses against the 32 banks",
            "bankshot explain transpose.cu:20 -- 1024\n"
            "bankshot explain --kernel gemm tiles.cuh:57 main.cu",
            {{"FILE:LINE", "", "The line; then any other sources of the program, or the program itself", &words_}},
            &program_};
  }

  int run() override {
    const SourceLocation place = parse_place(words_.front());
    choose_inputs(place.file);
    adopt_project(program_);
    program_.run.all_patterns = true;
    runner::Program program(program_);
    program_.run.device = program.options().run.device;
    const report::Report report = program.run({.output = "/dev/null"});
    repair::Evidence evidence;
    report.read({.on_launch = [&](LaunchRecord&& launch) { evidence.add(std::move(launch)); },
                 .on_finding = [&](const Finding& finding) { evidence.add(finding); }});
    for (const auto& [key, bug] : evidence.bugs)
      if (bug.kind == FindingKind::unsupported) throw Error(bug.message, bug.source);

    const SourceLocation line = recorded_line(place, evidence);
    std::cout << format("{} {}\n", terminal_.paint(Ink::faint, format("{:5} |", line.line)),
                        sources_.line(line.file, line.line));
    const binary::Declarations declarations = repair::declarations_of(program);
    const std::unique_ptr<source::Code> code = repair::code_of(program);
    repair::Advisor advisor(
        device_named(program_.run.device), [&]() -> const auto& { return declarations; },
        [&]() -> const auto& { return *code; });
    for (const repair::Evidence::Kernel& kernel : evidence.kernels)
      for (const SharedUse& use : kernel.record.shared_uses)
        for (const layout::Tile& tile : layout::tiles_of(use, kernel.record, declarations))
          explain(line, tile, use, kernel, advisor);
    if (evidence.bugs.empty()) return 0;
    std::cerr << '\n'
              << report::diagnostic(evidence.bugs.begin()->second, sources_, report::Terminal::at(STDERR_FILENO));
    return report::status_finding;
  }

 private:
  void choose_inputs(const std::string& file) {
    std::vector<std::string>& inputs = program_.inputs = {words_.begin() + 1, words_.end()};
    const bool has_program =
        inputs.size() == 1 && !toolchain::is_source(inputs[0]) && access(inputs[0].c_str(), X_OK) == 0;
    const bool is_named = std::ranges::any_of(inputs, [&](const auto& input) { return is_same_file(input, file); });
    if (toolchain::is_source(file) && !has_program && !is_named) inputs.insert(inputs.begin(), file);
    if (inputs.empty()) throw Error(format("{} is not a whole program: name the .cu files after it", file));
  }

  // With the file spelt as the compiler has it.
  static SourceLocation recorded_line(const SourceLocation& place, const repair::Evidence& evidence) {
    std::set<SourceLocation> lines;
    for (const repair::Evidence::Kernel& kernel : evidence.kernels)
      for (const SharedUse& use : kernel.record.shared_uses)
        for (const AccessPattern& pattern : use.patterns) {
          lines.insert(pattern.source);
          lines.insert(pattern.callers.begin(), pattern.callers.end());
        }
    std::string others;
    for (const SourceLocation& line : lines) {
      if (!is_same_file(line.file, place.file)) continue;
      if (line.line == place.line) return line;
      others += format("{}{}", others.empty() ? "" : ", ", line.line);
    }
    throw Error(others.empty() ? "no lane accessed shared memory from this file"
                               : format("no lane accessed shared memory from this line; these lines did: {}", others),
                place);
  }

  void explain(const SourceLocation& line, const layout::Tile& tile, const SharedUse& use,
               const repair::Evidence::Kernel& kernel, repair::Advisor& advisor) const {
    std::map<AccessForm, std::vector<AccessPattern>> forms;
    for (const AccessPattern& pattern : tile.patterns)
      if (pattern.source == line || std::ranges::count(pattern.callers, line) != 0)
        forms[pattern.form].push_back(pattern);
    if (forms.empty()) return;

    layout::LineAdvice advice = advisor.advice_for(tile, use, kernel.record);
    const layout::Proposal* best = advice.best() && advice.tile().address == tile.address ? &*advice.best() : nullptr;
    const AccessPattern* conflicting = nullptr;
    for (const auto& [form, patterns] : forms) {
      const double conflicts = layout::conflicts_of(patterns);
      if (conflicts != 0) conflicting = &patterns.front();
      std::cout << format("\n{} {}\n", terminal_.paint(Ink::bold, report::short_place(line) + ':'),
                          report::printable(format("{}-byte {} {} in `{}`, launch {}: {}", form.width,
                                                   noun_for(patterns.front()), tile.title(),
                                                   report::short_name(kernel.record.kernel), kernel.first_launch,
                                                   conflicts == 0 ? "conflict-free" : "bank conflicts")))
                << explain_access(tile, patterns, best, terminal_);
    }
    if (conflicting == nullptr) return;
    std::cout << '\n' << terminal_.paragraph(" fix: ", report::printable(advice.on(conflicting->source)), Ink::green);
  }

  std::vector<std::string> words_;
  runner::ProgramOptions program_;
  report::Terminal terminal_ = report::Terminal::at(STDOUT_FILENO);
  report::Sources sources_;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace bankshot::cli
