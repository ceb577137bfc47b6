#pragma once

#include <cstdint>
#include <string>

namespace bankshot {

// An extent, or an index into one.
struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  constexpr std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  constexpr std::uint32_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  // The index of the element at position `linear` of this extent, x varying fastest; and its inverse.
  constexpr Dim3 index_of(std::uint64_t linear) const {
    return {static_cast<std::uint32_t>(linear % x), static_cast<std::uint32_t>(linear / x % y),
            static_cast<std::uint32_t>(linear / x / y)};
  }
  constexpr std::uint64_t position_of(Dim3 index) const { return (std::uint64_t{index.z} * y + index.y) * x + index.x; }

  constexpr bool operator==(const Dim3&) const = default;
};

inline std::string to_string(Dim3 value) {
  return '(' + std::to_string(value.x) + ',' + std::to_string(value.y) + ',' + std::to_string(value.z) + ')';
}

}  // namespace bankshot
