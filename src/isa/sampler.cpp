#include "isa/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "isa/floats.hpp"
#include "isa/small_floats.hpp"

namespace bankshot::isa {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using Addressing = Texture::Addressing;
using Channel = Texture::Channel;

constexpr int weight_bits = 8, whole_weight = 1 << weight_bits;

int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52); }
int exponent_of(double value) { return static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff) - 1023; }

}  // namespace

double Sampler::to_texels(float coordinate, int axis) const {
  constexpr float far = 1 << 26;  // floats beyond it are all even, so they wrap and mirror alike
  const double near = std::isnan(coordinate) ? 0 : std::clamp(flush(coordinate), -far, far);
  if (!texture_.normalized_coordinates) return near;
  const double steps = power_of_two(size(axis) <= 1 << 13 ? 21 : size(axis) <= 1 << 16 ? 22 : 23);
  return std::floor(near * steps) / steps * static_cast<double>(size(axis));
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
  const auto fixed = static_cast<int64_t>(std::floor((to_texels(point[axis], axis) - 0.5) * whole_weight + 0.5));
  const int64_t first = (fixed >> weight_bits) + offset[axis];
  return {{address(first, axis), address(first + 1, axis)}, static_cast<int>(fixed & (whole_weight - 1))};
}

// The colour is brought into the texture's format first; for plain integers its bits are simply cut.
uint32_t Sampler::border(int channel) const {
  const float colour = texture_.border[channel];
  if (texture_.normalized_read) {
    const float within = std::isnan(colour) ? 0 : std::clamp(colour, is_signed() ? -1.0F : 0.0F, 1.0F);
    return static_cast<int32_t>(std::nearbyint(within * largest_integer(texture_.channel_bits)));
  }
  const bool half = texture_.channel == Channel::floating && texture_.channel_bits == 16;
  if (!half) return float_bits(colour);
  constexpr uint32_t quiet_nan = 0x7e00;
  return std::isnan(colour) ? quiet_nan : F16::from_float(tf32_to_float(float_bits(colour)), F16::largest);
}

uint32_t Sampler::stored(int64_t x, int64_t y, int channel) const {
  if (channel >= texture_.channels) return 0;
  if (x == outside || y == outside) return border(channel);
  const int bytes = texture_.channel_bits / 8;
  const std::byte* at = memory_ + y * texture_.pitch_bytes + (x * texture_.channels + channel) * bytes;
  return bytes == 4   ? *reinterpret_cast<const uint32_t*>(at)
         : bytes == 2 ? *reinterpret_cast<const std::uint16_t*>(at)
                      : std::to_integer<uint32_t>(*at);
}

int32_t Sampler::integer_of(uint32_t bits) const {
  const int unused = 32 - texture_.channel_bits;
  return is_signed() ? static_cast<int32_t>(bits << unused) >> unused : static_cast<int32_t>(bits << unused >> unused);
}

uint32_t Sampler::convert(uint32_t bits) const {
  if (texture_.channel == Channel::floating)
    return texture_.channel_bits == 16 ? float_bits(F16::to_float(bits)) : bits;
  if (!texture_.normalized_read) return integer_of(bits);
  return float_bits(std::max(-1.0F, static_cast<float>(integer_of(bits)) / largest_integer(texture_.channel_bits)));
}

Texel Sampler::read(int64_t x, int64_t y) const {
  Texel texel{};
  for (int channel = 0; channel < texture_.channels; ++channel) texel[channel] = convert(stored(x, y, channel));
  return texel;
}

// The blend is rounded to a normalised integer of 16 bits.
float Sampler::blend_integers(std::span<const Tap> taps) const {
  int32_t sum = 0;
  for (const auto [bits, weight] : taps) sum += integer_of(bits) * weight;
  if (texture_.channel_bits == 16)
    sum = (sum + whole_weight / 2) >> weight_bits;
  else if (is_signed())
    sum += ((sum >> 4) + (sum >> 12) + 4) >> 3;  // times 128 / 127, nearly
  else
    sum += (sum + whole_weight / 2) >> weight_bits;
  return std::max(-1.0F, static_cast<float>(sum) / largest_integer(16));
}

// The texels are cut four bits below the last place of the greatest. The blend is rounded to their format, with ties
// away from zero.
float Sampler::blend_floats(std::span<const Tap> taps) const {
  const bool half = texture_.channel_bits == 16;
  const int digits = half ? 10 : 23, least_exponent = half ? -14 : -126;
  const auto value_of = [this](const Tap& tap) -> double { return flush(float_from_bits(convert(tap.bits))); };
  int greatest = least_exponent;
  for (const Tap& tap : taps)
    if (tap.weight != 0) greatest = std::max(greatest, exponent_of(value_of(tap)));

  const double unit = power_of_two(greatest - digits - 4);
  double sum = -0.0;
  for (const Tap& tap : taps) sum += std::trunc(value_of(tap) / unit) * tap.weight;
  if (std::isnan(sum)) return half ? F16::to_float(F16::nan) : float_from_bits(f32_nan);
  sum *= unit / whole_weight;
  const double last_place = power_of_two(std::max(exponent_of(sum), least_exponent) - digits);
  return flush(static_cast<float>(std::round(sum / last_place) * last_place));
}

uint32_t Sampler::blend(std::span<const Tap> taps) const {
  if (texture_.channel == Channel::floating) return float_bits(blend_floats(taps));
  return texture_.normalized_read ? float_bits(blend_integers(taps)) : integer_of(taps.front().bits);
}

Texel Sampler::fetch(Offset index, Offset offset) const {
  const int64_t x = int64_t{index[0]} + offset[0], y = int64_t{index[1]} + offset[1];
  return x >= 0 && x < size(0) && y >= 0 && y < size(1) ? read(x, y) : Texel{};
}

Texel Sampler::sample(Point point, Offset offset) const {
  if (!texture_.linear_filter) {
    const auto nearest = [&](int axis) {
      return address(static_cast<int64_t>(std::floor(to_texels(point[axis], axis))) + offset[axis], axis);
    };
    return read(nearest(0), nearest(1));
  }
  const Span x = span(point, offset, 0), y = span(point, offset, 1);
  const int both = (x.weight * y.weight + whole_weight / 2) >> weight_bits;
  const std::array weights{whole_weight - x.weight - y.weight + both, x.weight - both, y.weight - both, both};
  Texel texel{};
  for (int channel = 0; channel < texture_.channels; ++channel) {
    std::array<Tap, 4> taps;
    std::size_t count = 0;
    for (int corner = 0; corner < 4; ++corner)
      if ((corner % 2 == 0 || x.weight != 0) && (corner / 2 == 0 || y.weight != 0))
        taps[count++] = {stored(x.index[corner % 2], y.index[corner / 2], channel), weights[corner]};
    texel[channel] = blend(std::span(taps).first(count));
  }
  return texel;
}

Texel Sampler::gather(Point point, Offset offset, int channel) const {
  const Span x = span(point, offset, 0), y = span(point, offset, 1);
  const auto at = [&](int right, int below) {
    return blend(std::array{Tap{stored(x.index[right], y.index[below], channel), whole_weight}});
  };
  return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

}  // namespace bankshot::isa
