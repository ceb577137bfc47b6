#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace bankshot::source {

// The bytes of a built-in or vector type: "unsigned short", "float4", "__nv_bfloat16".
std::optional<std::uint32_t> size_of_type(std::string_view name);

// Those of the last list in a demangled name that is not inside parentheses or another list.
std::vector<std::string_view> template_arguments_in(std::string_view name);

// Whether a function of CUDA's or C's takes its arguments by value, and knows nothing of warps.
bool is_plain_function(std::string_view name);

// Of an integer literal, or `true` or `false`.
std::optional<std::int64_t> literal_value(std::string_view text);

}  // namespace bankshot::source
