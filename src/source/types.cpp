#include "source/types.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <utility>

namespace bankshot::source {

std::optional<std::uint32_t> size_of_type(std::string_view name) {
  static constexpr auto sizes = std::to_array<std::pair<std::string_view, std::uint32_t>>({
      {"char", 1},      {"uchar", 1}, {"bool", 1},      {"byte", 1},     {"int8", 1},     {"uint8", 1},
      {"fp8", 1},       {"short", 2}, {"ushort", 2},    {"half", 2},     {"bfloat16", 2}, {"bf16", 2},
      {"f16", 2},       {"int16", 2}, {"uint16", 2},    {"int", 4},      {"uint", 4},     {"unsigned", 4},
      {"float", 4},     {"f32", 4},   {"int32", 4},     {"uint32", 4},   {"double", 8},   {"f64", 8},
      {"long", 8},      {"ulong", 8}, {"long long", 8}, {"longlong", 8}, {"int64", 8},    {"uint64", 8},
      {"ulonglong", 8}, {"size", 8},  {"uintptr", 8},   {"fp8_e4m3", 1}, {"fp8_e5m2", 1}, {"uint128", 16},
  });
  for (const std::string_view prefix : {"unsigned ", "signed ", "std::", "cute::", "cutlass::", "__", "nv_"})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  if (name.ends_with("_t")) name.remove_suffix(2);
  // e4m3, float_e5m2, fp8x4_e4m3
  if (name.ends_with("e4m3") || name.ends_with("e5m2"))
    return name.starts_with("fp8x4") ? 4 : name.starts_with("fp8x2") ? 2 : 1;
  for (const auto& [scalar, bytes] : sizes) {
    if (name == scalar) return bytes;
    if (name.size() == scalar.size() + 1 && name.starts_with(scalar) && name.back() >= '1' && name.back() <= '4')
      return bytes * (name.back() - '0');
  }
  return std::nullopt;
}

std::vector<std::string_view> template_arguments_in(std::string_view name) {
  std::vector<std::string_view> arguments;
  std::size_t start = 0;
  int depth = 0;
  bool in_list = false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (depth == 0 && (c == '<' || c == '(')) in_list = c == '<';
    if (in_list && depth == 1 && (c == ',' || c == '>')) arguments.push_back(name.substr(start, at - start));
    if (in_list && depth == 0 && c == '<') arguments.clear();
    if (depth == 0 || (depth == 1 && c == ',')) start = name.find_first_not_of(' ', at + 1);
    depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
  }
  return arguments;
}

bool is_plain_function(std::string_view name) {
  static constexpr auto prefixes = std::to_array<std::string_view>(
      {"atomic", "make_",    "__syncthreads", "__threadfence", "__ld",     "__st",   "__float",
       "__half", "__bfloat", "__int",         "__uint",        "__double", "__hadd", "__hsub",
       "__hmul", "__hfma",   "__hdiv",        "__hmax",        "__hmin",   "__fm",   "__fadd",
       "__fsub", "__fdiv",   "__frcp",        "__mul",         "__umul",   "__low",  "__sat"});
  static constexpr auto names = std::to_array<std::string_view>(
      {"min",   "max",   "abs",      "fabs",  "fmin",  "fmax",  "fma",    "fmod",   "sqrt",  "rsqrt", "cbrt", "pow",
       "exp",   "exp2",  "expm1",    "log",   "log2",  "log10", "log1p",  "sin",    "cos",   "tan",   "tanh", "atan",
       "atan2", "erf",   "ceil",     "floor", "round", "rint",  "trunc",  "hypot",  "popc",  "clz",   "ffs",  "brev",
       "isnan", "isinf", "copysign", "dim3",  "half",  "uint",  "printf", "assert", "sizeof"});
  if (std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); })) return true;
  if (name.starts_with("__")) name.remove_prefix(2);
  return std::ranges::any_of(names, [&](std::string_view any) {
    return name.starts_with(any) && (name.size() == any.size() || name.substr(any.size()) == "f");
  });
}

std::optional<std::int64_t> literal_value(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  std::string plain(text);
  std::erase(plain, '\'');
  const bool binary = plain.starts_with("0b");
  char* rest = nullptr;
  const char* digits = plain.c_str() + (binary ? 2 : 0);
  const std::int64_t value = std::strtoll(digits, &rest, binary ? 2 : 0);
  if (rest == digits || std::string_view(rest).find_first_not_of("uUlL") != std::string_view::npos) return std::nullopt;
  return value;
}

}  // namespace bankshot::source
