#include "model/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>

namespace bankshot {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// Takes a length and that many characters off the front. Nothing if that is not what it starts with.
std::optional<std::string_view> take_counted(std::string_view& text) {
  std::size_t length = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
  const std::string_view rest = text.substr(end - text.data());
  if (error != std::errc{} || length > rest.size()) return std::nullopt;
  text = rest.substr(length);
  return rest.substr(0, length);
}

// With -rdc=true a static symbol gets a hash of its file's path in front: __nv_static_21__643577a8_4_k_cu_main__Z1kPf.
std::string_view without_static_prefix(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  std::string_view rest = symbol.substr(std::min(prefix.size(), symbol.size()));
  return symbol.starts_with(prefix) && take_counted(rest) && rest.size() > 2 ? rest.substr(2) : symbol;
}

bool is_made_up_scope(std::string_view name) {
  return name.starts_with("_INTERNAL_") || name.starts_with("_GLOBAL__N_") || name.starts_with("(anonymous namespace)");
}

void erase_made_up_scopes(std::string& name) {
  for (std::size_t at = 0; (at = name.find_first_of("_(", at)) != nowhere;) {
    const std::size_t end = is_made_up_scope(std::string_view(name).substr(at)) ? name.find("::", at) : nowhere;
    end != nowhere ? void(name.erase(at, end + 2 - at)) : void(++at);
  }
}

// The demangler gives up on symbols of over a thousand characters, which CUTLASS's have. This reads just the names that
// one starts with.
std::string leading_names(std::string_view symbol) {
  std::string_view rest = symbol.substr(std::min(symbol.find_first_of("0123456789"), symbol.size()));
  std::string names;
  while (const auto name = take_counted(rest))
    if (!is_made_up_scope(*name)) names.append(names.empty() ? "" : "::").append(unescaped(*name));
  return names.empty() ? std::string(symbol) : rest.starts_with('I') ? names + "<...>" : names;
}

// A variable of a function ends with E, its length and its name.
std::string trailing_name(std::string_view symbol) {
  for (std::size_t length = 1; length < symbol.size(); ++length)
    if (symbol.substr(0, symbol.size() - length).ends_with('E' + std::to_string(length)))
      return unescaped(symbol.substr(symbol.size() - length));
  return std::string(symbol);
}

// Where the parameters of a function's declaration begin.
std::size_t start_of_parameters(std::string_view declaration) {
  int depth = 0;
  for (std::size_t at = declaration.rfind(')'); at != nowhere; --at) {
    depth += declaration[at] == ')' ? 1 : declaration[at] == '(' ? -1 : 0;
    if (depth == 0) return at;
  }
  return declaration.size();
}

// The letter that an escape at the start of `text` stands for; 0 if there is none.
char32_t escaped_letter(std::string_view text) {
  constexpr std::size_t length = 6;
  std::uint32_t code = 0;
  if (!text.starts_with("_u") || text.size() < length) return 0;
  if (std::from_chars(text.data() + 2, text.data() + length, code, 16).ptr != text.data() + length) return 0;
  const bool alphabetic = code >= 0xaa && code < 0x1000, east_asian = code >= 0x3040 && code < 0xd7a4;
  return alphabetic || east_asian ? code : 0;
}

// NVIDIA Warp adds a hash and the direction: `step_1a2b3c4d_cuda_kernel_forward`.
std::string without_warps_suffix(std::string name) {
  constexpr std::size_t hash = std::string_view("_1a2b3c4d").size();
  constexpr std::string_view forward = "_cuda_kernel_forward", backward = "_cuda_kernel_backward";
  const std::string_view suffix = name.ends_with(backward) ? backward : forward;
  if (!name.ends_with(suffix) || name.size() <= suffix.size() + hash) return name;
  name.resize(name.size() - suffix.size() - hash);
  return suffix == backward ? name + "_backward" : name;
}

// The CuTe DSL adds the arguments, after a mark of the start-up hook's: `kernel_cutlass_step__of_tensorptr_0`.
std::string without_cute_affixes(const std::string& name) {
  constexpr std::string_view prefix = "kernel_cutlass_";
  const std::size_t mark = name.find("__of_");
  return name.starts_with(prefix) && mark != nowhere ? name.substr(prefix.size(), mark - prefix.size()) : name;
}

}  // namespace

std::string unescaped(std::string_view name) {
  std::string text;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char32_t letter = escaped_letter(name.substr(at));
    // The user's own `buffer_u4096` looks like one.
    const bool is_a_number =
        letter != 0 && !text.empty() && std::isalpha(static_cast<unsigned char>(text.back())) != 0 &&
        name.substr(at + 2, 4).find_first_not_of("0123456789") == nowhere && escaped_letter(name.substr(at + 6)) == 0;
    if (letter == 0 || is_a_number) {
      text += name[at];
    } else {
      text += std::filesystem::path(std::u32string(1, letter)).string();
      at += 5;
    }
  }
  return text;
}

std::optional<std::string> demangled(std::string_view symbol) {
  symbol = without_static_prefix(symbol);
  if (!symbol.starts_with("_Z")) return unescaped(symbol);
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return std::nullopt;
  std::string declaration = unescaped(text.get());
  erase_made_up_scopes(declaration);
  return declaration;
}

std::string function_name(std::string_view symbol) {
  constexpr std::string_view numbas_tag = "[abi:v";
  std::string name = demangled(symbol).value_or(leading_names(without_static_prefix(symbol)));
  name.resize(start_of_parameters(name));
  // Numba writes the Python module in front, and tags and the types of the arguments behind.
  if (const std::size_t tags = name.find(numbas_tag); tags != std::string::npos) {
    name.resize(tags);
    name.erase(0, name.rfind(':') + 1);
  }
  name = without_cute_affixes(without_warps_suffix(std::move(name)));
  for (const std::string_view prefix : {"void ", "_helion_"})
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  return name;
}

std::string parameters_of(std::string_view symbol) {
  const std::string declaration = demangled(symbol).value_or("");
  return declaration.substr(start_of_parameters(declaration));
}

std::string plain_function_name(std::string_view symbol) {
  const std::string name = function_name(symbol);
  std::string plain;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (depth == 0 && plain.ends_with("operator")) return plain + name.substr(at, name.find('<', at + 2) - at);
    const char c = name[at];
    depth += c == '<' || c == '(' || c == '{' ? 1 : 0;
    if (depth == 0 && c == ' ' && !name.substr(at).starts_with(" const::"))
      plain.clear();  // that was the type of its result
    else if (depth == 0 && c != ' ')
      plain += c;
    depth -= c == '>' || c == ')' || c == '}' ? 1 : 0;
  }
  return plain;
}

std::string variable_name(std::string_view symbol) {
  // The compiler adds $_0 and the like when it splits or renames a variable.
  symbol = symbol.substr(0, symbol.find('$', 1));
  const std::string name = demangled(symbol).value_or(trailing_name(symbol));
  const std::size_t scope = name.rfind("::");
  return scope == nowhere ? name : name.substr(scope + 2);
}

}  // namespace bankshot
