#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bankshot {

// What the elements of an array or a fragment are.
enum class ElementType : std::uint8_t {
  unknown,
  u8,
  s8,
  u16,
  s16,
  u32,
  s32,
  u64,
  s64,
  e4m3,
  e5m2,
  f16,
  bf16,
  f32,
  f64
};

// A scalar, or a vector such as float4 or f16x2.
struct Elements {
  ElementType type = ElementType::unknown;
  int count = 1;
};

// From a name in C++, NumPy, PyTorch or PTX: "__half const", "float4", "torch.bfloat16", "f16x2".
Elements elements_named(std::string_view name);
std::string_view name_of(ElementType type);  // as in C++
int bytes_of(ElementType type);              // 1 if it is unknown
ElementType unsigned_of_bytes(int bytes);
constexpr bool is_floating(ElementType type) { return type >= ElementType::e4m3; }

// Of the element in the lowest bits.
double value_of(ElementType type, std::uint64_t bits);
std::string text_of(ElementType type, std::uint64_t bits, int digits = 6);
// With "NaN" and "inf".
std::string text_of(double value, int digits = 6);

}  // namespace bankshot
