#pragma once

#include <optional>
#include <string>
#include <string_view>

// From the symbols of a program to the names that its user wrote. They do not depend on the folder that it was built
// in.
namespace bankshot {

// The whole declaration. Nothing if the symbol is too long or too odd for the demangler.
std::optional<std::string> demangled(std::string_view symbol);

// "matmul<16, 0>" for _Z6matmulILi16ELi0EEvPKfS1_Pfi.
std::string function_name(std::string_view symbol);
// "(float const*, float const*, float*, int)" for the same; empty if they are unknown.
std::string parameters_of(std::string_view symbol);
// "matmul" for the same: with its scopes, but with no template arguments.
std::string plain_function_name(std::string_view symbol);
// "tile" for _ZZ9transposePfE4tile.
std::string variable_name(std::string_view symbol);
// "瓦片" for _u74e6_u7247, which is how nvcc spells an identifier that is not ASCII.
std::string unescaped(std::string_view name);

}  // namespace bankshot
