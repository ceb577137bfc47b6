#pragma once

#include <cstddef>
#include <string_view>

#include "ptx/syntax.hpp"

namespace bankshot::ptx {

inline constexpr std::size_t max_text_bytes = std::size_t{1} << 30;
inline constexpr std::uint64_t max_variable_bytes = std::uint64_t{1} << 40;
inline constexpr int max_nesting = 256;  // of scopes, operands, expressions and loops

// Both throw Error, naming the line of the PTX, for text that is malformed, unsupported or past a limit.
Unit parse_unit(std::string_view text);
Body parse_body(const Function& function);

}  // namespace bankshot::ptx
