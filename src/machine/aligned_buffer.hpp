#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace bankshot::machine {

// Zeroed bytes that start on a cache line, so that a row of lanes is whole SIMD vectors.
class AlignedBuffer {
 public:
  AlignedBuffer() = default;
  explicit AlignedBuffer(std::size_t bytes) { grow_to(bytes); }

  void grow_to(std::size_t bytes) {
    if (bytes > size()) lines_.resize((bytes + sizeof(Line) - 1) / sizeof(Line));
  }

  std::size_t size() const { return lines_.size() * sizeof(Line); }
  std::byte* data() { return reinterpret_cast<std::byte*>(lines_.data()); }
  const std::byte* data() const { return reinterpret_cast<const std::byte*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  std::vector<Line> lines_;
};

template <typename T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace bankshot::machine
