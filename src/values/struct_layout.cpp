#include "values/struct_layout.hpp"

#include <algorithm>
#include <filesystem>

#include "machine/aligned_buffer.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "ptx/literals.hpp"

namespace bankshot::values {
namespace {

constexpr std::size_t most_files = 64, most_members = 256;
constexpr std::uint64_t most_bytes = 1 << 30;

// Of the last word of a type. A vector is aligned to its size, or to its element's if it has three.
std::optional<StructLayout> built_in(std::string_view type) {
  static const std::map<std::string_view, std::uint64_t> sizes{
      {"bool", 1},   {"char", 1},     {"uchar", 1},         {"int8_t", 1},  {"uint8_t", 1},  {"short", 2},
      {"ushort", 2}, {"half", 2},     {"__half", 2},        {"int16_t", 2}, {"uint16_t", 2}, {"nv_bfloat16", 2},
      {"int", 4},    {"unsigned", 4}, {"__nv_bfloat16", 2}, {"uint", 4},    {"float", 4},    {"int32_t", 4},
      {"long", 8},   {"uint32_t", 4}, {"double", 8},        {"size_t", 8},  {"int64_t", 8},  {"uint64_t", 8}};
  type.remove_prefix(type.starts_with("std::") ? 5 : 0);
  if (const auto scalar = sizes.find(type); scalar != sizes.end()) return {{scalar->second, scalar->second}};
  const auto element = sizes.find(type.substr(0, type.size() - 1));
  const int count = type.empty() ? 0 : type.back() - '0';
  if (element == sizes.end() || count < 2 || count > 4) return std::nullopt;
  const std::uint64_t bytes = count * element->second;
  return {{bytes, count == 3 ? element->second : std::min<std::uint64_t>(bytes, 16)}};
}

const NameScope::Argument* argument_named(std::string_view name, const NameScope& innermost) {
  for (const NameScope* scope = &innermost; scope != nullptr; scope = scope->outer)
    if (const auto found = scope->arguments.find(name); found != scope->arguments.end()) return &found->second;
  return nullptr;
}

bool is_specifier(std::string_view word) {
  return is_one_of(word, {"const", "volatile", "static", "extern", "typedef", "struct", "mutable", "constexpr",
                          "__shared__", "__device__", "__constant__", "__managed__", "__grid_constant__"});
}

// Past a member function, or a constructor, that begins at `index`.
std::size_t skip_function(Tokens body, std::size_t index) {
  for (; index < body.size() && body[index].text != ";"; ++index) {
    if (body[index].text == "(") index = closer_of(body, index);
    if (is_one_of(text_at(body, index), {"default", "delete"})) return index + 1;
    if (text_at(body, index) == "{" && text_at(body, closer_of(body, index) + 1) != ",")
      return closer_of(body, index) + 1;
  }
  throw Error("no plain member");
}

}  // namespace

// Definitions may be circular, or name one another many times over.
class StructLayouts::Step {
 public:
  explicit Step(StructLayouts& owner) : depth_(owner.depth_) {
    constexpr int deepest = 16, most_steps = 1 << 14;
    if (depth_ == deepest || ++owner.steps_ > most_steps) throw Error("too deep");
    ++depth_;
  }
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() { --depth_; }

