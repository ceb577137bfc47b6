#include "report/callers.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "model/library_paths.hpp"

namespace bankshot::report {

void charge_to_caller(Finding& finding) {
  if (user_lines(finding.call.frames).empty()) return;
  if (finding.stack.empty() && !finding.source.file.empty()) return;
  if (!user_lines(finding.stack).empty()) return;
  finding.stack.insert(finding.stack.end(), finding.call.frames.begin(), finding.call.frames.end());
  finding.source = place_of(finding.stack);
}

void charge_to_caller(LaunchRecord& launch, std::span<const std::string> library_roots) {
  const std::vector<SourceLocation> callers = user_lines(launch.call.frames);
  if (callers.empty()) return;
  std::map<std::string, bool> verdicts;
  const auto is_foreign = [&](const std::string& file) {
    const auto [verdict, is_new] = verdicts.try_emplace(file);
    // Nobody can add line information to what a kernel language of Python's compiles.
    if (is_new)
      verdict->second = file.empty() ? callers.front().file.ends_with(".py") : is_library(file, library_roots);
    return verdict->second;
  };
  if (!is_foreign(launch.source.file)) return;
  const SourceLocation& caller = launch.source = callers.front();

  LineRecord sum{caller.file, caller.line};
  const std::size_t moved = std::erase_if(launch.lines, [&](const LineRecord& line) {
    const bool moves = is_foreign(line.file) || (line.file == caller.file && line.line == caller.line);
    if (moves) sum += line;
    return moves;
  });
  if (moved > 0) launch.lines.push_back(sum);

  for (Finding& finding : launch.findings) {
    if (!is_foreign(finding.source.file)) continue;
    if (finding.stack.empty()) finding.stack = {{.source = finding.source, .library = true}};
    finding.call = launch.call;
    charge_to_caller(finding);
  }
  for (SharedUse& use : launch.shared_uses)
    for (AccessPattern& pattern : use.patterns)
      if (is_foreign(pattern.source.file)) pattern.source = caller;
}

bool is_frameworks_own(const std::string& kernel) {
  constexpr std::size_t inductors_prefix = std::string_view("triton_poi").size();  // or triton_red, and so on
  // CuPy's, and then Taichi's.
  constexpr std::array prefixes{
      "cupy_",         "cupyx_",        "runtime_initialize", "runtime_get_memory_requirements",
      "snode_reader_", "snode_writer_", "tensor_to_ext_arr_", "ext_arr_to_tensor_"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return kernel.starts_with(prefix); }) ||
         (kernel.starts_with("triton_") && kernel.find("_fused") == inductors_prefix);
}

}  // namespace bankshot::report
