#pragma once

// What Bankshot tells the follower, through the environment.
namespace bankshot::runner {

// Lines of "NAME=VALUE" that every descendant must have. Those of the loader go in front of what a child was given.
inline constexpr const char* inheritance_variable = "BANKSHOT_INHERITANCE";

// Under `bankshot build`, the program that is started in place of a build tool, as `PROGRAM --as-tool TOOL ARGS...`.
inline constexpr const char* wrapper_variable = "BANKSHOT_WRAPPER";
inline constexpr const char* wrapper_flag = "--as-tool";

}  // namespace bankshot::runner
