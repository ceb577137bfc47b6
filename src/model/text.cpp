#define FMT_HEADER_ONLY
#include "model/text.hpp"

#include <fmt/format.h>

namespace bankshot {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string with_commas(std::uint64_t value) { return fmt::to_string(fmt::group_digits(value)); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string lane_list(LaneMask lanes) {
  std::string list;
  while (lanes != 0) {
    const int first = first_lane(lanes);
    const int end = first + std::countr_one(lanes >> first);
    list += fmt::format("{}{}", list.empty() ? "" : ", ", first);
    if (end - first > 1) list += fmt::format("-{}", end - 1);
    lanes &= ~lanes_below(end);
  }
  return list;
}

}  // namespace bankshot
