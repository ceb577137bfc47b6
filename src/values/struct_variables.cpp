#include "values/struct_variables.hpp"

#include <algorithm>
#include <vector>

namespace bankshot::values {
namespace {

using Home = StructVariable::Home;
using Kind = ptx::Token::Kind;

std::string_view before_dot(std::string_view word) { return word.substr(0, word.find('.')); }

bool is_word(Tokens tokens, std::size_t index) { return index < tokens.size() && tokens[index].kind == Kind::word; }

struct Declaration {
  std::size_t type = 0;  // indices of the file's tokens: the last of the type, and the name
  std::size_t name = 0;
  bool is_indirect = false;  // a pointer or a reference
};

std::vector<Declaration> declarations_in(const SourceText& file, Tokens part, std::string_view name) {
  const Tokens all = file.tokens();
  std::vector<Declaration> found;
  for (const ptx::Token& token : part) {
    const auto index = static_cast<std::size_t>(&token - all.data());
    if (token.text != name || text_at(all, index + 1).find_first_of(";,)=[{") != 0) continue;
    Declaration one{index - 1, index};
    int levels = 0;
    for (std::string_view word; word = text_at(all, one.type), one.type < index; --one.type) {
      if (word == "*" || word == "&")
        ++levels;
      else if (word != "const" && !file.means_restrict(word))
        break;
    }
    one.is_indirect = levels != 0;
    const std::string_view type = text_at(all, one.type);
    if (levels <= 1 && (is_word(all, one.type) || (type == "}" && text_at(all, index + 1) == ";")) && type != "return")
      found.push_back(one);
  }
  return found;
}

// The type and the name in `= *reinterpret_cast<Type*>(name);` or `= (Type*)name;`.
std::optional<std::pair<std::size_t, std::string_view>> cast_at(Tokens all, std::size_t index) {
  if (text_at(all, index++) != "=") return std::nullopt;
  if (text_at(all, index) == "*") ++index;
  if (spells(all, index, {"reinterpret_cast", "<"}) && spells(all, index + 3, {"*", ">", "("}) &&
      spells(all, index + 7, {")", ";"}))
    return std::pair(index + 2, all[index + 6].text);
  if (text_at(all, index) == "(" && spells(all, index + 2, {"*", ")"}) && text_at(all, index + 5) == ";")
    return std::pair(index + 1, all[index + 4].text);
  return std::nullopt;
}

// Whether the declaration has this word before its name.
bool is_marked(Tokens all, const Declaration& declaration, std::string_view word) {
  std::size_t index = declaration.type;
  if (all[index].text == "}")
    while (index > 0 && all[index].text != "{") --index;
  while (index-- > 0 && all[index].text != ";" && all[index].text != "{" && all[index].text != "}")
    if (all[index].text == word) return true;
  return false;
}

std::size_t commas_in(Tokens tokens) { return std::ranges::count(tokens, ",", &ptx::Token::text); }

bool is_sealed(Tokens scope, std::string_view name, const ptx::Token& declared, const StructLayout& layout) {
  for (std::size_t index = 0; index < scope.size(); ++index) {
    if (before_dot(scope[index].text) != name || &scope[index] == &declared) continue;
    const std::optional<MemberUse> use = member_use_at(scope, index);
    if (!use || use->takes_address) return false;
    const auto member = std::ranges::find(layout.members, use->member, &machine::Member::name);
    if (member == layout.members.end() || (member->is_array && !use->is_indexed)) return false;
  }
  return true;
}

}  // namespace

std::optional<MemberUse> member_use_at(Tokens tokens, std::size_t index) {
  if (!is_word(tokens, index)) return std::nullopt;
  // It may itself be a member of something else.
  if (index >= 2 && spells(tokens, index - 2, {"-", ">"})) return std::nullopt;
  const std::string_view word = tokens[index].text;
  MemberUse use{.variable = before_dot(word), .takes_address = text_at(tokens, index - 1) == "&"};
  if (use.variable != word) {
    use.member = word.substr(use.variable.size() + 1);
  } else if (spells(tokens, index + 1, {"-", ">"})) {
    use.member = text_at(tokens, index += 3);
  } else if (text_at(tokens, index + 1) == "[") {
    index = closer_of(tokens, index + 1) + 1;
    if (text_at(tokens, index).starts_with('.')) use.member = tokens[index].text.substr(1);
  }
  use.member = before_dot(use.member);
  use.is_indexed = text_at(tokens, index + 1) == "[";
  return use.member.empty() ? std::nullopt : std::optional(use);
}

std::optional<StructVariable> find_struct_variable(const SourceText& file, const SourceText::Function& function,
                                                   std::string_view name) {
  const Tokens all = file.tokens();
  Tokens scope = function.whole;
  std::vector<Declaration> found = declarations_in(file, scope, name);
  const bool is_own = !found.empty();
  if (!is_own) {
    found = declarations_in(file, scope = all, name);
    std::erase_if(found, [&](const Declaration& one) { return file.function_at(all[one.name].line) != nullptr; });
  }
  if (found.size() != 1) return std::nullopt;

  Declaration& declaration = found.front();
  const ptx::Token& declared = all[declaration.name];
  StructVariable variable;
  bool has_alias = false;
  if (is_own && &declared < function.parameters.data() + function.parameters.size()) {
    if (!declaration.is_indirect) return std::nullopt;
    variable = {.home = Home::parameter,
                .parameter = commas_in({function.parameters.data(), &declared}),
                .parameters = commas_in(function.parameters) + 1};
  } else if (declaration.is_indirect) {
    const auto cast = cast_at(all, declaration.name + 1);
    if (!cast) return std::nullopt;
    declaration.type = cast->first;
    variable = {.home = Home::dynamic_shared, .array = cast->second};
    has_alias = std::ranges::count(scope, variable.array, &ptx::Token::text) > 2;
  } else if (is_marked(all, declaration, "__shared__")) {
    variable = {.home = is_marked(all, declaration, "extern") ? Home::dynamic_shared : Home::shared, .array = name};
  } else if (!is_own) {
    variable.home = Home::device;
  }

  std::optional<StructLayout> layout = lay_out_struct(all, declaration.type);
  if (!layout) return std::nullopt;
  variable.is_sealed = !has_alias && is_sealed(scope, name, declared, *layout);
  variable.layout = std::move(*layout);
  return variable;
}

}  // namespace bankshot::values
