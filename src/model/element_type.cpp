#include "model/element_type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "model/text.hpp"

namespace bankshot {
namespace {

struct Description {
  std::string_view name;
  int bytes;
  std::string_view other_names;  // each between bars
};

constexpr auto descriptions = std::to_array<Description>({
    {"byte", 1, ""},
    {"uint8", 1, "|u8|b8|unsigned char|uchar|bool|"},
    {"int8", 1, "|s8|char|signed char|"},
    {"uint16", 2, "|u16|b16|unsigned short|ushort|"},
    {"int16", 2, "|s16|short|"},
    {"unsigned", 4, "|u32|b32|uint32|unsigned int|uint|"},
    {"int", 4, "|s32|int32|"},
    {"uint64", 8, "|u64|b64|unsigned long|unsigned long long|ulong|ulonglong|size|"},
    {"int64", 8, "|s64|long|long long|longlong|"},
    {"fp8_e4m3", 1, "|e4m3|fp8|float_e4m3|float8_e4m3fn|"},
    {"fp8_e5m2", 1, "|e5m2|float_e5m2|float8_e5m2|"},
    {"half", 2, "|f16|fp16|float16|Half|"},
    {"bfloat16", 2, "|bf16|BFloat16|"},
    {"float", 4, "|f32|fp32|float32|tf32|tfloat32|"},
    {"double", 8, "|f64|fp64|float64|"},
});

ElementType scalar_named(std::string_view name) {
  const std::string key = format("|{}|", name);
  for (std::size_t index = 1; index < descriptions.size(); ++index)
    if (descriptions[index].name == name || descriptions[index].other_names.find(key) != std::string_view::npos)
      return static_cast<ElementType>(index);
  return ElementType::unknown;
}

double small_float(std::uint64_t bits, int exponent_bits, int fraction_bits, bool has_infinity) {
  const int all_exponents = (1 << exponent_bits) - 1, all_fractions = (1 << fraction_bits) - 1;
  const int fraction = static_cast<int>(bits) & all_fractions;
  const int exponent = static_cast<int>(bits >> fraction_bits) & all_exponents;
  const double sign = (bits >> (exponent_bits + fraction_bits) & 1) != 0 ? -1 : 1;
  if (exponent == all_exponents && (has_infinity || fraction == all_fractions))
    return fraction == 0 ? sign * std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  const int significand = exponent == 0 ? fraction : fraction | 1 << fraction_bits;
  return sign * std::ldexp(significand, std::max(exponent, 1) - all_exponents / 2 - fraction_bits);
}

}  // namespace

Elements elements_named(std::string_view name) {
  for (const std::string_view prefix :
       {"const ", "volatile ", "torch.", "std::", "cute::", "cutlass::", "c10::", "at::", "__", "nv_"})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  for (const std::string_view suffix : {" volatile", " const", "_t"})
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  if (const ElementType type = scalar_named(name); type != ElementType::unknown) return {type};
  if (name.size() < 2 || name.back() < '1' || name.back() > '4') return {};
  const int count = name.back() - '0';
  name.remove_suffix(name[name.size() - 2] == 'x' ? 2 : 1);
  const ElementType type = scalar_named(name);
  return {type, type == ElementType::unknown ? 1 : count};
}

std::string_view name_of(ElementType type) { return descriptions[static_cast<std::size_t>(type)].name; }

int bytes_of(ElementType type) { return descriptions[static_cast<std::size_t>(type)].bytes; }

ElementType unsigned_of_bytes(int bytes) {
  using enum ElementType;
  return bytes >= 8 ? u64 : bytes >= 4 ? u32 : bytes >= 2 ? u16 : u8;
}

double value_of(ElementType type, std::uint64_t bits) {
  using enum ElementType;
  const int unused = 64 - 8 * bytes_of(type);
  switch (type) {
    case e4m3: return small_float(bits, 4, 3, false);
    case e5m2: return small_float(bits, 5, 2, true);
    case f16: return small_float(bits, 5, 10, true);
    case bf16: return small_float(bits, 8, 7, true);
    case f32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case f64: return std::bit_cast<double>(bits);
    case s8:
    case s16:
    case s32:
    case s64: return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    default: return static_cast<double>(bits << unused >> unused);
  }
}

std::string text_of(ElementType type, std::uint64_t bits, int digits) {
  if (type == ElementType::u64) return std::to_string(bits);
  if (type == ElementType::s64) return std::to_string(static_cast<std::int64_t>(bits));
  return text_of(value_of(type, bits), is_floating(type) ? digits : std::numeric_limits<double>::digits10);
}

std::string text_of(double value, int digits) { return std::isnan(value) ? "NaN" : format("{:.{}g}", value, digits); }

}  // namespace bankshot
