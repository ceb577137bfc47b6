#pragma once

#include <algorithm>
#include <string_view>

// Taking text apart without copying it.
namespace bankshot::binary {

// Removes what comes before the first `separator`, and that too, from `text`, and gives it.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

inline constexpr std::string_view blanks = " \t\r";

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Removes the first word from `text`, and gives it.
inline std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t;"));
  text = trimmed(text.substr(word.size()));
  return word;
}

}  // namespace bankshot::binary
