#define FMT_HEADER_ONLY
#include "model/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <vector>

namespace bankshot {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string with_commas(std::uint64_t value) { return fmt::to_string(fmt::group_digits(value)); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string lane_list(LaneMask lanes) {
  constexpr std::size_t most_runs = 4;
  std::vector<std::string> runs;
  std::set<int> lengths, distances;
  for (int previous = 0; lanes != 0;) {
    const int first = first_lane(lanes), length = std::countr_one(lanes >> first);
    lengths.insert(length);
    if (!runs.empty()) distances.insert(first - previous);
    runs.push_back(length == 1 ? fmt::to_string(first) : fmt::format("{}-{}", first, first + length - 1));
    previous = first;
    lanes &= ~lanes_below(first + length);
  }
  if (runs.size() <= most_runs) return fmt::format("{}", fmt::join(runs, ", "));
  if (lengths.size() == 1 && distances.size() == 1)
    return fmt::format("{}, {}, ..., {}", runs[0], runs[1], runs.back());
  return fmt::format("{}, {}, {}, ...", runs[0], runs[1], runs[2]);
}

}  // namespace bankshot