 private:
  int& depth_;
};

void StructLayouts::read_files() {
  while (texts_.size() < std::min(files_.size(), most_files)) {
    const std::filesystem::path path = files_[texts_.size()];
    const SourceText& text = *texts_.emplace_back(&sources_[path]);
    const Tokens all = text.tokens();
    for (std::size_t index = 0; index + 2 < all.size(); ++index) {
      packs_ |= spells(all, index, {"pragma", "pack"});
      if (!spells(all, index, {"#", "include"}) || all[index + 2].kind != ptx::Token::Kind::string) continue;
      const std::string_view quoted = all[index + 2].text;
      const std::string header = (path.parent_path() / quoted.substr(1, quoted.size() - 2)).lexically_normal();
      if (std::ranges::count(files_, header) == 0) files_.push_back(header);
    }
    for (Declaration& one : declarations_in(all))
      if (one.token != nullptr && !text.is_in_function(*one.token)) globals_.emplace(one.name(), std::move(one));
  }
}

const Declaration* StructLayouts::global(std::string_view name) {
  read_files();
  const Declaration* only = nullptr;
  for (auto [entry, end] = globals_.equal_range(name); entry != end; ++entry) {
    const Declaration& one = entry->second;
    // `struct Name;` and a constructor say nothing, and `typedef struct Name {...} Name;` says the same twice.
    const bool is_forward = !one.defines_type && one.type.back().text == "struct";
    if (is_forward || one.is_function || (only != nullptr && only->type.data() == one.type.data())) continue;
    if (only != nullptr) return nullptr;
    only = &one;
  }
  return only;
}

std::optional<Tokens> StructLayouts::macro(std::string_view name) {
  read_files();
  std::vector<Tokens> found;
  for (const SourceText* text : texts_)
    for (const Tokens definition : text->definitions_of(name)) found.push_back(definition);
  const auto is_first = [&](Tokens other) {
    return std::ranges::equal(found.front(), other, {}, &ptx::Token::text, &ptx::Token::text);
  };
  if (found.empty()) return std::nullopt;
  return std::ranges::all_of(found, is_first) ? found.front() : Tokens{};
}

std::pair<const Declaration*, const NameScope*> StructLayouts::find(std::string_view name, const NameScope& scope) {
  for (const NameScope* own = &scope; own != nullptr; own = own->outer) {
    const auto count = std::ranges::count(own->declarations, name, &Declaration::name);
    if (count > 1) throw Error("several");
    if (count == 1) return {&*std::ranges::find(own->declarations, name, &Declaration::name), own};
  }
  const Declaration* outside = global(name.substr(name.rfind(':') + 1));
  if (outside == nullptr) throw Error("none, or several");
  return {outside, &file_scope_};
}

std::string StructLayouts::spell_out(Tokens expression, const NameScope& scope) {
  const Step step(*this);
  std::string text;
  for (std::size_t index = 0; index < expression.size(); ++index) {
    const std::string_view word = expression[index].text;
    if (!is_word(expression, index)) {
      text += format("{} ", word);
    } else if (spells(expression, index, {"sizeof", "("})) {
      text += format("{} ", lay_out(inside(expression, index + 1), scope).bytes);
      index = closer_of(expression, index + 1);
    } else if (const NameScope::Argument* argument = argument_named(word, scope)) {
      if (!std::holds_alternative<std::int64_t>(*argument)) throw Error("no number");
      text += format("({}) ", std::get<std::int64_t>(*argument));
    } else if (const auto definition = macro(word)) {
      text += definition->empty() ? "? " : spell_out(*definition, scope);
    } else {
      const auto [constant, home] = find(word, scope);
      if (!constant->has("constexpr") && !constant->has("const")) throw Error("no constant");
      text += format("({}) ", evaluate(constant->value, *home));
    }
  }
  return text;
}

std::int64_t StructLayouts::evaluate(Tokens expression, const NameScope& scope) {
  std::string text = spell_out(expression, scope);
  std::erase_if(text, [](char c) { return c == 'u' || c == 'U' || c == 'l' || c == 'L'; });
  ptx::Lexer lexer(text);
  const auto value = static_cast<std::int64_t>(ptx::parse_literal(lexer).bits);
  if (!lexer.at(ptx::Token::Kind::end)) throw Error("no constant");
  return value;
}

void StructLayouts::bind(NameScope& scope, Tokens head, const std::vector<Tokens>& arguments,
                         const NameScope& outside) {
  const auto open = static_cast<std::size_t>(std::ranges::find(head, "template", &ptx::Token::text) - head.begin()) + 1;
  if (text_at(head, open) != "<") return;
  const std::vector<Declaration> parameters =
      parameters_in(head.subspan(open + 1, angle_closer_of(head, open) - open - 1));
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Declaration& parameter = parameters[index];
    const bool is_given = index < arguments.size();
    const Tokens words = is_given ? arguments[index] : parameter.value;
    NameScope::Argument argument;
    try {
      if (parameter.has("typename") || parameter.has("class"))
        argument = lay_out(words, is_given ? outside : scope);
      else
        argument = evaluate(words, is_given ? outside : scope);
    } catch (const Error&) {
      argument = std::monostate{};
    }
    scope.arguments[parameter.name()] = std::move(argument);
  }
}

std::uint64_t StructLayouts::alignment_in(Tokens specifiers, const NameScope& scope) {
  for (std::size_t index = 0; index < specifiers.size() && specifiers[index].text != "{"; ++index)
    if (is_one_of(specifiers[index].text, {"alignas", "__align__"}))
      return std::clamp<std::int64_t>(evaluate(inside(specifiers, index + 1), scope), 1, most_bytes);
  return 1;
}

void StructLayouts::add_member(StructLayout& whole, const Declaration& member, const NameScope& scope, bool overlaps) {
  const StructLayout element = member.is_indirect() ? StructLayout{8, 8} : lay_out(member.type, scope);
  std::uint64_t bytes = element.bytes;
  for (const Tokens extent : member.extents) {
    const auto count = static_cast<std::uint64_t>(evaluate(extent, scope));
    if (count - 1 >= most_bytes || bytes * count > most_bytes) throw Error("no extent");
    bytes *= count;
  }
  const std::uint64_t alignment = std::max(element.alignment, alignment_in(member.type, scope));
  const std::uint64_t offset = overlaps ? 0 : machine::round_up(whole.bytes, alignment);
  whole.alignment = std::max(whole.alignment, alignment);
  whole.bytes = std::max(whole.bytes, offset + bytes);
  if (overlaps) return;

  const std::string name(member.name());
  const bool has_arrays = std::ranges::any_of(element.members, &machine::Member::is_array);
  if (!has_arrays || whole.members.size() + bytes / element.bytes * element.members.size() > most_members) {
    // An array of one may stand for any number.
    whole.members.push_back({name, offset, bytes, bytes != element.bytes});
    return;
  }
  for (std::uint64_t start = offset; start < offset + bytes; start += element.bytes)
    for (const machine::Member& inner : element.members)
      whole.members.push_back({format("{}.{}", name, inner.name), start + inner.offset, inner.bytes, inner.is_array});
}

