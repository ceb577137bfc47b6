#include "ptx/lexer.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "model/text.hpp"

namespace bankshot::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
constexpr bool continues_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

}  // namespace

Lexer::Lexer(std::string_view text, int first_line) : text_(text), line_(first_line) { next(); }

Token Lexer::next() {
  const Token previous = current_;
  skip_blanks();
  const std::size_t start = position_;
  current_.line = line_;
  current_.kind = scan();
  current_.text = text_.substr(start, position_ - start);
  return previous;
}

void Lexer::skip_blanks() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == '/' && ahead(1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && ahead(1) == '*') {
      const std::size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) fail("a comment does not end");
      line_ += static_cast<int>(std::count(&text_[position_], &text_[end], '\n'));
      position_ = end + 2;
    } else if (static_cast<unsigned char>(c) <= ' ') {
      line_ += c == '\n' ? 1 : 0;
      ++position_;
    } else {
      return;
    }
  }
}

Token::Kind Lexer::scan() {
  if (position_ == text_.size()) return Token::Kind::end;
  const char first = text_[position_];
  if (is_digit(first) || (first == '.' && is_digit(ahead(1)))) {
    scan_number();
    return Token::Kind::number;
  }
  if (first == '"') {
    scan_string();
    return Token::Kind::string;
  }
  const bool directive = first == '.';
  if (continues_word(first) || ((first == '%' || directive) && continues_word(ahead(1)))) {
    for (++position_;; ++position_) {
      if (ahead(0) == ':' && ahead(1) == ':')
        ++position_;
      else if (!continues_word(ahead(0)) && (directive || ahead(0) != '.'))
        return directive ? Token::Kind::directive : Token::Kind::word;
    }
  }
  position_ += (first == '<' || first == '>') && ahead(1) == first ? 2 : 1;
  return Token::Kind::symbol;
}

void Lexer::scan_number() {
  const char radix = static_cast<char>(ahead(1) | 0x20);
  const bool hexadecimal = ahead(0) == '0' && (radix == 'x' || radix == 'f' || radix == 'd');
  for (++position_;; ++position_) {
    const bool exponent_sign =
        !hexadecimal && (ahead(0) == '+' || ahead(0) == '-') && (text_[position_ - 1] | 0x20) == 'e';
    if (!continues_word(ahead(0)) && ahead(0) != '.' && !exponent_sign) return;
  }
}

void Lexer::scan_string() {
  for (++position_; ahead(0) != '"'; position_ += ahead(0) == '\\' ? 2 : 1)
    if (position_ >= text_.size() || ahead(0) == '\n') fail("a string does not end");
  ++position_;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(format("`{}`", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view description) {
  if (!at(kind)) fail_expecting(description);
  return next().text;
}

void Lexer::skip_past(std::string_view text) {
  while (!at(text) && !at(Token::Kind::end)) next();
  expect(text);
}

void Lexer::skip_line(int line) {
  while (current_.line == line && !at(Token::Kind::end)) next();
}

std::string_view Lexer::skip_braces() {
  if (!at("{")) fail_expecting("`{`");
  const std::size_t start = position_ - 1;
  for (std::size_t depth = 1; depth > 0;) {
    skip_blanks();
    if (position_ == text_.size()) fail("a `{` is never closed");
    if (ahead(0) == '"') {
      scan_string();
      continue;
    }
    const char c = text_[position_++];
    if (c == '{') ++depth;
    if (c == '}') --depth;
  }
  const std::string_view block = text_.substr(start, position_ - start);
  next();
  return block;
}

void Lexer::fail(const std::string& problem) const { throw Error(format("PTX line {}: {}", current_.line, problem)); }

void Lexer::fail_expecting(std::string_view description) const {
  constexpr std::size_t shown = 40;
  fail(at(Token::Kind::end) ? format("expected {}, but the text ends", description)
                            : format("expected {}, not `{}`", description, current_.text.substr(0, shown)));
}

}  // namespace bankshot::ptx
