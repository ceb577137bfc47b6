#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/declarations.hpp"

namespace bankshot::layout {

// A CuTe layout: each mode is a list of extents with their strides, the first varying fastest.
struct CuteLayout {
  struct Step {
    std::uint32_t extent = 1;
    std::uint32_t stride = 0;
  };
  using Mode = std::vector<Step>;

  std::vector<Mode> modes{};
  binary::Swizzle swizzle{};  // of the element's offset

  // As CuTe prints one: "Sw<3,3,3> o _0 o (_8,(_8,_8)):(_8,(_1,_64))". Throws Error.
  static CuteLayout parse(std::string_view text, std::uint32_t element_bytes);

  std::uint32_t extent(std::size_t mode) const;
  std::uint32_t cosize() const;
  // Modes with no coordinate are at 0.
  std::uint32_t offset(const std::vector<std::uint32_t>& coordinates) const;

  // "composition(Swizzle<3,3,4>{}, Layout<Shape<_128,_8>, Stride<_1,_128>>{})"
  std::string code() const;
};

}  // namespace bankshot::layout
