#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "layout/tile.hpp"

namespace bankshot::layout {

// A rearrangement of a tile, as a function from where a byte is now to where it would be.
struct Layout {
  enum class Kind : std::uint8_t {
    unchanged,
    // Rows of `from` units start `to` units apart.
    dimension,        // the rows are those of a declared dimension
    pitch,            // those that the accesses of a flat array imply
    skew,             // any others, so each index needs arithmetic
    element_padding,  // each structure is a row
    // Each block of `to` rows and `from` columns is transposed.
    swap,           // the last two dimensions
    split_members,  // an array of structures becomes one array for each member
    swizzle,        // which may first take the padding out of rows, as a dimension or a pitch would
  };

  Kind kind = Kind::unchanged;
  std::uint32_t unit = 1;  // in bytes
  std::uint32_t from = 1;
  std::uint32_t to = 1;
  std::size_t dimension = 0;
  Swizzle swizzle{};
  std::array<Swizzle, 2> further{};  // more terms to XOR in, each from the index as it was; unused ones have no bits
  Swizzle replaced{};
  bool fans_out = false;  // unlike in CuTe, the lowest bit that the swizzle reads flips all that it changes

  bool pads() const { return kind >= Kind::dimension && kind <= Kind::element_padding; }
  bool is_sum_of_swizzles() const { return kind == Kind::swizzle && !fans_out; }  // of one or more
  bool is_cute_swizzle() const { return is_sum_of_swizzles() && further[0].bits == 0; }
  // `swizzle`, then those of `further` that are used.
  std::vector<Swizzle> terms() const;
  // The aligned run of units within which a swizzle moves things.
  std::uint32_t window() const;
  // The bytes that a swizzle keeps together, and those after which it repeats.
  std::uint32_t run_bytes() const;
  std::uint32_t period_bytes() const;
  bool shrinks() const { return to < from && (pads() || kind == Kind::swizzle); }
  // The step that a swizzle takes first, if any.
  std::optional<Layout> unpadding() const;
  // Nothing for a byte in padding that is taken away.
  std::optional<std::uint32_t> place(std::uint32_t offset) const;
  // The widest aligned access that stays whole and aligned.
  std::uint32_t granule() const;
  std::uint32_t bytes_for(const Tile& tile) const;
  // The tile's declared extents under a layout of kind dimension or swap.
  std::vector<std::uint32_t> extents_for(const Tile& tile) const;

  bool operator==(const Layout&) const = default;
};

// Every layout that is worth costing for the tile.
std::vector<Layout> candidates_for(const Tile& tile);
// A swizzle with one more term, in every way; none if it is not a plain one or has no room.
std::vector<Layout> refinements_of(const Layout& layout, const Tile& tile);

}  // namespace bankshot::layout
