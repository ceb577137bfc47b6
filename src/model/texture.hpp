#pragma once

#include <array>
#include <cstdint>

namespace bankshot {

// A texture object over linear memory, pitched memory or an array, all of which are rows of texels in device memory.
struct Texture {
  enum class Channel : std::uint8_t { signed_integer, unsigned_integer, floating };
  enum class Addressing : std::uint8_t { wrap, clamp, mirror, border };  // in the order of cudaTextureAddressMode

  std::uint64_t address = 0;
  std::uint64_t width = 0;   // texels
  std::uint64_t height = 1;  // 1 for a 1D texture
  std::uint64_t pitch_bytes = 0;
  bool linear_memory = false;  // cudaResourceTypeLinear: fetched by index, zero outside

  Channel channel = Channel::floating;
  int channel_bits = 32;
  int channels = 1;

  std::array<Addressing, 2> addressing{Addressing::clamp, Addressing::clamp};
  std::array<float, 4> border{};
  bool normalized_coordinates = false;
  bool normalized_read = false;  // integers are returned as floats in [0, 1] or [-1, 1]
  bool linear_filter = false;
};

}  // namespace bankshot
