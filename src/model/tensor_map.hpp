#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace bankshot {

// What the stand-in's cuTensorMapEncode functions put into the 128 opaque bytes of a CUtensorMap.
struct TensorMap {
  static constexpr std::uint32_t valid_magic = 0x70616d74;
  static constexpr int max_rank = 5;
  static constexpr std::uint32_t max_box = 256, max_pixels = 1024;

  // In the order of CUtensorMapDataType.
  enum class Element : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz };

  std::uint32_t magic = valid_magic;
  Element element = Element::u8;
  std::uint8_t element_bytes = 1;
  std::uint8_t rank = 0;
  bool fill_nan = false;           // out-of-bounds elements are NaN instead of zero
  std::uint8_t swizzle_bytes = 0;  // 0, 32, 64 or 128
  bool im2col = false;
  std::uint8_t patched = 0;  // unused: CuTe and Triton clear bit 85 of a map, to get round a bug in the driver
  std::array<std::uint8_t, max_rank> element_stride{};
  std::array<std::uint16_t, max_rank> box{};  // for im2col, the channels and then the pixels
  // For im2col, how far the pixels that it visits begin from the start of each spatial axis, and end from its end.
  std::array<std::int16_t, max_rank - 2> lower_corner{}, upper_corner{};
  std::uint64_t address = 0;
  std::array<std::uint64_t, max_rank> extent{};
  std::array<std::uint64_t, max_rank> stride_bytes{};  // the first is element_bytes
};
static_assert(offsetof(TensorMap, patched) == 85 / 8);
static_assert(sizeof(TensorMap) <= 128);

}  // namespace bankshot
