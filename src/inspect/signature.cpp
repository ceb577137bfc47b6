#include "inspect/signature.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string_view>

#include "inspect/macros.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace bankshot::inspect {
namespace {

constexpr int lines_before = 4;
constexpr int lines_after = 200;
constexpr std::size_t nowhere = std::string::npos;

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char c : text)
    if (is_in_name(c) || c == ':')
      words.back() += c;
    else if (!words.back().empty())
      words.emplace_back();
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word == "const" || word == "volatile" || word.starts_with("__restrict") ||
           word == "__grid_constant__";
  });
  return words;
}

// What stands between the commas of a list in parentheses, which `text` starts with.
std::vector<std::string> items_in(std::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : text) {
    depth -= std::string_view(")]}>").find(c) != nowhere ? 1 : 0;
    if (depth == 1 && c == ',')
      items.emplace_back();
    else if (depth > 0)
      items.back() += c;
    depth += std::string_view("([{<").find(c) != nowhere ? 1 : 0;
    if (depth == 0) break;
  }
  if (words_in(items.back()).empty()) items.pop_back();
  return items;
}

// The lines around a place, without their comments.
std::string text_around(const SourceLocation& place) {
  std::ifstream file(place.file);
  std::string text, line;
  for (int number = 1; number < place.line + lines_after && std::getline(file, line); ++number) {
    if (number < place.line - lines_before) continue;
    line.resize(std::min({line.size(), line.find("//"), place.file.ends_with(".py") ? line.find('#') : nowhere}));
    text += line + '\n';
  }
  for (std::size_t start = text.find("/*"); start != nowhere; start = text.find("/*", start))
    text.erase(start, std::min(text.find("*/", start), text.size()) + 2 - start);
  return text;
}

std::vector<std::string> declarations_in(const std::string& text, const KernelInfo& kernel) {
  std::string name = plain_function_name(kernel.symbol);
  name.erase(0, name.rfind(':') + 1);
  for (std::size_t at = text.find(name); at != nowhere; at = text.find(name, at + 1)) {
    const std::size_t open = text.find_first_not_of(" \t\r\n", at + name.size());
    if (open == nowhere || text[open] != '(' || (at > 0 && is_in_name(text[at - 1]))) continue;
    std::vector<std::string> items = items_in(std::string_view(text).substr(open));
    for (std::string& item : items) item.resize(std::min(item.size(), item.find('=')));
    if (!std::string_view(text).substr(0, at).ends_with("def ")) {
      if (items.size() == kernel.parameters.size()) return items;
      continue;
    }
    // Triton leaves its constants out, and adds parameters of its own at the end.
    std::erase_if(items, [](const std::string& item) { return item.find("constexpr") != nowhere; });
    for (std::string& item : items) item.resize(std::min(item.size(), item.find(':')));
    return items;
  }
  return {};
}

// A macro may declare the kernel, or stand for its parameters.
std::vector<std::string> declarations_in_source(const KernelInfo& kernel) {
  const std::string text = text_around(kernel.source);
  std::vector<std::string> items = declarations_in(text, kernel);
  const auto is_named = [](const std::string& item) { return words_in(item).size() > 1; };
  if (kernel.source.file.ends_with(".py") || (!items.empty() && std::ranges::all_of(items, is_named))) return items;
  std::vector<std::string> expanded = declarations_in(Macros(kernel.source.file).expanded(text), kernel);
  return expanded.empty() ? items : expanded;
}

void take_type(NamedParameter& parameter, const std::vector<std::string>& words) {
  std::string type;
  for (const std::string& word : words) type += (type.empty() ? "" : " ") + word;
  parameter.elements = elements_named(type);
}

}  // namespace

std::vector<NamedParameter> signature_of(const KernelInfo& kernel) {
  const std::vector<std::string> written = declarations_in_source(kernel);
  const std::vector<std::string> types = items_in(parameters_of(kernel.symbol));
  std::vector<NamedParameter> parameters(kernel.parameters.size());
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    NamedParameter& parameter = parameters[index];
    std::vector<std::string> words;
    if (index < written.size()) words = words_in(written[index].substr(0, written[index].find('[')));
    const bool is_named = words.size() > 1 || (words.size() == 1 && kernel.source.file.ends_with(".py"));
    parameter.name = is_named ? words.back() : format("arg{}", index);
    if (is_named) words.pop_back();
    take_type(parameter, words);
    if (types.size() != parameters.size()) continue;

    // The symbol has what templates and aliases stand for.
    const std::string& type = types[index];
    take_type(parameter, words_in(type.substr(0, type.find('['))));
    for (std::size_t open = type.find('['); open != nowhere && type.find("(*)") != nowhere;
         open = type.find('[', open + 1))
      parameter.rows.push_back(std::max(1L, std::strtol(&type[open + 1], nullptr, 10)));
  }
  return parameters;
}

Subscripts integer_arguments(const KernelInfo& kernel, std::span<const std::byte> parameters) {
  Subscripts values;
  for (const auto [offset, bytes] : kernel.parameters) {
    std::int32_t value = 0;
    std::memcpy(&value, parameters.data() + offset, std::min<std::size_t>(bytes, sizeof value));
    values.push_back(value);
  }
  return values;
}

}  // namespace bankshot::inspect
