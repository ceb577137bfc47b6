#include "ptx/literals.hpp"

#include <bit>
#include <charconv>
#include <limits>

#include "model/lanes.hpp"
#include "model/text.hpp"
#include "ptx/parser.hpp"

namespace bankshot::ptx {
namespace {

using Kind = Literal::Kind;

template <typename Value, typename... Base>
Value convert(const Lexer& lexer, std::string_view digits, Base... base) {
  Value value{};
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value, base...);
  if (error != std::errc{} || stop != digits.end()) lexer.fail_expecting("a number");
  return value;
}

Literal read_number(const Lexer& lexer) {
  std::string_view text = lexer.peek().text;
  if (text.ends_with('U') || text.ends_with('u')) text.remove_suffix(1);
  if (text.size() > 2 && text[0] == '0') {
    switch (text[1] | 0x20) {
      case 'x': return {Kind::integer, convert<std::uint64_t>(lexer, text.substr(2), 16)};
      case 'b': return {Kind::integer, convert<std::uint64_t>(lexer, text.substr(2), 2)};
      case 'f': return {Kind::f32, convert<std::uint32_t>(lexer, text.substr(2), 16)};
      case 'd': return {Kind::f64, convert<std::uint64_t>(lexer, text.substr(2), 16)};
      default: break;
    }
  }
  if (text.find_first_of(".eE") != std::string_view::npos)
    return {Kind::f64, std::bit_cast<std::uint64_t>(convert<double>(lexer, text))};
  return {Kind::integer, convert<std::uint64_t>(lexer, text, text.starts_with('0') ? 8 : 10)};
}

Literal negate(Literal value) {
  if (value.kind == Kind::integer) return {Kind::integer, 0 - value.bits};
  return {value.kind, value.bits ^ std::uint64_t{1} << (value.kind == Kind::f32 ? 31 : 63)};
}

int precedence(std::string_view symbol) {
  if (symbol == "*" || symbol == "/" || symbol == "%") return 6;
  if (symbol == "+" || symbol == "-") return 5;
  if (symbol == "<<" || symbol == ">>") return 4;
  return symbol == "&" ? 3 : symbol == "^" ? 2 : symbol == "|" ? 1 : 0;
}

std::uint64_t apply(const Lexer& lexer, char operation, std::uint64_t left, std::uint64_t right) {
  if ((operation == '/' || operation == '%') && right == 0) lexer.fail("a constant is divided by zero");
  const auto signed_left = static_cast<std::int64_t>(left), signed_right = static_cast<std::int64_t>(right);
  switch (operation) {
    case '*': return left * right;
    case '/': return signed_right == -1 ? 0 - left : static_cast<std::uint64_t>(signed_left / signed_right);
    case '%': return left % right;
    case '+': return left + right;
    case '-': return left - right;
    case '<': return left << (right & 63);
    case '>': return static_cast<std::uint64_t>(signed_left >> (right & 63));
    case '&': return left & right;
    case '^': return left ^ right;
    default: return left | right;
  }
}

Literal parse_binary(Lexer& lexer, int least_precedence, int depth);

Literal parse_unary(Lexer& lexer, int depth) {
  if (depth > max_nesting) lexer.fail(format("an expression is nested more than {} deep", max_nesting));
  if (lexer.accept("+")) return parse_unary(lexer, depth + 1);
  if (lexer.accept("-")) return negate(parse_unary(lexer, depth + 1));
  if (lexer.accept("~")) return {Kind::integer, ~parse_unary(lexer, depth + 1).bits};
  if (lexer.accept("WARP_SZ")) return {Kind::integer, warp_size};
  if (lexer.accept("(")) {
    const Literal inner = parse_binary(lexer, 1, depth + 1);
    lexer.expect(")");
    return inner;
  }
  if (!lexer.at(Token::Kind::number)) lexer.fail_expecting("a number");
  const Literal number = read_number(lexer);
  lexer.next();
  return number;
}

Literal parse_binary(Lexer& lexer, int least_precedence, int depth) {
  Literal left = parse_unary(lexer, depth);
  while (precedence(lexer.peek().text) >= least_precedence) {
    const std::string_view symbol = lexer.next().text;
    const Literal right = parse_binary(lexer, precedence(symbol) + 1, depth + 1);
    if (left.kind != Kind::integer || right.kind != Kind::integer)
      lexer.fail("arithmetic on floating-point constants is not supported");
    left.bits = apply(lexer, symbol[0], left.bits, right.bits);
  }
  return left;
}

}  // namespace

std::uint64_t Literal::as(Type type) const {
  const auto single = [](auto value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); };
  const auto twice = [](auto value) { return std::bit_cast<std::uint64_t>(static_cast<double>(value)); };
  switch (kind) {
    case Kind::integer: {
      const auto value = static_cast<std::int64_t>(bits);
      return type == Type::f32 ? single(value) : type == Type::f64 ? twice(value) : bits;
    }
    case Kind::f32: return type == Type::f64 ? twice(std::bit_cast<float>(static_cast<std::uint32_t>(bits))) : bits;
    default: return bits_of(type) == 32 ? single(std::bit_cast<double>(bits)) : bits;
  }
}

Literal parse_literal(Lexer& lexer) { return parse_binary(lexer, 1, 0); }

std::uint64_t parse_count(Lexer& lexer, std::uint64_t limit) {
  const Literal count = parse_unary(lexer, 0);
  if (count.kind != Kind::integer || count.bits > limit)
    lexer.fail(format("expected a whole number up to {}", with_commas(limit)));
  return count.bits;
}

int parse_int(Lexer& lexer) { return static_cast<int>(parse_count(lexer, std::numeric_limits<int>::max())); }

std::string parse_string(Lexer& lexer) {
  const std::string_view quoted = lexer.expect(Token::Kind::string, "a string");
  std::string text;
  for (const char *at = quoted.data() + 1, *end = &quoted.back(); at < end;) {
    if (*at != '\\') {
      text += *at++;
      continue;
    }
    ++at;
    unsigned octal = 0;
    const char* stop = std::from_chars(at, at + std::min<std::ptrdiff_t>(3, end - at), octal, 8).ptr;
    text += stop == at ? *stop++ : static_cast<char>(octal);
    at = stop;
  }
  return text;
}

}  // namespace bankshot::ptx
