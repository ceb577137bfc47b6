#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/time_profile.hpp"
#include "timing/trace.hpp"

namespace bankshot::timing {

// A stretch of global memory that the launch uses, and what each use of it costs beyond L2.
struct Array {
  std::uint64_t first_tag = 0;
  std::uint64_t bytes = 0;
  // DRAM's traffic, for each sector that a block reads or writes for the first time.
  double read_bytes = 0;
  double write_bytes = 0;
  double miss_chance = 0;      // of such a read
  double atomic_interval = 0;  // between two passes of atomics, on the whole device
};

// What the whole grid touches, judged from the traced blocks: as much as they do each, but no more than the span of
// their addresses holds. Whatever is beyond that is shared between blocks, and found in L2 unless it is reached at
// random and too large. Sets Action::array and Line::fresh.
std::vector<Array> find_arrays(std::span<BlockTrace> traced, std::uint64_t blocks, std::uint64_t resident_blocks,
                               const TimeProfile& profile);

}  // namespace bankshot::timing
