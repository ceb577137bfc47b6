#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "machine/rows.hpp"

namespace bankshot::isa {

// One register of a warp, seen as a matrix of 8 rows of 16 bytes. Every operand of a tensor core is made of these.
//
//           word 0   word 1   word 2   word 3
//   row 0   lane 0   lane 1   lane 2   lane 3
//   row 1   lane 4   ...
//   row 7   lane 28  lane 29  lane 30  lane 31
using Fragment = machine::Row<std::uint32_t>;

inline constexpr int fragment_rows = 8;
inline constexpr int fragment_row_words = 4;
inline constexpr int fragment_row_bytes = 16;

inline void load_row(Fragment& fragment, int row, const std::byte* from) {
  std::memcpy(&fragment[row * fragment_row_words], from, fragment_row_bytes);
}

inline void store_row(const Fragment& fragment, int row, std::byte* to) {
  std::memcpy(to, &fragment[row * fragment_row_words], fragment_row_bytes);
}

// As a matrix of 8 by 8 elements of 16 bits.
inline void transpose(Fragment& fragment) {
  using Halves = std::uint16_t __attribute__((vector_size(fragment_row_bytes)));
  using Rows = std::array<Halves, fragment_rows>;
  // This rotates the six bits of an element's position by one.
  const auto interleave = [](const Rows& rows) {
    Rows mixed;
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      mixed[2 * row] = __builtin_shufflevector(rows[row], rows[row + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * row + 1] = __builtin_shufflevector(rows[row], rows[row + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    return mixed;
  };
  fragment = std::bit_cast<Fragment>(interleave(interleave(interleave(std::bit_cast<Rows>(fragment)))));
}

}  // namespace bankshot::isa
