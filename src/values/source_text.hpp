#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/lexer.hpp"

// PTX says nothing of struct members or of `__restrict__`, so the checks of those read the user's source. They take
// only what its words plainly say, and leave alone whatever they do not understand.
namespace bankshot::values {

using Tokens = std::span<const ptx::Token>;

// Empty outside the tokens.
inline std::string_view text_at(Tokens tokens, std::size_t index) {
  return index < tokens.size() ? tokens[index].text : "";
}
inline bool is_word(Tokens tokens, std::size_t index) {
  return index < tokens.size() && tokens[index].kind == ptx::Token::Kind::word;
}
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);
// Whether the tokens from `index` on are these.
bool spells(Tokens tokens, std::size_t index, std::initializer_list<std::string_view> words);
// The bracket that closes the one at `open`, or the number of tokens.
std::size_t closer_of(Tokens tokens, std::size_t open);
// What lies between the two.
Tokens inside(Tokens tokens, std::size_t open);
// The tokens of the directive that they start with.
Tokens directive_at(Tokens tokens);

// Throws Error.
std::vector<ptx::Token> tokens_of(std::string_view text);

// One file, less the branches of #if that are known not to have been compiled. The lexer of PTX splits C++ well enough,
// and makes one word of `tile.keys`.
class SourceText {
 public:
  using Macros = std::optional<std::vector<std::string>>;  // RunOptions::macros

  struct Function {
    Tokens head{};        // up to and with its name
    Tokens parameters{};  // without the parentheses
    Tokens whole{};       // from there to the end of the body
    Tokens body{};        // with the braces

    std::string_view name() const { return text_at(head, head.size() - 1); }
    // The whole of the statements that have a part on a line.
    Tokens statements_at(int line) const;
    bool holds(int line) const { return whole.front().line <= line && line <= whole.back().line; }
  };

  // It has no tokens if it cannot be read.
  SourceText(const std::string& path, const Macros& macros);
  SourceText(const SourceText&) = delete;
  SourceText& operator=(const SourceText&) = delete;

  Tokens tokens() const { return tokens_; }
  Tokens lines(int first, int last) const;
  // Lambdas count as part of the function around them. Null outside all.
  const Function* function_at(int line) const;
  bool is_in_function(const ptx::Token& token) const;
  // The texts that a macro may stand for.
  std::vector<Tokens> definitions_of(std::string_view name) const;
  // The keyword, or a macro that is sure to stand for it.
  bool means_restrict(std::string_view word) const;

 private:
  void select_branches(Tokens all, bool knows_macros);
  std::optional<bool> evaluate(Tokens directive, bool knows_macros) const;
  void find_functions();

  std::string text_;
  std::vector<ptx::Token> tokens_;
  std::multimap<std::string_view, std::vector<ptx::Token>> macros_;  // each definition that may hold
  std::vector<std::string_view> doubtful_;                           // macros that may not be defined at all
  std::vector<Function> functions_;
};

// The user's files, each read once.
class SourceTexts {
 public:
  explicit SourceTexts(const SourceText::Macros& macros) : macros_(macros) {}

  const SourceText& operator[](const std::string& path) {
    return files_.try_emplace(path, path, macros_).first->second;
  }

 private:
  const SourceText::Macros& macros_;
  std::map<std::string, SourceText> files_;
};

}  // namespace bankshot::values
