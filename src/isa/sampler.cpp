#include "isa/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/small_floats.hpp"

namespace bankshot::isa {
namespace {

using std::int64_t;
using std::uint32_t;
using Addressing = Texture::Addressing;
using Channel = Texture::Channel;

constexpr int whole_weight = 256;

int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

}  // namespace

double Sampler::to_texels(float coordinate, int axis) const {
  constexpr double far = 1LL << 40;
  if (std::isnan(coordinate)) return 0;
  const double texels = texture_.normalized_coordinates ? double{coordinate} * size(axis) : coordinate;
  return std::clamp(texels, -far, far);
}

int64_t Sampler::address(int64_t index, int axis) const {
  const int64_t count = size(axis);
  if (index >= 0 && index < count) return index;
  switch (texture_.addressing[axis]) {
    case Addressing::wrap: return modulo(index, count);
    case Addressing::mirror: return std::min(modulo(index, 2 * count), modulo(-1 - index, 2 * count));
    case Addressing::clamp: return index < 0 ? 0 : count - 1;
    default: return outside;
  }
}

Sampler::Span Sampler::span(Point point, Offset offset, int axis) const {
  if (axis == 1 && !planar_) return {};
  const auto fixed =
      static_cast<int64_t>(std::floor(to_texels(point[axis], axis) * whole_weight + 0.5)) - whole_weight / 2;
  const int64_t first = (fixed >> 8) + offset[axis];
  return {{address(first, axis), address(first + 1, axis)}, static_cast<int>(fixed & (whole_weight - 1))};
}

uint32_t Sampler::convert(uint32_t bits) const {
  const int width = texture_.channel_bits;
  if (texture_.channel == Channel::floating) return width == 16 ? float_bits(F16::to_float(bits)) : bits;
  const bool is_signed = texture_.channel == Channel::signed_integer;
  const auto value =
      is_signed ? static_cast<std::int32_t>(bits << (32 - width)) >> (32 - width) : static_cast<std::int32_t>(bits);
  if (!texture_.normalized_read) return value;
  return float_bits(std::max(-1.0F, static_cast<float>(value) / static_cast<float>((1 << (width - is_signed)) - 1)));
}

Texel Sampler::read(int64_t x, int64_t y) const {
  const int bytes = texture_.channel_bits / 8;
  Texel texel{};
  for (int channel = 0; channel < texture_.channels; ++channel) {
    if (x == outside || y == outside) {
      texel[channel] = float_bits(texture_.border[channel]);
      continue;
    }
    std::memcpy(&texel[channel], memory_ + y * texture_.pitch_bytes + (x * texture_.channels + channel) * bytes, bytes);
    texel[channel] = convert(texel[channel]);
  }
  return texel;
}

Texel Sampler::fetch(Offset index) const {
  const bool inside = index[0] >= 0 && index[0] < size(0) && index[1] >= 0 && index[1] < size(1);
  return inside ? read(index[0], index[1]) : Texel{};
}

Texel Sampler::sample(Point point, Offset offset) const {
  if (!texture_.linear_filter) {
    const auto nearest = [&](int axis) {
      return address(static_cast<int64_t>(std::floor(to_texels(point[axis], axis))) + offset[axis], axis);
    };
    return read(nearest(0), planar_ ? nearest(1) : 0);
  }
  const Span x = span(point, offset, 0), y = span(point, offset, 1);
  const int both = (x.weight * y.weight + whole_weight / 2) / whole_weight;
  const std::array weights{whole_weight - x.weight - y.weight + both, x.weight - both, y.weight - both, both};
  std::array<double, 4> sums{};
  for (int corner = 0; corner < 4; ++corner) {
    if (weights[corner] == 0) continue;
    const Texel texel = read(x.index[corner % 2], y.index[corner / 2]);
    for (int channel = 0; channel < 4; ++channel)
      sums[channel] += double{float_from_bits(texel[channel])} * weights[corner];
  }
  Texel blend;
  for (int channel = 0; channel < 4; ++channel)
    blend[channel] = float_bits(static_cast<float>(sums[channel] / whole_weight));
  return blend;
}

Texel Sampler::gather(Point point, Offset offset, int channel) const {
  const Span x = span(point, offset, 0), y = span(point, offset, 1);
  const auto at = [&](int right, int below) { return read(x.index[right], y.index[below])[channel]; };
  return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

}  // namespace bankshot::isa
