#include "inspect/macros.hpp"

#include <algorithm>
#include <fstream>

namespace bankshot::inspect {
namespace {

constexpr std::size_t most_files = 64;
constexpr std::size_t longest_text = 1 << 16;
constexpr int deepest_expansion = 8;
constexpr std::size_t nowhere = std::string::npos;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// A name, or else one character.
std::string_view take_token(std::string_view& text) {
  const std::size_t length = std::max<std::size_t>(std::ranges::find_if_not(text, is_in_name) - text.begin(), 1);
  const std::string_view token = text.substr(0, length);
  text.remove_prefix(token.size());
  return token;
}

// `text` starts with the parenthesis.
std::vector<std::string> take_list(std::string_view& text) {
  std::vector<std::string> items(1);
  text.remove_prefix(1);
  for (int depth = 0; !text.empty();) {
    const std::string_view token = take_token(text);
    depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (depth < 0) break;
    if (depth == 0 && token == ",")
      items.emplace_back();
    else
      items.back() += token;
  }
  for (std::string& item : items) item = std::string(trimmed(item));
  return items;
}

std::string with_arguments(std::string_view body, const std::vector<std::string>& parameters,
                           const std::vector<std::string>& arguments) {
  std::string text;
  while (!body.empty() && text.size() < longest_text) {
    if (body.starts_with("##")) {
      text.resize(text.find_last_not_of(" \t") + 1);
      body = trimmed(body.substr(2));
      continue;
    }
    const std::string_view token = take_token(body);
    const bool is_rest = token == "__VA_ARGS__";
    const std::size_t first = std::ranges::find(parameters, is_rest ? "..." : token) - parameters.begin();
    if (first == parameters.size()) text += token;
    for (std::size_t index = first;
         first < parameters.size() && index < arguments.size() && (is_rest || index == first); ++index)
      text += (index == first ? "" : ",") + arguments[index];
  }
  return text;
}

}  // namespace

void Macros::read(const std::filesystem::path& file) {
  std::error_code missing;
  if (files_.size() == most_files || !std::filesystem::is_regular_file(file, missing) ||
      !files_.insert(file.lexically_normal()).second)
    return;
  std::ifstream stream(file);
  std::string whole;
  for (std::string line; std::getline(stream, line);) {
    whole += trimmed(line);
    if (whole.ends_with('\\')) {
      whole.back() = ' ';
      continue;
    }
    const std::string_view directive = whole.starts_with('#') ? trimmed(std::string_view(whole).substr(1)) : "";
    if (directive.starts_with("define")) define(trimmed(directive.substr(6, directive.find("//") - 6)));
    if (const std::size_t open = directive.find('"'); directive.starts_with("include") && open != nowhere)
      read(file.parent_path() / directive.substr(open + 1, directive.find('"', open + 1) - open - 1));
    whole.clear();
  }
}

void Macros::define(std::string_view text) {
  const std::string name(take_token(text));
  Macro macro;
  if (text.starts_with('(')) macro.parameters = take_list(text);
  macro.body = trimmed(text);
  const auto [entry, is_new] = macros_.try_emplace(name, macro);
  entry->second.is_ambiguous |= entry->second.body != macro.body;
}

std::string Macros::expanded(std::string text) const {
  for (int depth = 0; depth < deepest_expansion; ++depth) {
    std::string next;
    for (std::string_view rest = text; !rest.empty() && next.size() < longest_text;) {
      const std::string_view token = take_token(rest);
      const auto found = macros_.find(token);
      const Macro* macro = found == macros_.end() || found->second.is_ambiguous ? nullptr : &found->second;
      if (macro != nullptr && !macro->parameters) {
        next += macro->body;
      } else if (macro != nullptr && trimmed(rest).starts_with('(')) {
        rest = trimmed(rest);
        next += with_arguments(macro->body, *macro->parameters, take_list(rest));
      } else {
        next += token;
      }
    }
    if (next == text) break;
    text = std::move(next);
  }
  return text;
}

}  // namespace bankshot::inspect
