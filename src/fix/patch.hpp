#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "fix/code.hpp"

namespace bankshot::fix {

// The whole new text of each file that changes, by path.
using Texts = std::map<std::string, std::string>;

// Edits to the user's files. Every byte that is not edited stays, and an edit that is made twice counts once.
class Patch {
 public:
  explicit Patch(const Code& code) : code_(&code) {}

  void replace(const Node& node, std::string text);
  // Only the bytes from `begin` to `end` of its text.
  void replace(const Node& node, std::size_t begin, std::size_t end, std::string text);
  // Around the text from `first` to `last`. These nest.
  void surround(const Node& first, const Node& last, std::string before, std::string after);

  // Adds a definition above the code that is edited, and returns its name: `wanted`, or that with a number if it is
  // taken. In `definition`, `@` stands for the name and a tab for the file's indentation.
  std::string define(const std::string& wanted, const std::string& definition);

  // Nothing if there is no edit, or one is in a file that cannot change.
  std::optional<Texts> apply() const;

 private:
  struct Edit {
    const Node* node;  // where it is, or starts
    std::uint32_t begin;
    std::uint32_t end;
    std::string before{};
    std::string after{};
    bool replaces = false;

    auto operator<=>(const Edit&) const = default;
  };

  const Node* first_edited_item() const;

  const Code* code_;
  std::set<Edit> edits_;
  std::map<std::string, std::string> definitions_;  // by name
};

}  // namespace bankshot::fix
