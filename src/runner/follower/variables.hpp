#pragma once

#include <string_view>

// What Bankshot tells the follower, through the environment.
namespace bankshot::runner {

// Lines of "NAME=VALUE" that every descendant must have. A search list goes in front of what a child was given.
inline constexpr const char* inheritance_variable = "BANKSHOT_INHERITANCE";

constexpr bool is_search_list(std::string_view name) {
  return name.starts_with("LD_") || name.starts_with("PYTHONPATH");
}

// Under `bankshot build`, the program that is started in place of a build tool, as `PROGRAM --as-tool TOOL ARGS...`.
inline constexpr const char* wrapper_variable = "BANKSHOT_WRAPPER";
inline constexpr const char* wrapper_flag = "--as-tool";

}  // namespace bankshot::runner
