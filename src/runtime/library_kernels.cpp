#include "runtime/library_kernels.hpp"

#include <utility>

#include "model/library_paths.hpp"

namespace bankshot::runtime {

void charge_to_caller(LaunchRecord& record, const SourceLocation& caller, const RunOptions& options) {
  const auto is_foreign = [&](const std::string& file) { return is_library(file, options.library_roots); };
  record.source = caller;

  LineRecord sum{caller.file, caller.line};
  const std::size_t moved = std::erase_if(record.lines, [&](const LineRecord& line) {
    const bool moves = is_foreign(line.file) || (line.file == caller.file && line.line == caller.line);
    if (moves) sum += line;
    return moves;
  });
  if (moved > 0) record.lines.push_back(sum);

  for (Finding& finding : record.findings)
    if (is_foreign(finding.source.file))
      finding.related.insert(finding.related.begin(), {std::exchange(finding.source, caller), "here in the library"});
  for (SharedUse& use : record.shared_uses)
    for (AccessPattern& pattern : use.patterns)
      if (is_foreign(pattern.source.file)) pattern.source = caller;
}

}  // namespace bankshot::runtime
