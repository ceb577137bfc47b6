#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "cli/bank_diagram.hpp"
#include "cli/inquiry.hpp"
#include "cli/sector_diagram.hpp"
#include "layout/wording.hpp"
#include "model/text.hpp"
#include "repair/advisor.hpp"
#include "repair/evidence.hpp"
#include "repair/project.hpp"
#include "report/terminal.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;

using toolchain::is_same_file;

std::string_view noun_for(AccessKind kind) {
  switch (kind) {
    case AccessKind::atomic: return "atomics on";
    case AccessKind::matrix_load: return "ldmatrix from";
    case AccessKind::matrix_store: return "stmatrix to";
    case AccessKind::async_store: return "cp.async to";
    case AccessKind::async_load: return "cp.async from";
    default: return writes(kind) ? "stores to" : "loads from";
  }
}

class ExplainCommand : public Command {
 public:
  Usage usage() override {
    return {
        .name = "explain",
        .summary = "Draw the lanes of one line's accesses against the banks or the sectors",
        .examples =
            "bankshot explain transpose.cu:20 -- 1024\n"
            "bankshot explain --kernel gemm tiles.cuh:57 main.cu\n"
            "bankshot explain softmax.py:14 python softmax.py",
        .options = {{"PLACE", "", "FILE:LINE; then any other sources of the program, or the program itself", &words_}},
        .program = &program_,
        .runs_commands = true,
        .has_subject = true};
  }

  int run() override {
    const SourceLocation place = parse_place(words_.front());
    choose_program(program_, {words_.begin() + 1, words_.end()}, place.file);
    program_.run.inquiry =
        pack(inquiry::Question{.topic = inquiry::Topic::sectors, .line = {fs::absolute(place.file), place.line}});
    program_.run.all_patterns = true;
    runner::Program program(program_);
    program_.run.device = program.options().run.device;
    const report::Report report = program.run({.output = "/dev/null"});
    repair::Evidence evidence;
    const auto on_launch = [&](LaunchRecord&& launch) {
      note_global_accesses(launch);
      evidence.add(std::move(launch));
    };
    report.read({.on_launch = on_launch, .on_finding = [&](const Finding& finding) { evidence.add(finding); }});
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
        for (const layout::Tile& tile : repair::named_tiles_of(use, kernel.record, declarations, *code))
          explain(line, tile, use, kernel, advisor);
    for (const Reply& reply : replies_) explain_sectors(line, reply);
    if (evidence.bugs.empty()) return 0;
    std::cerr << '\n'
              << report::diagnostic(evidence.bugs.begin()->second, sources_, report::Terminal::at(STDERR_FILENO));
    return report::status_finding;
  }

 private:
  // Of each kernel, the first launch in which the line has any.
  void note_global_accesses(const LaunchRecord& launch) {
    if (launch.answer.empty() ||
        std::ranges::any_of(replies_, [&](const Reply& any) { return any.launch.symbol == launch.symbol; }))
      return;
    inquiry::Answer answer = inquiry::answer_in(launch.answer);
    global_lines_.insert(answer.lines.begin(), answer.lines.end());
    if (!answer.accesses.empty())
      replies_.push_back({{.kernel = launch.kernel, .symbol = launch.symbol}, std::move(answer)});
  }

  void explain_sectors(const SourceLocation& line, const Reply& reply) const {
    for (const inquiry::GlobalAccess& access : reply.answer.accesses) {
      const ArrayView& array = reply.answer.arrays[access.array];
      std::cout << format("\n{} {}\n", terminal_.paint(Ink::bold, report::short_place(line) + ':'),
                          report::printable(
                              format("{}-byte {} global `{}` in `{}`, launch {}: the request with the most sectors",
                                     access.width, noun_for(access.kind), array.name,
                                     report::short_name(reply.launch.kernel), reply.answer.launch)))
                << sector_diagram(access, array, terminal_);
    }
  }

  // With the file spelt as the compiler has it.
  SourceLocation recorded_line(const SourceLocation& place, const repair::Evidence& evidence) const {
    std::set<SourceLocation> lines = global_lines_;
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
    throw Error(others.empty()
                    ? "no lane accessed shared or global memory from this file"
                    : format("no lane accessed shared or global memory from this line; these lines did: {}", others),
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
                                                   noun_for(form.kind), tile.title(),
                                                   report::short_name(kernel.record.kernel), kernel.first_launch,
                                                   conflicts == 0 ? "conflict-free" : "bank conflicts")))
                << explain_access(tile, patterns, best, terminal_);
    }
    if (conflicting == nullptr) return;
    std::cout << '\n' << terminal_.paragraph(" fix: ", report::printable(advice.on(conflicting->source)), Ink::green);
  }

  std::vector<std::string> words_;
  runner::ProgramOptions program_;
  std::vector<Reply> replies_;
  std::set<SourceLocation> global_lines_;
  report::Terminal terminal_ = report::Terminal::at(STDOUT_FILENO);
  report::Sources sources_;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace bankshot::cli
