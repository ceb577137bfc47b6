#pragma once

#include <cstdint>

#include "model/bank_rule.hpp"
#include "model/lanes.hpp"

// What one warp's cp.async costs, which depends on its shared and its global addresses together.
namespace bankshot {

struct CopyCost {
  SharedCost shared{};
  bool exact = false;  // the rule matched the hardware's counter on every recorded pattern of this kind
};

// cp.async.ca moves data from one place in L1 to another, so lanes conflict on the banks of either.
CopyCost cached_copy_cost(std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& shared,
                          const PerLane<std::uint64_t>& global);

// cp.async.cg has L2 write straight into shared memory, past the banks' counters. Its time follows the distinct pairs
// of a source line and a 128-byte row of shared memory, which stand in for wavefronts here. A line that is not aligned
// with the rows takes two; more than that are conflicts.
CopyCost streamed_copy_cost(LaneMask lanes, const PerLane<std::uint64_t>& shared, const PerLane<std::uint64_t>& global);

// The wavefronts of a cp.async.cg beyond those that it would take into unpadded rows. Its conflicts are among them.
std::uint32_t streamed_copy_excess(LaneMask lanes, const PerLane<std::uint64_t>& shared,
                                   const PerLane<std::uint64_t>& global);

// The sectors that the hardware counts for cp.async.cg: the distinct pairs of a source line and a destination sector.
std::uint32_t streamed_copy_sectors(LaneMask lanes, const PerLane<std::uint64_t>& shared,
                                    const PerLane<std::uint64_t>& global);

}  // namespace bankshot
