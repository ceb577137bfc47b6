#include "values/declarations.hpp"

#include <algorithm>

namespace bankshot::values {
namespace {

bool is_opener(std::string_view text) { return is_one_of(text, {"(", "[", "{"}); }

bool is_name(Tokens tokens, std::size_t index) {
  return is_word(tokens, index) && tokens[index].text.find_first_of(".%") == std::string_view::npos &&
         !is_one_of(tokens[index].text, {"return", "else", "do", "goto", "case", "new", "delete", "throw", "if", "for",
                                         "while", "switch", "namespace", "operator"});
}

// Past the words of a type and the name after them, or past its body. Gives the name that the body defines.
std::size_t read_words(Tokens tokens, std::size_t index, Declaration& defined) {
  const ptx::Token* last = nullptr;
  bool is_class = false;
  while (is_name(tokens, index)) {
    const std::string_view word = tokens[index++].text;
    if (text_at(tokens, index) == "<") {
      index = angle_closer_of(tokens, index) + 1;
    } else if (is_one_of(word, {"alignas", "__align__"}) && text_at(tokens, index) == "(") {
      index = closer_of(tokens, index) + 1;
    } else if (is_one_of(word, {"struct", "class", "union"})) {
      is_class = true;
      last = nullptr;
    } else {
      is_class &= last == nullptr;
      last = &tokens[index - 1];
    }
  }
  if (!is_class || text_at(tokens, index) != "{") return index;
  defined = {.token = last, .defines_type = true};
  return closer_of(tokens, index) + 1;
}

bool read_declarator(Tokens tokens, std::size_t& index, Declaration& declaration) {
  // Of several words after a `*`, all but the last qualify it.
  for (; is_one_of(text_at(tokens, index), {"*", "&"}) || (is_name(tokens, index) && is_name(tokens, index + 1));
       ++index) {
    declaration.pointers += tokens[index].text == "*" ? 1 : 0;
    declaration.is_reference |= tokens[index].text == "&";
  }
  if (!is_name(tokens, index)) return false;
  declaration.token = &tokens[index++];
  for (; text_at(tokens, index) == "["; index = closer_of(tokens, index) + 1)
    declaration.extents.push_back(inside(tokens, index));
  if (text_at(tokens, index) == "(" || text_at(tokens, index) == "{") {
    declaration.is_function = tokens[index].text == "(";
    declaration.value = inside(tokens, index);
    index = closer_of(tokens, index) + 1;
    return true;
  }
  if (text_at(tokens, index) == "=") {
    const std::size_t first = ++index;
    for (; index < tokens.size() && !is_one_of(tokens[index].text, {";", ",", ")"}); ++index)
      if (is_opener(tokens[index].text))
        index = closer_of(tokens, index);
      else if (tokens[index].text == "<" && declaration.has("using"))
        index = angle_closer_of(tokens, index);
    declaration.value = tokens.subspan(first, std::min(index, tokens.size()) - first);
  }
  return is_one_of(text_at(tokens, index), {";", ",", ")", ""});
}

}  // namespace

bool Declaration::has(std::string_view specifier) const {
  const auto body = std::ranges::find(type, "{", &ptx::Token::text);
  return std::ranges::find(type.begin(), body, specifier, &ptx::Token::text) != body;
}

std::size_t angle_closer_of(Tokens tokens, std::size_t open) {
  for (int depth = 0; open < tokens.size() && !is_one_of(tokens[open].text, {";", "{", "}", ")"}); ++open) {
    const std::string_view text = tokens[open].text;
    depth += text == "<" ? 1 : text == ">" ? -1 : text == ">>" ? -2 : 0;
    if (depth <= 0) return open;
    if (text == "(") open = closer_of(tokens, open);
  }
  return tokens.size();
}

std::vector<Tokens> split_list(Tokens list, bool types) {
  std::vector<Tokens> entries;
  std::size_t first = 0;
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (is_opener(list[index].text)) {
      index = closer_of(list, index);
    } else if (types && list[index].text == "<") {
      index = angle_closer_of(list, index);
    } else if (list[index].text == ",") {
      entries.push_back(list.subspan(first, index - first));
      first = index + 1;
    }
  }
  if (first < list.size()) entries.push_back(list.subspan(first));
  return entries;
}

std::vector<Declaration> read_declarations(Tokens tokens, std::size_t& index) {
  Declaration defined;
  std::size_t next = read_words(tokens, index, defined);
  if (next == index || next > tokens.size()) return {};
  if (!defined.defines_type && !is_one_of(text_at(tokens, next), {"*", "&"})) --next;
  const Tokens type = defined.type = tokens.subspan(index, next - index);
  if (type.empty() || (defined.defines_type && text_at(tokens, next).starts_with("__"))) return {};

  std::vector<Declaration> found;
  const bool stands_alone = defined.defines_type && text_at(tokens, next) == ";";
  if (defined.token != nullptr || stands_alone) found.push_back(defined);
  for (bool more = !stands_alone; more; next += more ? 1 : 0) {
    if (!read_declarator(tokens, next, found.emplace_back(Declaration{.type = type}))) return {};
    more = text_at(tokens, next) == ",";
  }
  index = next;
  return found;
}

std::vector<Declaration> declarations_in(Tokens tokens) {
  std::vector<Declaration> all;
  bool at_start = true;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].text == "#") {
      index += directive_at(tokens.subspan(index)).size() - 1;
      continue;
    }
    if (std::size_t next = index; at_start)
      for (Declaration& one : read_declarations(tokens, next)) all.push_back(std::move(one));
    at_start = is_one_of(tokens[index].text, {";", "{", "}"}) || spells(tokens, index - 1, {"for", "("});
  }
  return all;
}

std::vector<Declaration> parameters_in(Tokens list) {
  std::vector<Declaration> parameters;
  for (const Tokens entry : split_list(list, true)) {
    std::size_t index = 0;
    const std::vector<Declaration> found = read_declarations(entry, index);
    parameters.push_back(found.size() == 1 ? found.front() : Declaration{});
  }
  return parameters;
}

}  // namespace bankshot::values
