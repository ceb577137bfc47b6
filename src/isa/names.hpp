#pragma once

#include <string>
#include <string_view>

namespace bankshot::isa {

// "matmul<16, 0>" for _Z6matmulILi16ELi0EEvPKfS1_Pfi.
std::string function_name(std::string_view symbol);
// "tile" for _ZZ9transposePfE4tile.
std::string variable_name(std::string_view symbol);

}  // namespace bankshot::isa
