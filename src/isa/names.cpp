#include "isa/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace bankshot::isa {
namespace {

std::string demangled(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? std::string(text.get()) : std::string(symbol);
}

}  // namespace

std::string function_name(std::string_view symbol) {
  std::string name = demangled(symbol);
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
  const std::string name = demangled(symbol.substr(0, symbol.find('$', 1)));
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

}  // namespace bankshot::isa
