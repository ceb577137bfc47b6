#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binary/declarations.hpp"
#include "model/array_view.hpp"
#include "model/launch_record.hpp"
#include "model/shared_use.hpp"

namespace bankshot::layout {

using binary::Swizzle;

// A stretch of shared memory with a layout of its own: an array, an array in a structure, or one of several that were
// carved from dynamic memory.
struct Tile {
  std::string name{};                 // "tile", "storage.a"
  SharedArray array{};                // the variable that it is in
  binary::Declaration declaration{};  // without a name when there is no source to say
  std::uint32_t address = 0;
  std::uint32_t bytes = 0;
  std::uint32_t unit = 0;  // the bytes of what its indices count
  bool carved = false;
  bool bulk = false;  // TMA or wgmma touches it
  bool cute = false;  // its kernel has CuTe swizzles
  Swizzle swizzle{};  // the one of those that it has now
  std::vector<AccessPattern> patterns{};
  std::vector<ArrayView> carvings{};  // what the source calls it, if it is in dynamic memory: one for each stage

  bool holds(std::uint64_t byte) const { return byte - address < bytes; }
  bool is_flat() const { return declaration.extents.size() < 2 || carved; }
  std::uint32_t units() const { return (bytes + unit - 1) / unit; }

  std::string title() const;  // "`tile`", or "`smem` from byte 4,096"
  std::string name_at(std::uint32_t byte) const;
  std::uint32_t row_bytes() const;  // 0 if it has no rows
  std::string shape() const;        // "tile[32][32]"
  // What an access of `width` bytes at an address starts with: "tile[3][0]", "bodies[7].x".
  std::string element_at(std::uint32_t byte, std::uint32_t width) const;
  Tile with_only(const std::function<bool(const AccessPattern&)>& keep) const;
};

enum class Carving : std::uint8_t { into_parts, whole };

std::optional<binary::Declaration> declaration_of(const SharedArray& array, const binary::Declarations& declarations);

// Those of the variable that `launch` touched.
std::vector<Tile> tiles_of(const SharedUse& use, const LaunchRecord& launch, const binary::Declarations& declarations,
                           Carving carving = Carving::into_parts);

// Whether the lanes follow a formula, as opposed to indices that come from data.
bool is_regular(const AccessPattern& pattern);

// As they lie now.
double conflicts_of(std::span<const AccessPattern> patterns);

std::uint64_t digest_of(const SharedUse& use);

}  // namespace bankshot::layout
