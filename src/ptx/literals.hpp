#pragma once

#include <cstdint>
#include <string>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::ptx {

// A constant expression.
Literal parse_literal(Lexer& lexer);
// One number with no operator, at most `limit`.
std::uint64_t parse_count(Lexer& lexer, std::uint64_t limit);
int parse_int(Lexer& lexer);
// A quoted string with its escapes undone.
std::string parse_string(Lexer& lexer);

}  // namespace bankshot::ptx
