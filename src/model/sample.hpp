#pragma once

#include <cstdint>

namespace bankshot {

// The clusters of a grid that run: all, or under --sample the first, the last, and one from each stretch between.
struct Sample {
  std::uint64_t taken = 0;
  std::uint64_t total = 0;

  bool is_whole() const { return taken == total; }

  // Rises with `index`. Evenly spaced positions would all be in one column of many 2-D grids.
  std::uint64_t position_of(std::uint64_t index) const {
    if (is_whole() || index == 0) return index;
    if (index == taken - 1) return total - 1;
    __extension__ using Wide = unsigned __int128;
    const auto start_of = [this](std::uint64_t stretch) {
      return static_cast<std::uint64_t>(Wide{stretch} * total / taken);
    };
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::uint64_t length = start_of(index + 1) - start_of(index);
    return start_of(index) + static_cast<std::uint64_t>(Wide{index * golden_ratio} * length >> 64);
  }
};

}  // namespace bankshot
