#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace bankshot {

inline constexpr std::size_t digest_size = 32;

// XXH3-128, as `digest_size` hexadecimal digits.
std::string digest_of(std::string_view bytes);

}  // namespace bankshot
