#include "cli/trace_text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "model/facts/tiles.hpp"
#include "model/library_paths.hpp"
#include "model/text.hpp"
#include "report/serial.hpp"

namespace bankshot::cli {
namespace {

using Ink = report::Terminal::Ink;
using Kind = inquiry::TraceStep::Kind;
using report::to_json;

constexpr std::size_t most_rectangles = 2000;

std::string trimmed(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return std::string(line.substr(0, line.find_last_not_of(" \t") + 1));
}

std::string joined(const std::vector<std::string>& items, std::string_view joint) {
  std::string text;
  for (const std::string& item : items) text += format("{}{}", text.empty() ? "" : joint, item);
  return text;
}

}  // namespace

TraceText::TraceText(const Reply& reply, const repair::SharedNames& tiles)
    : reply_(reply), trace_(*reply.answer.trace), notes_(trace_.notes) {
  origin_ = format("stored at {} by thread {} of block {}, in {}", report::short_place(line_of(trace_.store)),
                   to_string(trace_.thread), to_string(trace_.block), reply.title());
  for (const inquiry::TraceStep& step : trace_.steps) {
    const SourceLocation line = line_of(step.stack);
    rows_.push_back({&step, format("{}:{}", fs::path(line.file).filename().string(), line.line),
                     trimmed(sources_.line(line.file, line.line)), deed_of(step, tiles)});
  }
  for (const Finding& finding : reply.launch.findings) {
    const auto is_there = [&](const inquiry::TraceStep& step) {
      return user_lines(step.stack) == user_lines(finding.stack);
    };
    if (finding.facts_as<facts::MixedMappings>() != nullptr && std::ranges::any_of(trace_.steps, is_there))
      notes_.push_back(format("On line {}, {}.", line_of(finding.stack).line, finding.message));
    if (finding.severity == Severity::error)
      notes_.push_back(format("The launch failed at {}: {}.", report::short_place(finding.source), finding.message));
  }

  std::map<int, const inquiry::ArrayPart*> parts{{trace_.output.array, &trace_.output}};
  for (const inquiry::ArrayPart& input : trace_.inputs) parts[input.array] = &input;
  std::vector<std::string> guessed;
  for (const auto& [array, part] : parts) {
    const ArrayView& view = reply.answer.arrays[array];
    if (!view.guessed) continue;
    guessed.push_back(view.declaration());
    // An array that shares its allocation has no known end.
    const auto starts_elsewhere_in_it = [&](const ArrayView& other) {
      return other.begin != view.begin && other.begin + other.bytes == view.begin + view.bytes;
    };
    if (view.elements() % view.extents.back() == 0 || std::ranges::any_of(reply.answer.arrays, starts_elsewhere_in_it))
      continue;
    const ArrayView flat{view.name, view.begin, view.bytes, view.type};
    notes_.push_back(format("Check the stride of `{}`: rows of {} do not divide its {}. Without rows, that is {}.",
                            view.name, view.extents.back(), counted(view.elements(), "element"),
                            flat.set_of(part->ranges)));
  }
  if (!guessed.empty())
    shapes_ = format("That is in the rows that the kernel steps by, right or wrong: {}. --as gives the true ones.",
                     joined(guessed, ", "));
}

// The caller of a function that is only a line of assembly.
SourceLocation TraceText::line_of(const Stack& stack) {
  const SourceLocation lead = lead_of(stack);
  if (const auto callers = user_lines(reply_.launch.call.frames); is_generated(lead.file) && !callers.empty())
    return callers.front();
  const std::vector<SourceLocation> lines = user_lines(stack);
  const auto own = std::ranges::find(lines, SourceLocation{lead.file, lead.line});
  const auto telling = std::find_if(own, lines.end(), [this](const SourceLocation& line) {
    const std::string code = trimmed(sources_.line(line.file, line.line));
    return !code.starts_with("asm") && !code.starts_with(':') && !code.starts_with('"');
  });
  return telling == lines.end() ? lead : *telling;
}

std::string TraceText::threads_of(const Subscripts& threads) const {
  const Dim3 block = reply_.launch.block;
  const std::string_view noun = threads.size() == 1 ? "thread" : "threads";
  if (block.x == block.volume()) return format("{} {}", noun, index_list(threads));
  std::array<std::set<std::int64_t>, 3> axes;
  for (const std::int64_t thread : threads)
    for (int axis = 0; axis < 3; ++axis) axes[axis].insert(block.index_of(thread)[axis]);
  if (axes[0].size() * axes[1].size() * axes[2].size() != threads.size()) return counted(threads.size(), "thread");
  std::vector<std::string> lists;
  lists.reserve(3);
  for (int axis = 0; axis < (block.z > 1 ? 3 : 2); ++axis)
    lists.push_back(format("{}={}", "xyz"[axis], index_list(Subscripts(axes[axis].begin(), axes[axis].end()))));
  return format("{} {}", noun, joined(lists, " "));
}

std::string TraceText::deed_of(const inquiry::TraceStep& step, const repair::SharedNames& tiles) const {
  const std::string global = step.global ? reply_.answer.arrays[step.global->array].set_of(step.global->ranges) : "";
  const std::string shared = tiles.describe(step.shared, user_lines(step.stack));
  const std::string& memory = global.empty() ? shared : global;
  const std::string operations = joined(step.operations, ", ");
  const bool names_elements = memory.find('[') != std::string::npos;
  std::string deed;
  switch (step.kind) {
    case Kind::computes:
    case Kind::multiplies: deed = step.values.empty() ? operations : format("{} -> {}", operations, step.values); break;
    case Kind::shuffles: return format("{} from {}", operations, threads_of(step.threads));
    case Kind::loads:
      deed = format("{} {}{}", operations == "ld" ? "load" : operations, names_elements ? "" : "from ", memory);
      break;
    case Kind::stores:
      deed = format("{} {}{}", operations == "st" ? "store" : operations, names_elements ? "" : "to ", memory);
      break;
    case Kind::updates: deed = format("{} on {}", operations, memory); break;
    case Kind::copies: {
      const auto [from, to] = step.reads_global ? std::pair(global, shared) : std::pair(shared, global);
      deed = global.empty() ? format("{} to {}", operations, shared) : format("{} {} to {}", operations, from, to);
    }
  }
  return format("{}, in {}", deed, threads_of(step.threads));
}

std::string TraceText::for_terminal(const report::Terminal& terminal) const {
  using report::printable;
  std::string text =
      format("{}, {}\n\n", terminal.paint(Ink::bold, printable(format("{} = {}", trace_.element, trace_.value))),
             printable(origin_));
  text += terminal.paint(Ink::green, printable(format("{} {}", trace_.element, trace_.summary))) + '\n';
  if (!shapes_.empty()) text += printable(shapes_) + '\n';
  for (const std::string& note : notes_) text += terminal.paint(Ink::yellow, printable(note)) + '\n';

  text += "\nThe way back:\n";
  std::size_t width = 0;
  for (const Row& row : rows_) width = std::max(width, row.place.size());
  std::string previous;
  for (const auto& [step, place, code, deed] : rows_) {
    std::string indent;
    for (int level = 0; level < step->depth; ++level) indent += "| ";
    std::string first_indent = indent;
    if (step->starts_branch) first_indent.replace(indent.size() - 2, 1, "+");
    std::string label = terminal.paint(Ink::faint, printable(format("{:{}}", place, width)));
    const auto add_line = [&](const std::string& words) {
      text += format("{}  {}{}\n", std::exchange(label, std::string(width, ' ')), std::exchange(first_indent, indent),
                     words);
    };
    // Moves speak for themselves, but arithmetic is known by its source.
    if (step->kind <= Kind::multiplies && !code.empty() && place != previous)
      add_line(terminal.paint(Ink::faint, code));
    add_line(printable(deed));
    if (!step->formula.empty()) add_line(terminal.paint(Ink::green, printable("the first is " + step->formula)));
    previous = step->kind <= Kind::multiplies ? place : "";
  }
  return text;
}

// An array as rows of its last dimension, with the rectangles that the trace touches.
std::string TraceText::map_of(const inquiry::ArrayPart& part, std::string_view role) const {
  const ArrayView& view = reply_.answer.arrays[part.array];
  const std::int64_t columns = view.extents.empty() ? view.elements() : view.extents.back();
  std::int64_t rows = 1;
  for (std::size_t axis = 0; axis + 1 < view.extents.size(); ++axis) rows *= view.extents[axis];

  std::vector<std::array<std::int64_t, 4>> rectangles;  // row, column, height and width
  for (const auto [begin, bytes] : part.ranges) {
    for (std::uint64_t at = begin; at < begin + bytes && rectangles.size() < most_rectangles;
         at += view.element_bytes()) {
      const Subscripts subscripts = view.subscripts_of(at);
      std::int64_t row = 0;
      for (std::size_t axis = 0; axis + 1 < subscripts.size(); ++axis)
        row = row * view.extents[axis] + subscripts[axis];
      const std::int64_t column = subscripts.back();
      auto* last = rectangles.empty() ? nullptr : &rectangles.back();
      if (last != nullptr && (*last)[2] == 1 && (*last)[0] == row && (*last)[1] + (*last)[3] == column)
        ++(*last)[3];
      else if (last != nullptr && (*last)[3] == 1 && (*last)[1] == column && (*last)[0] + (*last)[2] == row)
        ++(*last)[2];
      else
        rectangles.push_back({row, column, 1, 1});
    }
  }
  std::vector<std::string> items;
  items.reserve(rectangles.size());
  for (const auto& [row, column, height, width] : rectangles)
    items.push_back(format("[{},{},{},{}]", row, column, height, width));
  return format(R"({{"role":"{}","declaration":{},"elements":{},"rows":{},"columns":{},"rectangles":[{}]}})", role,
                to_json(view.declaration()), to_json(view.set_of(part.ranges)), rows, columns, joined(items, ","));
}

std::string TraceText::as_json() const {
  constexpr std::array kinds{"computes", "multiplies", "shuffles", "loads", "stores", "copies", "updates"};
  std::vector<std::string> notes, steps, maps{map_of(trace_.output, "output")};
  notes.reserve(notes_.size());
  steps.reserve(rows_.size());
  for (const std::string& note : notes_) notes.push_back(to_json(note));
  for (const auto& [step, place, code, deed] : rows_)
    steps.push_back(format(R"({{"kind":"{}","depth":{},"branch":{},"place":{},"code":{},"deed":{},"formula":{}}})",
                           kinds[static_cast<int>(step->kind)], step->depth, step->starts_branch, to_json(place),
                           to_json(code), to_json(deed), to_json(step->formula)));
  for (const inquiry::ArrayPart& input : trace_.inputs) maps.push_back(map_of(input, "input"));
  return format(
      R"({{"element":{},"value":{},"origin":{},"summary":{},"shapes":{},"notes":[{}],"steps":[{}],"maps":[{}]}})",
      to_json(trace_.element), to_json(trace_.value), to_json(origin_), to_json(trace_.summary), to_json(shapes_),
      joined(notes, ","), joined(steps, ","), joined(maps, ","));
}

}  // namespace bankshot::cli
