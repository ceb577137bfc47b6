#include "report/wording/phrases.hpp"

#include <filesystem>
#include <utility>

#include "model/library_paths.hpp"
#include "model/text.hpp"

namespace bankshot::report {
namespace {

bool updates(AccessKind kind) { return kind == AccessKind::atomic || kind == AccessKind::mbarrier; }

}  // namespace

std::string name_of(const facts::Buffer& buffer) {
  if (buffer.space == Space::shared)
    return format("{}shared array `{}`", buffer.dynamic ? "dynamic " : "", buffer.name);
  if (buffer.space == Space::local)
    return buffer.name.empty() ? "the thread's local memory" : format("local array `{}`", buffer.name);
  const std::vector<SourceLocation> callers = user_lines(buffer.made_by.frames);
  if (!callers.empty() && callers.front().file.ends_with(".py"))
    return format("the array allocated at {}", line_seen_from(callers.front(), {}));
  return callers.empty() ? buffer.name : format("{} ({})", buffer.name, line_seen_from(callers.front(), {}));
}

std::string line_seen_from(const SourceLocation& place, const SourceLocation& from) {
  if (is_generated(place.file)) return "a line of generated code";
  if (place.file == from.file) return format("line {}", place.line);
  return format("{}:{}", std::filesystem::path(place.file).filename().string(), place.line);
}

RelatedPlace related_place(const Stack& stack, std::string message) {
  return {place_of(stack), std::move(message), stack};
}

std::string_view verb_of(AccessKind kind) { return updates(kind) ? "update" : writes(kind) ? "write" : "read"; }

std::string_view gerund_of(AccessKind kind) {
  return updates(kind) ? "updating" : writes(kind) ? "writing" : "reading";
}

}  // namespace bankshot::report
