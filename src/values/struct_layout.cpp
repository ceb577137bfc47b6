#include "values/struct_layout.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "machine/aligned_buffer.hpp"
#include "model/error.hpp"
#include "ptx/literals.hpp"

namespace bankshot::values {
namespace {

// Of the last word of a type. A vector is aligned to its size, or to its element's if it has three.
std::pair<std::uint64_t, std::uint64_t> size_and_alignment(std::string_view type) {
  static const std::map<std::string_view, std::uint64_t> sizes{
      {"bool", 1},   {"char", 1},     {"uchar", 1},         {"int8_t", 1},  {"uint8_t", 1},  {"short", 2},
      {"ushort", 2}, {"half", 2},     {"__half", 2},        {"int16_t", 2}, {"uint16_t", 2}, {"nv_bfloat16", 2},
      {"int", 4},    {"unsigned", 4}, {"__nv_bfloat16", 2}, {"uint", 4},    {"float", 4},    {"int32_t", 4},
      {"long", 8},   {"uint32_t", 4}, {"double", 8},        {"size_t", 8},  {"int64_t", 8},  {"uint64_t", 8}};
  type.remove_prefix(type.starts_with("std::") ? 5 : 0);
  if (const auto scalar = sizes.find(type); scalar != sizes.end()) return {scalar->second, scalar->second};
  const auto element = sizes.find(type.substr(0, type.size() - 1));
  const int count = type.back() - '0';
  if (element == sizes.end() || count < 2 || count > 4) throw Error("an unknown type");
  return {count * element->second, count == 3 ? element->second : std::min<std::uint64_t>(count * element->second, 16)};
}

class Reader {
 public:
  explicit Reader(Tokens file) : file_(file) {}

  StructLayout lay_out(std::size_t type) {
    if (std::ranges::count(file_, "pack", &ptx::Token::text) != 0) throw Error("#pragma pack");
    next_ = body_of(type);
    while (!accept("}")) read_declaration();
    if (members_.empty() || text(next_).starts_with("__")) throw Error("no members, or an attribute");
    return {members_, machine::round_up(end_, alignment_)};
  }

 private:
  std::string_view text(std::size_t index) const { return text_at(file_, index); }
  bool accept(std::string_view word) {
    if (text(next_) != word) return false;
    ++next_;
    return true;
  }

  template <typename Holds>
  std::size_t find_only(Holds holds) const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < file_.size(); ++index)
      if (holds(index)) found.push_back(index);
    if (found.size() != 1) throw Error("none, or several");
    return found.front();
  }

  // Whether the statement that `index` is in has this word before it.
  bool follows(std::size_t index, std::string_view word) const {
    while (index-- > 0 && text(index) != ";" && text(index) != "{")
      if (text(index) == word) return true;
    return false;
  }

  // Just after the brace that opens the type.
  std::size_t body_of(std::size_t type) {
    if (text(type) != "}") {
      const std::size_t name = find_only([&](std::size_t index) {
        return text(index) == text(type) &&
               (text(index + 1) == "{" || spells(file_, index - 1, {"}", text(type), ";"}));
      });
      type = text(name + 1) == "{" ? name + 1 : name - 1;
    }
    while (type > 0 && text(type) != "{") --type;
    std::size_t keyword = type;
    while (keyword > 0 && text(keyword) != "struct" && text(keyword) != ";" && text(keyword) != "}") --keyword;
    next_ = keyword + 1;
    alignment_ = read_alignment();
    if (text(keyword) != "struct" || type - next_ > 1) throw Error("no plain struct");
    return type + 1;
  }

  // The tokens from `index` up to one of `closers` or the end of a macro, with constants spelled out.
  std::string expand(std::size_t& index, std::string_view closers, int macro_line, int depth) const {
    constexpr int deepest = 6;
    std::string expression;
    for (int open = 0; index < file_.size() && (macro_line == 0 || file_[index].line == macro_line); ++index) {
      const std::string_view word = text(index);
      if (open == 0 && word.size() == 1 && closers.find(word) != std::string_view::npos) break;
      open += word == "(" ? 1 : word == ")" ? -1 : 0;
      if (file_[index].kind != ptx::Token::Kind::word) {
        expression += std::string(word) + ' ';
        continue;
      }
      if (depth == deepest) throw Error("too deep");
      std::size_t definition = find_only([&](std::size_t other) {
        return text(other) == word &&
               (text(other - 1) == "define" ||
                (text(other + 1) == "=" && (follows(other, "constexpr") || follows(other, "const"))));
      });
      const int line = text(definition - 1) == "define" ? file_[definition].line : 0;
      definition += line != 0 ? 1 : 2;
      expression += '(' + expand(definition, ";,", line, depth + 1) + ')';
    }
    return expression;
  }

  std::uint64_t read_constant(std::string_view closer) {
    const std::string expression = expand(next_, closer, 0, 0);
    ptx::Lexer lexer(expression);
    const std::uint64_t value = ptx::parse_literal(lexer).bits;
    if (!lexer.at(ptx::Token::Kind::end) || !accept(closer) || value - 1 >= 1 << 20) throw Error("no extent");
    return value;
  }

  std::uint64_t read_alignment() {
    return (accept("alignas") || accept("__align__")) && accept("(") ? read_constant(")") : 1;
  }

  void read_declaration() {
    const std::uint64_t least_alignment = read_alignment();
    const auto is_word = [this](std::size_t index) {
      return index < file_.size() && file_[index].kind == ptx::Token::Kind::word;
    };
    if (!is_word(next_) || !is_word(next_ + 1) || text(next_) == "static") throw Error("no plain member");
    while (is_word(next_ + 2)) ++next_;
    const auto [size, natural_alignment] = size_and_alignment(text(next_++));
    const std::uint64_t alignment = std::max(least_alignment, natural_alignment);
    alignment_ = std::max(alignment_, alignment);
    do {
      machine::Member member{std::string(text(next_++)), machine::round_up(end_, alignment), size};
      member.is_array = text(next_) == "[";
      while (accept("[")) member.bytes *= read_constant("]");
      if (member.is_array && member.bytes == size) throw Error("an array of one, which stands for any number");
      end_ = member.offset + member.bytes;
      members_.push_back(std::move(member));
    } while (accept(","));
    if (!accept(";")) throw Error("no plain member");
  }

  Tokens file_;
  std::size_t next_ = 0;
  std::vector<machine::Member> members_;
  std::uint64_t end_ = 0;
  std::uint64_t alignment_ = 1;
};

}  // namespace

std::optional<StructLayout> lay_out_struct(Tokens file, std::size_t type) {
  try {
    return Reader(file).lay_out(type);
  } catch (const Error&) {
    return std::nullopt;  // the source says more than this reader understands
  }
}

}  // namespace bankshot::values
