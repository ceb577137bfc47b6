#pragma once

#include <cctype>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace bankshot::inspect {

inline bool is_in_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

// The macros of a file and of the headers beside it, as far as it takes to read a kernel's head. No `#if` is looked at,
// so a macro that has several definitions is left alone.
class Macros {
 public:
  explicit Macros(const std::filesystem::path& file) { read(file); }

  // Of a long text, only the start.
  std::string expanded(std::string text) const;

 private:
  struct Macro {
    std::optional<std::vector<std::string>> parameters{};
    std::string body{};
    bool is_ambiguous = false;
  };

  void read(const std::filesystem::path& file);
  void define(std::string_view text);

  std::set<std::filesystem::path> files_;
  std::map<std::string, Macro, std::less<>> macros_;
};

}  // namespace bankshot::inspect
