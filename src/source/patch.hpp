#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "source/code.hpp"

namespace bankshot::source {

// The whole new text of each file that changes, by path.
using Texts = std::map<std::string, std::string>;

// A function or type that a patch adds above the code that uses it. Those with the same text are one.
struct Helper {
  std::string name{};          // if it serves one array
  std::string general_name{};  // if it serves several
  std::string text{};          // in which `@` stands for the name, and a tab for the file's indentation
  std::map<std::int64_t, std::string> cases{};  // lines that go where `text` has a `$`; those of two patches add up

  std::string whole_text() const;
};

// New code, which may quote old code with whatever other edits lie in that.
class Snippet {
 public:
  Snippet() = default;
  Snippet(std::string text);  // NOLINT(google-explicit-constructor)
  Snippet(const char* text) : Snippet(std::string(text)) {}
  static Snippet quote(const Node& first, const Node& last);
  static Snippet quote(const Node& node) { return quote(node, node); }
  // The name of the helper that is defined under that key.
  static Snippet helper(std::string key);

  bool empty() const { return pieces_.empty(); }
  bool names_helper() const;
  Snippet& operator+=(const Snippet& more);
  friend Snippet operator+(Snippet left, const Snippet& right) { return left += right; }
  bool operator==(const Snippet&) const = default;

 private:
  friend class Patch;
  friend class Renderer;

  struct Piece {
    std::string text{};
    bool is_helper = false;
    const SourceFile* file = nullptr;  // of a quotation
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    bool operator==(const Piece&) const = default;
  };
  std::vector<Piece> pieces_;
};

// Edits to the user's files. Every byte that is not edited stays, and an edit that is made twice counts once.
class Patch {
 public:
  // Of two edits of the same text, one to an element goes inside one to an index that the element is.
  enum class Depth : std::uint8_t { index, element };
  // A trial keeps each line's number and each file's name, as the compiler sees them.
  enum class Purpose : std::uint8_t { user, trial };

  // These are false if that text already has another edit.
  bool replace(const Node& first, const Node& last, Snippet with, Depth depth = Depth::index);
  bool replace(const Node& node, Snippet with, Depth depth = Depth::index) {
    return replace(node, node, std::move(with), depth);
  }
  bool replace(const Node& node, std::size_t begin, std::size_t end, Snippet with);  // so many bytes into its text

  void define(const std::string& key, Helper helper) { helpers_[key] = std::move(helper); }
  // Declares `constexpr TYPE NAME = CONDITION ? VALUE : 0;` before a statement. Several conditions make a chain.
  void declare(const Node& before, const std::string& type, const std::string& name, std::string condition,
               std::int64_t value);

  // Adds a statement after another, with braces around both if that is the whole body of a loop.
  void append(const Node& statement, std::string text) { statements_.emplace(&statement, std::move(text)); }

  // In a trial this identifier gets another name, so that a mention which was missed does not compile.
  void rename(const Node& name) { renamed_.emplace(name.file, name.end); }
  static constexpr std::string_view renaming = "_in_trial";  // what is added to it

  bool empty() const { return edits_.empty() && statements_.empty(); }
  bool has_same_edits(const Patch& other) const;
  // False, with nothing changed, if the two cannot both be applied.
  bool merge(const Patch& other);

  // Nothing if an edit cuts through another, or is in a file that cannot change.
  std::optional<Texts> apply(const Code& code, Purpose purpose) const;

 private:
  friend class Renderer;

  struct Span {
    const SourceFile* file;
    std::uint32_t begin;
    std::int64_t negated_end;  // so that an edit comes before those inside it
    Depth depth;

    std::uint32_t end() const { return static_cast<std::uint32_t>(-negated_end); }
    auto operator<=>(const Span&) const = default;
  };
  struct Edit {
    const Node* node;  // where it is, or starts
    Snippet with;
  };
  struct Constant {
    std::string type;
    std::map<std::string, std::int64_t> values;  // by condition
  };

  bool add(const Span& span, Edit edit);

  std::map<Span, Edit> edits_;
  std::map<std::string, Helper> helpers_;
  std::map<std::pair<const Node*, std::string>, Constant> constants_;
  std::set<std::pair<const Node*, std::string>> statements_;
  std::set<std::pair<const SourceFile*, std::uint32_t>> renamed_;  // where the names end
};

}  // namespace bankshot::source
