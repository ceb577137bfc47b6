#include "model/copy_rule.hpp"

#include <algorithm>

#include "model/sector_rule.hpp"

namespace bankshot {
namespace {

constexpr int lines_per_pass = 4;             // the tags that L1 looks up at once
constexpr std::uint32_t streamed_width = 16;  // the only one that cp.async.cg has

// Each pair of a source line and a unit of shared memory, whose addresses have 18 bits, is given a sector of its own.
std::uint32_t distinct_pairs(LaneMask lanes, const PerLane<std::uint64_t>& shared, std::uint32_t shared_unit,
                             const PerLane<std::uint64_t>& global) {
  PerLane<std::uint64_t> pairs{};
  for (const int lane : each_lane(lanes))
    pairs[lane] = (global[lane] / cache_line_bytes << 18 ^ shared[lane] / shared_unit) * sector_bytes;
  return sectors_of(lanes, pairs);
}

LaneMask lanes_in_line_of(int leader, LaneMask lanes, const PerLane<std::uint64_t>& global) {
  LaneMask found = 0;
  for (const int lane : each_lane(lanes))
    if (global[lane] / cache_line_bytes == global[leader] / cache_line_bytes) found |= lane_bit(lane);
  return found;
}

// In each wavefront, a lane goes if it is the first of those waiting in both its source and its destination bank.
std::uint32_t wavefronts_of_phase(LaneMask waiting, const PerLane<std::uint64_t>& shared,
                                  const PerLane<std::uint64_t>& global) {
  std::uint32_t wavefronts = 0;
  for (; waiting != 0; ++wavefronts) {
    std::uint32_t reading = 0, writing = 0;
    for (const int lane : each_lane(waiting)) {
      const std::uint32_t from = 1U << bank_of(global[lane]), to = 1U << bank_of(shared[lane]);
      if ((reading & from) == 0 && (writing & to) == 0) waiting &= ~lane_bit(lane);
      reading |= from;
      writing |= to;
    }
  }
  return wavefronts;
}

}  // namespace

CopyCost cached_copy_cost(std::uint32_t width, LaneMask lanes, const PerLane<std::uint64_t>& shared,
                          const PerLane<std::uint64_t>& global) {
  const int run = lanes_per_phase(AccessKind::async_store, width, lanes, shared);
  CopyCost cost{.exact = true};
  for (LaneMask rest = lanes; rest != 0;) {
    LaneMask pass = 0;
    for (int line = 0; line < lines_per_pass && rest != 0; ++line) {
      pass |= lanes_in_line_of(first_lane(rest), rest, global);
      rest &= ~pass;
    }
    // How the hardware forms passes out of lanes that are not neighbours is not known.
    if (rest != 0 && pass > lane_bit(first_lane(rest))) cost.exact = false;

    for (int first = 0; first < warp_size; first += run) {
      const std::uint32_t wavefronts = wavefronts_of_phase(pass & lanes_below(run) << first, shared, global);
      cost.shared.wavefronts += wavefronts;
      cost.shared.conflicts += std::max(wavefronts, 1U) - 1;
    }
  }
  return cost;
}

CopyCost streamed_copy_cost(LaneMask lanes, const PerLane<std::uint64_t>& shared,
                            const PerLane<std::uint64_t>& global) {
  const std::uint32_t pairs = distinct_pairs(lanes, shared, wavefront_bytes, global);
  const std::uint32_t lines = distinct_pairs(lanes, {}, 1, global);
  const std::uint32_t allowed = 2 * std::max(lines, std::popcount(lanes) * streamed_width / wavefront_bytes);
  return {.shared = {.wavefronts = pairs, .conflicts = pairs - std::min(pairs, allowed)}};
}

std::uint32_t streamed_copy_excess(LaneMask lanes, const PerLane<std::uint64_t>& shared,
                                   const PerLane<std::uint64_t>& global) {
  PerLane<std::uint64_t> packed{};
  for (int lane = 0; lane < warp_size; ++lane) packed[lane] = lane * streamed_width;
  const SharedCost cost = streamed_copy_cost(lanes, shared, global).shared;
  const std::uint32_t least = distinct_pairs(lanes, packed, wavefront_bytes, global);
  return std::max(cost.conflicts, cost.wavefronts - std::min(cost.wavefronts, least));
}

std::uint32_t streamed_copy_sectors(LaneMask lanes, const PerLane<std::uint64_t>& shared,
                                    const PerLane<std::uint64_t>& global) {
  return distinct_pairs(lanes, shared, sector_bytes, global);
}

}  // namespace bankshot
