#include "report/diagnostic.hpp"

#include <algorithm>
#include <span>

#include "model/text.hpp"

namespace bankshot::report {
namespace {

using Ink = Terminal::Ink;

constexpr std::string_view indent = "      ";
constexpr std::size_t most_callers_shown = 6;

bool is_same_line(const SourceLocation& one, const SourceLocation& other) {
  return one.line == other.line && one.file == other.file;
}

std::string label_of(const Finding& finding) {
  const std::string title = title_of(finding.kind);
  const bool is_milder_than_a_bug = is_correctness(finding.kind) && finding.severity != Severity::error;
  return is_milder_than_a_bug ? format("{} ({}):", title, name_of(finding.severity)) : title + ':';
}

std::string clipped(std::string_view line) {
  constexpr std::size_t longest = 240;
  return line.size() <= longest ? std::string(line) : printable(std::string(line.substr(0, longest))) + "...";
}

std::string excerpt(const SourceLocation& place, Sources& sources, const Terminal& terminal) {
  const std::string_view line = sources.line(place.file, place.line);
  return line.empty() ? "" : format("{} {}\n", terminal.paint(Ink::faint, format("{:5} |", place.line)), clipped(line));
}

// The access itself, when the finding leads with a call.
std::string innermost_line(const Finding& finding, Sources& sources, const Terminal& terminal) {
  if (is_same_line(lead_of(finding), finding.source)) return "";
  const Frame& frame = *std::ranges::find(finding.stack, false, &Frame::library);
  const std::string function = frame.function.empty() ? "the function that it calls" : format("`{}`", frame.function);
  return terminal.paragraph(indent, format("{}: inside {}", short_place(frame.source), printable(function))) +
         excerpt(frame.source, sources, terminal);
}

// The user's lines that led to the leading one, and whether any of them is in doubt.
std::string callers(const Stack& stack, const Terminal& terminal) {
  const std::vector<SourceLocation> lines = user_lines(stack);
  const auto is_lead = [lead = lead_of(stack)](const SourceLocation& line) { return is_same_line(line, lead); };
  const auto lead = std::ranges::find_if(lines, is_lead);
  std::span outer(lead == lines.end() ? lead : lead + 1, lines.end());

  std::string list;
  if (outer.size() > most_callers_shown) {
    list = format("{}, ...", short_place(outer.front()));
    outer = outer.last(most_callers_shown - 1);
  }
  for (const SourceLocation& line : outer) list += (list.empty() ? "" : ", ") + short_place(line);
  std::string text = list.empty() ? "" : terminal.paragraph(indent, "called from " + list);
  if (const auto guess = std::ranges::find_if(stack, &Frame::guessed); guess != stack.end())
    text += terminal.paragraph(
        indent,
        format("{} is a guess: the compiler's line table does not say which call this is", short_place(guess->source)));
  return text;
}

}  // namespace

std::string title_of(FindingKind kind) {
  std::string title(name_of(kind));
  std::ranges::replace(title, '-', ' ');
  return title;
}

std::string headline(const Finding& finding, const Terminal& terminal) {
  return format("{} {} {}\n", terminal.paint(Ink::bold, short_place(lead_of(finding)) + ':'),
                terminal.paint(finding.severity == Severity::error ? Ink::red : Ink::yellow, label_of(finding)),
                printable(finding.message));
}

std::string diagnostic(const Finding& finding, Sources& sources, const Terminal& terminal, std::string_view context) {
  const SourceLocation lead = lead_of(finding);
  std::string text = headline(finding, terminal) + excerpt(lead, sources, terminal) +
                     innermost_line(finding, sources, terminal) + callers(finding.stack, terminal);
  if (!finding.cause.empty()) text += terminal.paragraph(indent, printable(finding.cause));
  for (const RelatedPlace& related : finding.related) {
    const bool in_same_call =
        is_same_line(lead_of(related.stack), lead) && !is_same_line(related.source, finding.source);
    const SourceLocation place = related.stack.empty() || in_same_call ? related.source : lead_of(related.stack);
    text +=
        terminal.paragraph(indent, (place.file.empty() ? "" : short_place(place) + ": ") + printable(related.message));
    if (!is_same_line(place, lead)) text += excerpt(place, sources, terminal);
    if (user_lines(related.stack) != user_lines(finding.stack)) text += callers(related.stack, terminal);
  }
  if (!context.empty()) text += format("{}{}\n", indent, terminal.paint(Ink::faint, context));
  if (!finding.advice.empty()) text += terminal.paragraph(" fix: ", printable(finding.advice), Ink::green);
  return text;
}

}  // namespace bankshot::report
