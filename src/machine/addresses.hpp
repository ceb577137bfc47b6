#pragma once

#include <cstdint>

#include "model/site.hpp"

// Global, constant and kernel-parameter addresses are host addresses. Shared and local addresses are small offsets, and
// become generic by moving into a window where no host address lies.
namespace bankshot::machine {

inline constexpr std::uint64_t window_bytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t shared_window = std::uint64_t{0x7ff1} << 48;
inline constexpr std::uint64_t local_window = std::uint64_t{0x7ff2} << 48;
inline constexpr std::uint64_t function_window = std::uint64_t{0x7ff3} << 48;  // plus the function's index

// Stacks start here, so that a small negative index is out of bounds and not a huge offset.
inline constexpr std::uint32_t stack_origin = 0x10000;

constexpr std::uint64_t window_of(Space space) {
  return space == Space::shared ? shared_window : space == Space::local ? local_window : 0;
}

constexpr Space space_of(std::uint64_t generic_address) {
  if (generic_address - shared_window < window_bytes) return Space::shared;
  return generic_address - local_window < window_bytes ? Space::local : Space::global;
}

// The top byte of a shared address is 0 in a block's own memory, and 1 + the rank in that of another of its cluster.
inline constexpr int rank_shift = 24;
inline constexpr std::uint32_t shared_offset_mask = (1 << rank_shift) - 1;

constexpr int rank_of(std::uint32_t shared_address, int own_rank) {
  return shared_address >> rank_shift == 0 ? own_rank : static_cast<int>(shared_address >> rank_shift) - 1;
}

constexpr std::uint32_t in_rank(std::uint32_t shared_address, std::uint32_t rank, std::uint32_t own_rank) {
  return (shared_address & shared_offset_mask) | (rank == own_rank ? 0 : (rank + 1) << rank_shift);
}

}  // namespace bankshot::machine