StructLayout StructLayouts::lay_out_body(Tokens type, const NameScope& outer) {
  const auto open = static_cast<std::size_t>(std::ranges::find(type, "{", &ptx::Token::text) - type.begin());
  const Tokens body = inside(type, open);
  const bool is_union = Declaration{.type = type}.has("union");
  NameScope scope{.outer = &outer};
  StructLayout layout{.alignment = alignment_in(type, outer)};
  if (read_files(); packs_ || std::ranges::count(body, "virtual", &ptx::Token::text) != 0) throw Error("not plain");

  for (std::size_t index = 0; index < body.size();) {
    if (body[index].text == ";" || body[index].text == ":" || is_one_of(body[index].text, {"public", "private"})) {
      ++index;
      continue;
    }
    std::size_t next = index;
    const std::vector<Declaration> found = read_declarations(body, next);
    const bool is_function = found.empty() || found.front().is_function;
    index = is_function && (found.empty() || text_at(body, next) != ";") ? skip_function(body, index) : next;
    for (const Declaration& one : std::span(found).first(is_function ? 0 : found.size())) {
      if (one.has("static") || one.has("using") || one.has("typedef") || (one.defines_type && one.token != nullptr))
        scope.declarations.push_back(one);
      else
        add_member(layout, one, scope, is_union);
    }
  }
  if (layout.bytes == 0) throw Error("no members");
  layout.bytes = machine::round_up(layout.bytes, layout.alignment);
  return layout;
}

StructLayout StructLayouts::lay_out_named(Tokens name, const NameScope& scope) {
  const std::string_view word = name.front().text;
  if (const NameScope::Argument* argument = argument_named(word, scope)) {
    if (!std::holds_alternative<StructLayout>(*argument)) throw Error("no type");
    return std::get<StructLayout>(*argument);
  }
  if (const auto plain = built_in(word)) return *plain;
  if (const auto definition = macro(word)) return lay_out(*definition, scope);

  const auto [declaration, home] = find(word, scope);
  NameScope own{.outer = home};
  if (name.size() > 2 && name[1].text == "<") {
    // A `>>` may close the last argument too.
    const Tokens list = name.subspan(2);
    const auto count = [&](const char* text) { return std::ranges::count(list, text, &ptx::Token::text); };
    const bool shares_closer = list.back().text == ">>" && count("<") > count(">") + 2 * (count(">>") - 1);
    bind(own, declaration->type, split_list(list.first(list.size() - (shares_closer ? 0 : 1)), true), scope);
  }
  if (declaration->has("using")) return lay_out(declaration->value, own);
  if (!declaration->defines_type && !declaration->has("typedef")) throw Error("no type");
  if (!declaration->extents.empty()) throw Error("a type of arrays");
  return declaration->is_indirect() ? StructLayout{8, 8} : lay_out(declaration->type, own);
}

StructLayout StructLayouts::lay_out(Tokens type, const NameScope& scope) {
  const Step step(*this);
  if (text_at(type, type.size() - 1) == "}") return lay_out_body(type, scope);
  if (text_at(type, type.size() - 1) == "*") return {8, 8};
  std::vector<Tokens> names;
  for (std::size_t index = 0; index < type.size(); ++index) {
    const std::size_t first = index;
    if (!is_word(type, index)) throw Error("no plain type");
    if (text_at(type, index + 1) == "(")
      index = closer_of(type, index + 1);
    else if (text_at(type, index + 1) == "<")
      index = std::min(angle_closer_of(type, index + 1), type.size() - 1);
    if (text_at(type, first + 1) != "(" && !is_specifier(type[first].text))
      names.push_back(type.subspan(first, index + 1 - first));
  }
  // Of `unsigned short int` and its like, the word that is not `int` or a sign.
  for (const char* word : {"signed", "unsigned", "int", "long"})
    if (const auto found = std::ranges::find(names, word, [](Tokens name) { return name.front().text; });
        names.size() > 1 && found != names.end())
      names.erase(found);
  if (names.size() != 1) throw Error("no plain type");
  return lay_out_named(names.front(), scope);
}

std::optional<StructLayout> StructLayouts::of(Tokens type, const NameScope& scope) {
  try {
    return lay_out(type, scope);
  } catch (const Error&) {
    return std::nullopt;  // the source says more than this reader understands
  }
}

}  // namespace bankshot::values
