#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "machine/flows.hpp"
#include "values/declarations.hpp"

namespace bankshot::values {

struct StructLayout {
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  // Those of nested structs are "outer.inner", once for each element of an array. A number or a union has none.
  std::vector<machine::Member> members{};
};

// The constants and the types that a function or a struct declares, and the arguments of its template.
struct NameScope {
  using Argument = std::variant<std::monostate, std::int64_t, StructLayout>;

  const NameScope* outer = nullptr;
  std::vector<Declaration> declarations{};
  std::map<std::string_view, Argument> arguments{};
};

// Works out types from the words of some files and of the headers beside them.
class StructLayouts {
 public:
  StructLayouts(SourceTexts& sources, std::vector<std::string> files) : sources_(sources), files_(std::move(files)) {}

  // Nothing unless the source plainly gives it: numbers, vectors, pointers, and arrays and structs of those, with
  // constant extents.
  std::optional<StructLayout> of(Tokens type, const NameScope& scope);
  // For `template <...>` among the tokens of `head`. Those that cannot be worked out stay unknown.
  void bind(NameScope& scope, Tokens head, const std::vector<Tokens>& arguments, const NameScope& outside);
  // The only one that is outside all functions, or null.
  const Declaration* global(std::string_view name);
  std::optional<Tokens> macro(std::string_view name);
  const std::vector<const SourceText*>& texts() {
    read_files();
    return texts_;
  }

 private:
  class Step;

  void read_files();
  std::pair<const Declaration*, const NameScope*> find(std::string_view name, const NameScope& scope);
  StructLayout lay_out(Tokens type, const NameScope& scope);
  StructLayout lay_out_named(Tokens name, const NameScope& scope);
  StructLayout lay_out_body(Tokens type, const NameScope& outer);
  void add_member(StructLayout& whole, const Declaration& member, const NameScope& scope, bool overlaps);
  std::int64_t evaluate(Tokens expression, const NameScope& scope);
  std::string spell_out(Tokens expression, const NameScope& scope);
  std::uint64_t alignment_in(Tokens specifiers, const NameScope& scope);

  SourceTexts& sources_;
  std::vector<std::string> files_;
  std::vector<const SourceText*> texts_;
  std::multimap<std::string_view, Declaration> globals_;
  const NameScope file_scope_;
  bool packs_ = false;
  int depth_ = 0;
  int steps_ = 0;
};

}  // namespace bankshot::values
