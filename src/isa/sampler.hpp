#pragma once

#include <array>
#include <cstdint>

#include "model/texture.hpp"

// What a texture unit does.
namespace bankshot::isa {

// Four channels, as the bits of floats or of integers.
using Texel = std::array<std::uint32_t, 4>;

class Sampler {
 public:
  using Point = std::array<float, 2>;
  using Offset = std::array<std::int32_t, 2>;  // in texels

  // The texture's rows are at `memory`. Without `planar`, the second coordinate is not looked at.
  Sampler(const Texture& texture, const std::byte* memory, bool planar)
      : texture_(texture), memory_(memory), planar_(planar) {}

  Texel fetch(Offset index) const;
  Texel sample(Point point, Offset offset) const;
  // One channel of the four texels that a linear filter would blend.
  Texel gather(Point point, Offset offset, int channel) const;

 private:
  static constexpr std::int64_t outside = -1;

  // Two neighbours along an axis, and the weight of the second in 256ths.
  struct Span {
    std::array<std::int64_t, 2> index;
    int weight;
  };

  std::int64_t size(int axis) const { return static_cast<std::int64_t>(axis == 0 ? texture_.width : texture_.height); }
  double to_texels(float coordinate, int axis) const;
  std::int64_t address(std::int64_t index, int axis) const;
  Span span(Point point, Offset offset, int axis) const;
  Texel read(std::int64_t x, std::int64_t y) const;
  std::uint32_t convert(std::uint32_t bits) const;

  const Texture& texture_;
  const std::byte* memory_;
  bool planar_;
};

}  // namespace bankshot::isa
