#pragma once

#include <string>
#include <string_view>

namespace bankshot::ptx {

// The bytes that the data directives of one of Unit::sections stand for. The address of a label is 0. Throws Error.
std::string parse_section(std::string_view text);

}  // namespace bankshot::ptx
