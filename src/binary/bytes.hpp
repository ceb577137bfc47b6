#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "model/error.hpp"
#include "model/text.hpp"

// Bounds-checked access to a binary image. Each throws Error, naming `what`, when the image is too short.
namespace bankshot::binary {

inline std::string_view slice(std::string_view image, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  if (offset > image.size() || size > image.size() - offset)
    throw Error(format("{} is truncated: {} at offset {} do not fit in {}", what, counted(size, "byte"),
                       with_commas(offset), with_commas(image.size())));
  return image.substr(offset, size);
}

template <typename T>
T read_at(std::string_view image, std::uint64_t offset, std::string_view what) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  slice(image, offset, sizeof(T), what).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

// The zero-terminated string at `offset`.
inline std::string_view string_at(std::string_view image, std::uint64_t offset, std::string_view what) {
  const std::size_t end = image.find('\0', offset);
  if (end == std::string_view::npos) throw Error(format("{} is truncated: a string has no end", what));
  return image.substr(offset, end - offset);
}

}  // namespace bankshot::binary
