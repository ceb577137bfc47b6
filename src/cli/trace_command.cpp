#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/trace_text.hpp"
#include "model/text.hpp"
#include "report/destination.hpp"
#include "report/html.hpp"

namespace bankshot::cli {
namespace {

constexpr std::size_t most_clusters = 4096;
constexpr std::size_t most_kernels_listed = 8;
constexpr std::uint64_t most_elements_listed = 1 << 22;

const ArrayView* array_named(const inquiry::Answer& answer, const std::string& name) {
  const auto found = std::ranges::find(answer.arrays, name, &ArrayView::name);
  return found == answer.arrays.end() ? nullptr : &*found;
}

class TraceCommand : public Command {
 public:
  Usage usage() override {
    return {.name = "trace",
            .summary = "Show what an element of an output was made from, back to the inputs",
            .examples =
                "bankshot trace 'c[3][5]' gemm.cu -- 1024\n"
                "bankshot trace --as 'half o[][8][64]' --launch 2 'o[17][0][5]' ./app\n"
                "bankshot trace 'out[3,5]' python attention.py",
            .options = {{"ELEMENT", "",
                         "A kernel's pointer with subscripts, such as c[3][5] or c[197]; then the program", &words_},
                        {"--launch", "N", "As this launch stores it (default: the last that does)", &launch_},
                        {"--as", "DECLARATION", "The type or shape of an array or a tile, such as 'half a[][64]'",
                         &declarations_},
                        {"--html", "FILE", "Also draw the trace in a self-contained page", &html_}},
            .program = &program_,
            .runs_commands = true,
            .has_subject = true};
  }

  int run() override {
    const ArrayView element = parse_element(words_.front());
    if (element.extents.empty() || std::ranges::min(element.extents) < 0)
      throw Error(format("`{}` does not name an element, as c[3][5] does", words_.front()));
    choose_program(program_, {words_.begin() + 1, words_.end()});
    if (!html_.empty()) report::check_destination(html_, program_.inputs);
    inquiry::Question question{.launch = parse_number(launch_, "--launch"),
                               .declared = parse_declarations(declarations_),
                               .array = element.name,
                               .subscripts = element.extents};
    const std::vector<ArrayView> declared = question.declared;

    Inquirer inquirer(program_);
    const Reply writer = find_writer(inquirer, question);
    const ArrayView& array = *array_named(writer.answer, element.name);
    question.topic = inquiry::Topic::trace;
    question.launch = writer.answer.launch;
    question.offset = *array.address_of(element.extents) - array.begin;
    question.declared.push_back({.name = array.name, .type = array.type});
    question.clusters = writer.answer.writers;
    question.clusters.resize(std::min(question.clusters.size(), most_clusters));

    std::optional<Reply> reply;
    inquirer.ask(question, [&](Reply&& answered) { reply = std::move(answered); });
    if (!reply->answer.trace)
      throw Error(format(
          "cannot trace {}: {}", words_.front(),
          reply->answer.problem.empty() ? "the program made other launches when it ran again" : reply->answer.problem));
    if (writer.answer.writers.size() > most_clusters)
      reply->answer.trace->notes.push_back(format("The trace is incomplete: it follows the first {} of {} blocks.",
                                                  with_commas(most_clusters),
                                                  with_commas(writer.answer.writers.size())));

    if (!inquirer.sampling().empty())
      reply->answer.trace->notes.push_back(format("The trace may be incomplete, since {}.", inquirer.sampling()));

    const TraceText text(*reply, inquirer.shared_names(*reply, declared));
    if (!toolchain::is_standard_output(html_)) std::cout << text.for_terminal(report::Terminal::at(STDOUT_FILENO));
    if (!html_.empty())
      toolchain::write_file(
          html_, [&](std::ostream& out) { report::write_trace_page(out, inquirer.program_name(), text.as_json()); });
    return 0;
  }

 private:
  // The last launch that stores the element. Throws Error with what there is instead.
  Reply find_writer(Inquirer& inquirer, const inquiry::Question& question) const {
    std::optional<Reply> best;
    std::vector<std::string> kernels;
    const auto merit_of = [&](const inquiry::Answer& answer) {
      return !answer.writers.empty()                          ? 3
             : !answer.written.empty()                        ? 2
             : array_named(answer, question.array) != nullptr ? 1
                                                              : 0;
    };
    inquirer.ask(question, [&](Reply&& reply) {
      std::string arrays;
      for (const ArrayView& array : std::span(reply.answer.arrays).first(reply.answer.parameters))
        arrays += format("{}{}", arrays.empty() ? "" : ", ",
                         array.type == ElementType::unknown ? array.name : array.declaration());
      const std::string kernel =
          format("`{}` has {}", report::short_name(reply.launch.kernel), arrays.empty() ? "none" : arrays);
      if (kernels.size() < most_kernels_listed && std::ranges::count(kernels, kernel) == 0) kernels.push_back(kernel);
      if (!best || merit_of(reply.answer) >= merit_of(best->answer)) best = std::move(reply);
    });
    if (!best->answer.writers.empty()) return std::move(*best);

    const ArrayView* array = array_named(best->answer, question.array);
    if (array == nullptr) {
      std::string list;
      for (const std::string& kernel : kernels) list += "\n  " + kernel;
      throw Error(format("{} array `{}`:{}", question.launch ? best->title() + " is given no" : "no kernel is given an",
                         question.array, list));
    }
    if (!inquirer.sampling().empty() && array->address_of(question.subscripts))
      throw Error(format("no block that ran stores {}, but {}", words_.front(), inquirer.sampling()));
    throw Error(why_unwritten(*array, *best, question.subscripts));
  }

  std::string why_unwritten(const ArrayView& array, const Reply& reply, const Subscripts& subscripts) const {
    if (!array.address_of(subscripts)) {
      const bool is_sure = !array.guessed && subscripts.size() == std::max<std::size_t>(array.extents.size(), 1);
      return format("there is no {}: {} has {}{}", words_.front(), reply.title(), array.declaration(),
                    is_sure ? "" : format(", going by its addresses. --as '{}[][N]' gives another shape", array.name));
    }
    const std::vector<Region>& written = reply.answer.written;
    std::uint64_t bytes = 0;
    for (const Region& range : written) bytes += range.bytes;
    const std::uint64_t count = bytes / array.element_bytes();
    const std::string stored = written.empty()                ? format("nothing in `{}`", array.name)
                               : count > most_elements_listed ? counted(count, "other element")
                                                              : "only " + array.set_of(written);
    const auto fault = std::ranges::find(reply.launch.findings, Severity::error, &Finding::severity);
    // With --launch, the others were not looked at.
    const std::string lead = launch_.empty() ? format("no kernel stores {}; {}", words_.front(), reply.title())
                                             : format("{} does not store {}; it", reply.title(), words_.front());
    return format("{} stores {}{}", lead, stored,
                  fault == reply.launch.findings.end()
                      ? ""
                      : format(", and fails at {}: {}", report::short_place(fault->source), fault->message));
  }

  std::vector<std::string> words_;
  std::string launch_;
  std::vector<std::string> declarations_;
  std::string html_;
  runner::ProgramOptions program_;
};

}  // namespace

std::unique_ptr<Command> make_trace_command() { return std::make_unique<TraceCommand>(); }

}  // namespace bankshot::cli
