#pragma once

#include <optional>
#include <string>

#include "layout/search.hpp"
#include "model/bank_picture.hpp"

// Layouts and conflicts in the user's terms.
namespace bankshot::layout {

std::string name_of(Swizzle swizzle);  // "Swizzle<3,3,4>"
// The new index of the element at `index`, in C++: "i ^ ((i >> 4) & 0x38)".
std::string index_formula(const Layout& layout, const std::string& index);

// "tile[32][33]", "rows with a pitch of 9"
std::string label_of(const Layout& layout, const Tile& tile);
// "declare `tile[32][33]`"
std::string instruction_for(const Layout& layout, const Tile& tile);
// "no conflicts left, 128 bytes more shared memory"
std::string gain_of(const Proposal& proposal, const Proposal& present);

// An access as it is, with the names of its elements.
BankPicture picture_of(const Tile& tile, const AccessPattern& pattern, const PerLane<std::uint64_t>& address);
// The same under a layout.
std::optional<BankPicture> picture_under(const Layout& layout, const Tile& tile, const AccessPattern& pattern,
                                         const BankPicture& before);

// "lanes 0-31 read tile[0][0], tile[1][0], ... 128 bytes apart, so all land in bank 0"
std::string cause_of(const BankPicture& picture);

}  // namespace bankshot::layout
