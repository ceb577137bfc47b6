#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bankshot::ptx {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    word,       // tile, %tid.x, ld.shared::cta.f32
    directive,  // .reg
    number,
    string,  // with its quotes
    symbol,  // one character, or << or >>
  };

  Kind kind = Kind::end;
  std::string_view text{};
  int line = 0;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text, int first_line = 1);

  const Token& peek() const { return current_; }
  bool at(Token::Kind kind) const { return current_.kind == kind; }
  bool at(std::string_view text) const { return current_.text == text; }

  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view description);

  void skip_past(std::string_view text);
  void skip_line(int line);
  // At a `{`: moves past the matching `}`, and returns the text from one to the other.
  std::string_view skip_braces();

  [[noreturn]] void fail(const std::string& problem) const;
  [[noreturn]] void fail_expecting(std::string_view description) const;

 private:
  char ahead(std::size_t distance) const {
    return position_ + distance < text_.size() ? text_[position_ + distance] : 0;
  }
  void skip_blanks();
  Token::Kind scan();
  void scan_number();
  void scan_string();

  std::string_view text_;
  std::size_t position_ = 0;
  int line_;
  Token current_;
};

}  // namespace bankshot::ptx
