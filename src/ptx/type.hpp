#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace bankshot::ptx {

// clang-format off
enum class Type : std::uint8_t {
  pred,
  b1, b8, b16, b32, b64, b128,
  u4, u8, u16, u32, u64, u16x2,
  s4, s8, s16, s32, s64, s16x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64,
  e4m3, e5m2, e4m3x2, e5m2x2,
};
// clang-format on

// From its name without the dot: "u32".
std::optional<Type> type_named(std::string_view name);
std::string_view name_of(Type type);
int bits_of(Type type);
inline int bytes_of(Type type) { return (bits_of(type) + 7) / 8; }

constexpr bool is_signed(Type type) { return type >= Type::s4 && type <= Type::s16x2; }
constexpr bool is_floating(Type type) { return type >= Type::f16; }

}  // namespace bankshot::ptx
