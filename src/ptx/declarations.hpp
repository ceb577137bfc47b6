#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace bankshot::ptx {

// The state space that a directive such as ".shared" names.
std::optional<Space> space_of_directive(std::string_view directive);

// From the state space to the end of the first declarator: `.param .align 8 .b8 name[32]`.
Variable parse_variable(Lexer& lexer);
// From the state space to the semicolon.
std::vector<Variable> parse_variables(Lexer& lexer);
// From after `.reg` to the semicolon.
std::vector<Registers> parse_registers(Lexer& lexer);

}  // namespace bankshot::ptx
