#include "ptx/sections.hpp"

#include <cstdint>

#include "ptx/lexer.hpp"
#include "ptx/literals.hpp"
#include "ptx/type.hpp"

namespace bankshot::ptx {
namespace {

// A number, a label, a label plus a number, or the distance between two labels.
std::uint64_t parse_datum(Lexer& lexer) {
  if (!lexer.at(Token::Kind::word) && !lexer.at(Token::Kind::directive)) return parse_literal(lexer).bits;
  lexer.next();
  if (lexer.accept("+") || lexer.accept("-")) lexer.next();
  return 0;
}

}  // namespace

std::string parse_section(std::string_view text) {
  Lexer lexer(text);
  std::string bytes;
  lexer.expect("{");
  while (!lexer.accept("}")) {
    if (lexer.at(Token::Kind::word)) {
      lexer.next();
      lexer.expect(":");
      continue;
    }
    const std::optional<Type> type = type_named(lexer.expect(Token::Kind::directive, "data").substr(1));
    if (!type || bits_of(*type) > 64) lexer.fail("a section holds .b8, .b16, .b32 or .b64");
    do {
      const std::uint64_t value = parse_datum(lexer);
      bytes.append(reinterpret_cast<const char*>(&value), bytes_of(*type));
    } while (lexer.accept(","));
  }
  return bytes;
}

}  // namespace bankshot::ptx
