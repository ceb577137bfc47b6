#include "source/types.hpp"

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
