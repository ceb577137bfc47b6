#include "report/shown_source.hpp"

#include <algorithm>

namespace bankshot::report {
namespace {

constexpr int context_lines = 5;

bool has(std::string_view line, char brace) { return line.find(brace) != std::string_view::npos; }

}  // namespace

void ShownSource::add(const LaunchRecord& launch) {
  for (const auto* lines : {&launch.lines, &launch.calls}) {
    for (const LineRecord& line : *lines) {
      add_line(line.file, line.line);
      // The counts of a library's kernel go to the host code that called it.
      if (line.line != launch.source.line || line.file != launch.source.file) add_context(line.file, line.line);
    }
  }
  for (const Finding& finding : launch.findings) add(finding);
}

void ShownSource::add(const Finding& finding) {
  add_lines(finding.source, finding.stack);
  for (const RelatedPlace& related : finding.related) add_lines(related.source, related.stack);
}

void ShownSource::add_line(const std::string& file, int number) { shown_[file][number] = sources_.line(file, number); }

void ShownSource::add_lines(const SourceLocation& place, const Stack& stack) {
  add_line(place.file, place.line);
  for (const SourceLocation& caller : user_lines(stack)) add_line(caller.file, caller.line);
}

// Stopping at the first brace each way keeps it inside the function. A file with none, as in Python, gets no context.
void ShownSource::add_context(const std::string& file, int number) {
  if (file.ends_with(".py")) return;
  const auto text = [&](int line) { return sources_.line(file, line); };
  const int last = static_cast<int>(sources_.lines(file).size());
  for (int line = number; line > std::max(1, number - context_lines) && !has(text(line), '{'); --line)
    add_line(file, line - 1);
  for (int line = number; line < std::min(last, number + context_lines) && !has(text(line), '}'); ++line)
    add_line(file, line + 1);
}

}  // namespace bankshot::report
