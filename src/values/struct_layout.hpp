#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "machine/flows.hpp"
#include "ptx/lexer.hpp"

namespace bankshot::values {

// The members of `__shared__ Type variable;`, as far as the tokens of its file plainly give them: a struct of scalars,
// vectors and arrays of those, whose extents are constants of the file. Empty unless they come to exactly `bytes`.
std::vector<machine::Member> lay_out_struct(std::span<const ptx::Token> tokens, std::string_view variable,
                                            std::uint64_t bytes);

}  // namespace bankshot::values
