#include "timing/line_shares.hpp"

#include <cmath>
#include <map>
#include <numeric>

namespace bankshot::timing {

std::vector<LineShare> line_shares(std::span<const Operation> operations, std::span<const double> warp_cycles,
                                   const LinesAt& lines_at) {
  const double all = std::accumulate(warp_cycles.begin(), warp_cycles.end(), 0.0);
  std::map<SourceLocation, LineShare> sums;
  for (std::size_t index = 0; index < warp_cycles.size(); ++index) {
    if (warp_cycles[index] == 0) continue;
    const double percent = 100 * warp_cycles[index] / all;
    const std::vector<SourceLocation>& lines = lines_at(operations[index].ptx_line);
    for (std::size_t depth = 0; depth < lines.size(); ++depth) {
      LineShare& sum = sums[lines[depth]];
      (depth == 0 ? sum.percent : sum.percent_in_calls) += percent;
    }
  }

  const auto rounded = [](double percent) { return std::round(percent * 10) / 10; };
  std::vector<LineShare> shares;
  for (const auto& [place, sum] : sums)
    if (sum.percent + sum.percent_in_calls >= LineShare::least_percent)
      shares.push_back({place.file, place.line, rounded(sum.percent), rounded(sum.percent_in_calls)});
  return shares;
}

}  // namespace bankshot::timing
