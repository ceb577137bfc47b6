#pragma once

#include <string_view>
#include <vector>

#include "values/source_text.hpp"

namespace bankshot::values {

// One name that a statement declares: a variable, a member, a parameter, a function, a type or an alias of one.
struct Declaration {
  const ptx::Token* token = nullptr;  // null for a member that is a struct or union with no name
  Tokens type{};                      // with its specifiers, any `template <...>`, and any body
  int pointers = 0;
  bool is_reference = false;
  bool is_function = false;   // or a variable with arguments
  bool defines_type = false;  // `type` has a body, and this is its name
  std::vector<Tokens> extents{};
  Tokens value{};  // after `=`, or in braces

  std::string_view name() const { return token != nullptr ? token->text : ""; }
  bool has(std::string_view specifier) const;
  bool is_indirect() const { return pointers != 0 || is_reference; }
};

// Those of the statement at `index`, which moves to the token after them. None if it is not plainly a declaration.
std::vector<Declaration> read_declarations(Tokens tokens, std::size_t& index);
// Those of all the statements, at any depth, in their order.
std::vector<Declaration> declarations_in(Tokens tokens);
// One for each entry of the list, with no token where it is not understood.
std::vector<Declaration> parameters_in(Tokens list);

// The `>` that closes the `<` at `open`, which may be the `>>` of two; or the number of tokens.
std::size_t angle_closer_of(Tokens tokens, std::size_t open);
// At the commas that are in no brackets, nor in `<>` if the list is one of `types`.
std::vector<Tokens> split_list(Tokens list, bool types);

}  // namespace bankshot::values
