#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bankshot::binary {

// What a tool such as addr2line prints, given `input`. Empty if it cannot be run or fails. Safe inside the user's
// program: it installs no handler, and the tool inherits none of the environment.
std::string output_of(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace bankshot::binary
