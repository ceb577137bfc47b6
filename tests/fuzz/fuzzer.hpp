#pragma once

#include <string_view>

namespace bankshot {

// Each fuzzer defines this. On any bytes it must return or throw Error.
void read_input(std::string_view bytes);

}  // namespace bankshot
