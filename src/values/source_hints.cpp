#include "values/source_hints.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "values/struct_variables.hpp"

namespace bankshot::values {
namespace {

bool is_mathematics(std::string_view word) {
  word.remove_prefix(word.rfind(':') + 1);
  const auto is_named = [](std::string_view name) {
    return is_one_of(name, {"sin",    "cos",    "tan",    "sincos", "asin",      "acos",   "atan",  "atan2", "sinh",
                            "cosh",   "tanh",   "asinh",  "acosh",  "atanh",     "exp",    "exp2",  "exp10", "expm1",
                            "log",    "log2",   "log10",  "log1p",  "pow",       "cbrt",   "hypot", "erf",   "erfc",
                            "erfinv", "lgamma", "tgamma", "fmod",   "remainder", "normcdf"});
  };
  return is_named(word) || (word.ends_with('f') && is_named(word.substr(0, word.size() - 1)));
}

bool speaks_of_nan(const ptx::Token& token) {
  std::string word(token.text);
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  return token.kind != ptx::Token::Kind::string &&
         (word.find("nan") != std::string::npos || word.find("7fc0") != std::string::npos ||
          word.find("7ff8") != std::string::npos);
}

// The host may test its results for them.
bool speaks_of_nan_on_device(const SourceText& file) {
  return std::ranges::any_of(file.tokens(), [&](const ptx::Token& token) {
    if (!speaks_of_nan(token)) return false;
    const SourceText::Function* function = file.function_at(token.line);
    return function == nullptr || std::ranges::any_of(function->head, [](const ptx::Token& word) {
             return is_one_of(word.text, {"__device__", "__global__"}) || word.text.ends_with("DEVICE");
           });
  });
}

// An object of a class may have a constructor.
bool is_unset_number(const Declaration& one, const SourceText::Function& function) {
  const std::string_view type = one.type.back().text;
  const bool is_number =
      type.starts_with("float") || type.starts_with("double") || type.ends_with("_t") ||
      one.type.front().text.ends_with("fragment") ||
      (type != ">" && type != "int" && std::ranges::count(function.head, type, &ptx::Token::text) != 0);
  return is_number && one.value.data() == nullptr && !one.is_indirect() && !one.has("__shared__") &&
         !one.has("typedef");
}

}  // namespace

bool is_in_mathematics(const Site& site, SourceTexts& sources) {
  const SourceText::Function* function = sources[site.source.file].function_at(site.source.line);
  const Tokens words = function != nullptr ? function->statements_at(site.source.line) : Tokens{};
  bool calls = false;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (is_one_of(words[index].text, {"if", "for", "while", "switch", "?"}) || spells(words, index, {"&", "&"}) ||
        spells(words, index, {"|", "|"}))
      return false;
    calls |= text_at(words, index + 1) == "(" && is_mathematics(words[index].text);
  }
  return calls;
}

bool stands_for_unset_variable(const KernelInfo& kernel, const Stack& place, const Stack& use, SourceTexts& sources) {
  const auto declares_one = [&](const Frame& frame) {
    const SourceText::Function* function =
        frame.library ? nullptr : sources[frame.source.file].function_at(frame.source.line);
    return function != nullptr && std::ranges::any_of(declarations_in(function->body), [&](const Declaration& one) {
             return is_unset_number(one, *function);
           });
  };
  if (std::ranges::none_of(place, declares_one) && std::ranges::none_of(use, declares_one)) return false;
  StructLayouts files(sources, own_files_of(kernel));
  return std::ranges::none_of(files.texts(), [](const SourceText* file) { return speaks_of_nan_on_device(*file); });
}

}  // namespace bankshot::values
