#include "values/source_text.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>

#include "model/error.hpp"

namespace bankshot::values {
namespace {

// One #if with its #elif and #else.
struct Conditional {
  std::string_view subject{};  // its first word
  bool skipped = false;        // the present branch was not compiled
  bool decided = false;        // it or an earlier one was
  bool doubtful = false;       // it or an earlier one may have been

  void enter(std::optional<bool> holds) {
    skipped = decided || holds == false;
    doubtful |= !decided && !holds;
    decided |= holds == true;
  }
};

bool ends_statement(const ptx::Token& token) { return is_one_of(token.text, {";", "{", "}"}); }

}  // namespace

// A backslash continues it.
Tokens directive_at(Tokens tokens) {
  std::size_t size = 1;
  while (size < tokens.size() && (tokens[size].line == tokens[size - 1].line || tokens[size - 1].text == "\\")) ++size;
  return tokens.first(size);
}

std::vector<ptx::Token> tokens_of(std::string_view text) {
  std::vector<ptx::Token> all;
  for (ptx::Lexer lexer(text); !lexer.at(ptx::Token::Kind::end);) all.push_back(lexer.next());
  return all;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

Tokens inside(Tokens tokens, std::size_t open) {
  return open < tokens.size() ? tokens.subspan(open + 1, std::max(closer_of(tokens, open), open + 1) - open - 1)
                              : Tokens{};
}

Tokens SourceText::Function::statements_at(int line) const {
  auto first = std::ranges::lower_bound(body, line, {}, &ptx::Token::line);
  auto end = std::ranges::upper_bound(body, line, {}, &ptx::Token::line);
  if (first == end) return {};
  while (first != body.begin() && !ends_statement(first[-1])) --first;
  while (end != body.end() && !ends_statement(end[-1])) ++end;
  return {first, end};
}

bool spells(Tokens tokens, std::size_t index, std::initializer_list<std::string_view> words) {
  return std::ranges::all_of(words, [&](std::string_view word) { return text_at(tokens, index++) == word; });
}

std::size_t closer_of(Tokens tokens, std::size_t open) {
  const std::string_view opener = tokens[open].text, closer = opener == "(" ? ")" : opener == "[" ? "]" : "}";
  for (int depth = 0; open < tokens.size(); ++open) {
    if (tokens[open].text == opener) ++depth;
    if (tokens[open].text == closer && --depth == 0) break;
  }
  return open;
}

SourceText::SourceText(const std::string& path, const Macros& macros) {
  std::ifstream file(path);
  text_.assign(std::istreambuf_iterator<char>(file), {});
  if (text_.starts_with("\xef\xbb\xbf")) text_.erase(0, 3);
  std::vector<ptx::Token> all;
  try {
    all = tokens_of(text_);
    for (std::size_t index = 0; macros && index < macros->size(); ++index) {
      const std::string_view macro = (*macros)[index];
      const std::size_t equals = macro.find('=');
      macros_.emplace(macro.substr(0, equals),
                      tokens_of(equals == std::string_view::npos ? "1" : macro.substr(equals + 1)));
    }
  } catch (const Error&) {
    return;
  }
  select_branches(all, macros.has_value());
  find_functions();
}

// Of `#ifdef NAME`, `#if 0`, `#if NAME` and `#if !defined(NAME)` and their like. Names that begin with an underscore
// are the compiler's.
std::optional<bool> SourceText::evaluate(Tokens directive, bool knows_macros) const {
  const std::string_view keyword = directive[1].text;
  bool negated = keyword.ends_with("ndef"), asks_defined = keyword.ends_with("def");
  std::string_view name;
  for (const ptx::Token& token : directive.subspan(2)) {
    if (token.text == "(" || token.text == ")") continue;
    if (!name.empty()) return std::nullopt;
    if (token.text == "!")
      negated = !negated;
    else if (token.text == "defined")
      asks_defined = true;
    else
      name = token.text;
  }
  if (name != "0" && name != "1") {
    const std::size_t definitions = macros_.count(name);
    if (definitions == 0 && knows_macros && !name.starts_with('_')) return negated;
    if (definitions != 1 || std::ranges::count(doubtful_, name) != 0) return std::nullopt;
    name = asks_defined ? "1" : text_at(macros_.find(name)->second, 0);
  }
  return name == "0" || name == "1" ? std::optional((name == "1") != negated) : std::nullopt;
}

void SourceText::select_branches(Tokens all, bool knows_macros) {
  std::vector<Conditional> open;
  while (!all.empty()) {
    const Tokens unit = all.front().text == "#" ? directive_at(all) : all.first(1);
    all = all.subspan(unit.size());
    const std::string_view keyword = text_at(unit, 1);
    if (keyword.starts_with("if")) {
      open.emplace_back(Conditional{.subject = text_at(unit, 2)}).enter(evaluate(unit, knows_macros));
    } else if (keyword.starts_with("el") && !open.empty()) {
      open.back().enter(keyword == "else" ? true : evaluate(unit, knows_macros));
    } else if (keyword == "endif" && !open.empty()) {
      open.pop_back();
    } else if (std::ranges::none_of(open, &Conditional::skipped)) {
      tokens_.insert(tokens_.end(), unit.begin(), unit.end());
      if (keyword == "define" && unit.size() > 2) {
        macros_.emplace(unit[2].text, std::vector(unit.begin() + 3, unit.end()));
        // A default, which a flag that is not known may have overridden.
        if (!open.empty() && open.back().doubtful && open.back().subject == unit[2].text)
          macros_.emplace(unit[2].text, std::vector<ptx::Token>{});
      }
      if (keyword == "undef" || (keyword == "define" && std::ranges::any_of(open, &Conditional::doubtful)))
        doubtful_.push_back(text_at(unit, 2));
    }
  }
}

void SourceText::find_functions() {
  const Tokens all = tokens_;
  std::size_t head = 0;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].text == "#") {
      index += directive_at(all.subspan(index)).size() - 1;
      head = index + 1;
    } else if (ends_statement(all[index])) {
      head = index + 1;
    } else if (all[index].text == "(") {
      const std::size_t close = closer_of(all, index);
      std::size_t body = close + 1;
      while (text_at(all, body) == "const" || text_at(all, body) == "noexcept") ++body;
      const std::size_t end = text_at(all, body) == "{" ? closer_of(all, body) : close;
      if (end != close && end < all.size()) {
        functions_.push_back({all.subspan(head, index - head), inside(all, index), all.subspan(index + 1, end - index),
                              all.subspan(body, end + 1 - body)});
        head = end + 1;
      }
      index = end;
    }
  }
}

