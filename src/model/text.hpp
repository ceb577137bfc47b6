#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/lanes.hpp"

namespace bankshot {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

struct Formatter {
  template <typename... Arguments>
  std::string operator()(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) const {
    return format_arguments(pattern, fmt::make_format_args(arguments...));
  }
};

// fmt::format. Its implementation is compiled once, in text.cpp, so the analyser needs no libfmt at run time. It is an
// object, since a function would be ambiguous with the std::format that a std::string argument brings in.
inline constexpr Formatter format{};

// "1,048,576"
std::string with_commas(std::uint64_t value);
// "1 block", "4,096 blocks"
std::string counted(std::uint64_t count, std::string_view noun);
// "0-15, 20"; of many runs, "0, 2, ..., 30" or "1, 4-5, 9, ..."
std::string lane_list(LaneMask lanes);

}  // namespace bankshot
