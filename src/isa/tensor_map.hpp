#pragma once

#include <array>

#include "isa/decoder.hpp"
#include "machine/access.hpp"
#include "model/tensor_map.hpp"

// Tensor maps as a kernel finds them.
namespace bankshot::isa {

inline constexpr std::uint32_t map_bytes = 128, map_alignment = 64;

// In the order of TensorMap::Element.
inline constexpr std::array element_types{Type::u8,  Type::u16, Type::u32,  Type::s32, Type::u64, Type::s64, Type::f16,
                                          Type::f32, Type::f64, Type::bf16, Type::f32, Type::f32, Type::f32};

inline TensorMap& locate_map(Warp& warp, const Site& site, int lane, std::uint64_t address) {
  return *reinterpret_cast<TensorMap*>(
      machine::locate_range(warp, site, lane, site.space, address, map_bytes, map_alignment));
}

}  // namespace bankshot::isa