Tokens SourceText::lines(int first, int last) const {
  return {std::ranges::lower_bound(tokens_, first, {}, &ptx::Token::line),
          std::ranges::upper_bound(tokens_, last, {}, &ptx::Token::line)};
}

const SourceText::Function* SourceText::function_at(int line) const {
  const auto found =
      std::ranges::lower_bound(functions_, line, {}, [](const Function& one) { return one.whole.back().line; });
  return found != functions_.end() && found->holds(line) ? &*found : nullptr;
}

bool SourceText::is_in_function(const ptx::Token& token) const {
  const auto found =
      std::ranges::lower_bound(functions_, &token, {}, [](const Function& one) { return &one.whole.back(); });
  return found != functions_.end() && found->whole.data() <= &token;
}

std::vector<Tokens> SourceText::definitions_of(std::string_view name) const {
  std::vector<Tokens> definitions;
  for (auto [entry, end] = macros_.equal_range(name); entry != end; ++entry) definitions.emplace_back(entry->second);
  return definitions;
}

bool SourceText::means_restrict(std::string_view word) const {
  const auto is_keyword = [](std::string_view text) { return text == "__restrict__" || text == "__restrict"; };
  const auto [first, last] = macros_.equal_range(word);
  if (first == last) return is_keyword(word);
  return std::all_of(first, last, [&](const auto& macro) { return is_keyword(text_at(macro.second, 0)); });
}

}  // namespace bankshot::values
