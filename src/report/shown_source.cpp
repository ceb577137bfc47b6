#include "report/shown_source.hpp"

#include <algorithm>

namespace bankshot::report {
namespace {

constexpr int context_lines = 5;
constexpr int longest_loop = 300;

bool has(std::string_view line, char brace) { return line.find(brace) != std::string_view::npos; }

// Blank lines, and the preprocessor's, belong to whatever block they are in.
std::size_t indent_of(std::string_view line) {
  const std::size_t indent = line.find_first_not_of(" \t");
  return indent != std::string_view::npos && line[indent] == '#' ? std::string_view::npos : indent;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [text](std::string_view word) { return text.starts_with(word); });
}

}  // namespace

void ShownSource::add(const LaunchRecord& launch) {
  for (const auto* lines : {&launch.lines, &launch.calls}) {
    for (const LineRecord& line : *lines) {
      add_line(line.file, line.line);
      // The counts of a library's kernel go to the host code that called it.
      if (line.line == launch.source.line && line.file == launch.source.file) continue;
      add_context(line.file, line.line);
      add_loops_around(line.file, line.line);
    }
  }
  for (const LineShare& share : launch.time.lines) add_line(share.file, share.line);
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

// The whole of each loop that the line is in, going by indentation, which serves for Python too.
void ShownSource::add_loops_around(const std::string& file, int number) {
  if (!in_loops_.emplace(file, number).second) return;
  const auto text = [&](int line) { return sources_.line(file, line); };
  const int last = static_cast<int>(sources_.lines(file).size());
  std::size_t inner = indent_of(text(number));
  if (inner != std::string_view::npos) ++inner;  // the line may be the head of a loop itself
  for (int head = number; head > std::max(0, number - longest_loop) && inner > 0; --head) {
    const std::size_t indent = indent_of(text(head));
    if (indent >= inner) continue;
    inner = indent;
    const std::string_view code = text(head).substr(indent);
    if (starts_with_any(code, {"def ", "__global__", "__device__", "extern "})) return;
    if (!starts_with_any(code, {"for ", "for(", "while ", "while(", "do "})) continue;
    int end = head + 1;
    while (end <= last && end < head + longest_loop && indent_of(text(end)) > indent) ++end;
    if (indent_of(text(end)) == indent && text(end)[indent] == '}') ++end;
    while (indent_of(text(end - 1)) == std::string_view::npos) --end;
    for (int line = head; line < end; ++line) add_line(file, line);
  }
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
