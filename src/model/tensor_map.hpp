#pragma once

#include <array>
#include <cstdint>

namespace bankshot {

// What the stand-in's cuTensorMapEncodeTiled puts into the 128 opaque bytes of a CUtensorMap.
struct TensorMap {
  static constexpr std::uint32_t valid_magic = 0x70616d74;
  static constexpr int max_rank = 5;

  // In the order of CUtensorMapDataType.
  enum class Element : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz };

  std::uint32_t magic = valid_magic;
  Element element = Element::u8;
  std::uint8_t element_bytes = 1;
  std::uint8_t rank = 0;
  bool fill_nan = false;  // out-of-bounds elements are NaN instead of zero
  std::uint64_t address = 0;
  std::array<std::uint64_t, max_rank> extent{};
  std::array<std::uint64_t, max_rank> stride_bytes{};  // the first is element_bytes
  std::array<std::uint16_t, max_rank> box{};
  std::array<std::uint8_t, max_rank> element_stride{};
  std::uint8_t swizzle_bytes = 0;  // 0, 32, 64 or 128
};
static_assert(sizeof(TensorMap) <= 128);

}  // namespace bankshot
