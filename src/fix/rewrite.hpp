#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fix/constants.hpp"
#include "fix/flow.hpp"
#include "fix/layout.hpp"
#include "fix/patch.hpp"

// The edits that give an array another layout. Each function returns the ways that it knows, the most natural first.
// They rest on what the syntax suggests, so a patch is a guess until it has been verified.
namespace bankshot::fix {

// A tile as the source has it.
struct Subject {
  const Tile& tile;
  const Constants& constants;
  const Flow& flow;
  std::string kernel;                    // its simple name
  std::set<SourceLocation> other_lines;  // that touch only other parts of a carved array

  const Code& code() const { return constants.code(); }
  const Variable& array() const { return flow.arrays.front(); }
  std::uint32_t bytes_counted_by(const Offset& offset) const;
};

std::vector<Patch> patches_for(const Subject& subject, const Layout& layout);

// Kinds dimension and pitch: a constant that sets the padding, or the dimension or the strides themselves.
std::vector<Patch> change_rows(const Subject& subject, const Layout& layout);
// A function around each index, or for a swizzle around each element.
std::vector<Patch> map_indices(const Subject& subject, const Layout& layout);

// Adds to `patch` a function around each element that swizzles its address.
std::optional<Patch> swizzle_addresses(Patch patch, const Subject& subject, const Layout& layout);

// Puts an index function around `offset`. False if the layout would split the elements that it counts.
bool wrap_offset(Patch& patch, const Subject& subject, const Layout& layout, const Offset& offset);
// Makes the flat arrays, or the launches of a dynamic one, as large as the layout needs. False if it cannot.
bool resize(Patch& patch, const Subject& subject, const Layout& layout);

}  // namespace bankshot::fix
