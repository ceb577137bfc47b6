#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/texture.hpp"

// What an H100's texture unit does, with its fixed-point coordinates and its own way of rounding.
namespace bankshot::isa {

// Four channels, as the bits of floats or of integers.
using Texel = std::array<std::uint32_t, 4>;

// A 1D texture is one of height 1 that is read at y = 0.
class Sampler {
 public:
  using Point = std::array<float, 2>;
  using Offset = std::array<std::int32_t, 2>;  // in texels

  // The texture's rows are at `memory`.
  Sampler(const Texture& texture, const std::byte* memory) : texture_(texture), memory_(memory) {}

  Texel fetch(Offset index, Offset offset) const;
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

  // A channel as it is stored, and its share of a blend.
  struct Tap {
    std::uint32_t bits;
    int weight;
  };

  std::int64_t size(int axis) const { return static_cast<std::int64_t>(axis == 0 ? texture_.width : texture_.height); }
  double to_texels(float coordinate, int axis) const;
  std::int64_t address(std::int64_t index, int axis) const;
  Span span(Point point, Offset offset, int axis) const;

  std::uint32_t border(int channel) const;
  std::uint32_t stored(std::int64_t x, std::int64_t y, int channel) const;
  bool is_signed() const { return texture_.channel == Texture::Channel::signed_integer; }
  std::int32_t integer_of(std::uint32_t bits) const;
  float largest_integer(int bits) const { return static_cast<float>((1 << (bits - (is_signed() ? 1 : 0))) - 1); }
  std::uint32_t convert(std::uint32_t bits) const;
  Texel read(std::int64_t x, std::int64_t y) const;

  float blend_integers(std::span<const Tap> taps) const;
  float blend_floats(std::span<const Tap> taps) const;
  std::uint32_t blend(std::span<const Tap> taps) const;

  const Texture& texture_;
  const std::byte* memory_;
};

}  // namespace bankshot::isa
