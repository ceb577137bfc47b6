#include "isa/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>

namespace bankshot::isa {
namespace {

// The demangler gives up on symbols of over a thousand characters, which CUTLASS's have. This reads just the names that
// one starts with, each a length and that many characters.
std::string leading_names(std::string_view symbol) {
  std::string_view rest = symbol.substr(std::min(symbol.find_first_of("0123456789"), symbol.size()));
  std::string names;
  for (std::size_t length = 0; !rest.empty(); rest.remove_prefix(length)) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(end - rest.data());
    if (error != std::errc{} || length > rest.size()) break;
    names.append(names.empty() ? "" : "::").append(rest.substr(0, length));
  }
  return names.empty() ? std::string(symbol) : rest.starts_with('I') ? names + "<...>" : names;
}

std::optional<std::string> demangled(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

// A variable of a function ends with E, its length and its name.
std::string trailing_name(std::string_view symbol) {
  for (std::size_t length = 1; length < symbol.size(); ++length)
    if (symbol.substr(0, symbol.size() - length).ends_with('E' + std::to_string(length)))
      return std::string(symbol.substr(symbol.size() - length));
  return std::string(symbol);
}

}  // namespace

std::string function_name(std::string_view symbol) {
  std::string name = demangled(symbol).value_or(leading_names(symbol));
  for (int depth = 0; !name.empty() && (name.back() == ')' || depth > 0); name.pop_back()) {
    depth += name.back() == ')' ? 1 : name.back() == '(' ? -1 : 0;
    if (depth == 0) {
      name.pop_back();
      break;
    }
  }
  constexpr std::string_view result = "void ", anonymous = "(anonymous namespace)::";
  if (name.starts_with(result)) name.erase(0, result.size());
  for (std::size_t at = name.find(anonymous); at != std::string::npos; at = name.find(anonymous, at))
    name.erase(at, anonymous.size());
  return name;
}

std::string variable_name(std::string_view symbol) {
  // The compiler adds $_0 and the like when it splits or renames a variable.
  symbol = symbol.substr(0, symbol.find('$', 1));
  const std::string name = demangled(symbol).value_or(trailing_name(symbol));
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

}  // namespace bankshot::isa
