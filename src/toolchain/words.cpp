#include "toolchain/words.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <optional>
#include <utility>

#include "model/error.hpp"
#include "model/text.hpp"
#include "toolchain/nvcc_flags.hpp"

namespace bankshot::toolchain {
namespace {

constexpr int deepest_options_file = 16;

// nvcc takes a second layer of quotes off a macro that stands in a file.
void unquote_macro(std::string& word) {
  if (!word.starts_with("-D")) return;
  std::string plain;
  for (const char c : word) {
    if (c != '"') {
      plain += c;
    } else if (plain.ends_with('\\')) {
      plain.back() = c;
    }
  }
  word = plain;
}

void add_expanded(Words& all, const Words& words, const fs::path& folder, int depth) {
  const auto add_file = [&](const std::string& name) {
    if (depth == deepest_options_file)
      throw Error(format("{} is nested in more than {} options files", name, deepest_options_file));
    const auto text = read_file(folder / name);
    if (!text) throw Error(format("cannot read the options file {}: {}", name, std::strerror(errno)));
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    const std::size_t start = text->starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    Words read = words_of(text->substr(start), "\"");
    std::ranges::for_each(read, unquote_macro);
    add_expanded(all, read, folder, depth + 1);
  };
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    const bool takes_next = nvcc_flag_takes_next_word(*word) && word + 1 != words.end();
    if ((name == "--options-file" || name == "-optf") && (takes_next || name != *word)) {
      std::ranges::for_each(split_at(takes_next ? *++word : word->substr(name.size() + 1), ","), add_file);
    } else if (word->starts_with('@')) {
      add_file(word->substr(1));
    } else {
      all.push_back(*word);
      if (takes_next) all.push_back(*++word);
    }
  }
}

}  // namespace

void extend(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

Words split_at(std::string_view text, std::string_view separators) {
  Words pieces;
  for (std::size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    pieces.emplace_back(text.substr(start, text.find_first_of(separators, start) - start));
    start += pieces.back().size();
  }
  return pieces;
}

Words words_of(std::string_view text, std::string_view quotes) {
  Words words;
  std::optional<std::string> word;
  char open_quote = '\0';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (open_quote == '\0' && std::isspace(static_cast<unsigned char>(c)) != 0) {
      if (word) words.push_back(*std::exchange(word, std::nullopt));
      continue;
    }
    if (!word) word.emplace();
    if (c == '\\' && open_quote != '\'' && at + 1 < text.size() && text[at + 1] != ',') {  // nvcc reads "\," itself
      *word += text[++at];
    } else if (open_quote == '\0' ? quotes.find(c) != std::string_view::npos : c == open_quote) {
      open_quote = open_quote == '\0' ? c : '\0';
    } else {
      *word += c;
    }
  }
  if (word) words.push_back(*word);
  return words;
}

Words with_options_files_read(const Words& words, const fs::path& folder) {
  Words all;
  add_expanded(all, words, folder, 0);
  return all;
}

}  // namespace bankshot::toolchain
