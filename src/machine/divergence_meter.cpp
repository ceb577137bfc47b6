#include "machine/divergence_meter.hpp"

namespace bankshot::machine {

void DivergenceMeter::charge(LaneMask lanes, std::uint64_t instructions) {
  std::erase_if(splits_,
                [lanes](const Split& split) { return (split.sides[0] & lanes) != 0 && (split.sides[1] & lanes) != 0; });

  // A loop splits a warp again at every turn that some lanes leave; its instructions still count once.
  const BranchSide* previous = nullptr;
  for (const Split& split : splits_)
    for (int side = 0; side < 2; ++side) {
      if ((split.sides[side] & lanes) == 0) continue;
      BranchSide& counts = split.branch->sides[side];
      counts.idle_lanes += instructions * std::popcount(split.sides[1 - side]);
      if (&counts == previous) continue;
      counts.instructions += instructions;
      counts.active_lanes += instructions * std::popcount(lanes);
      previous = &counts;
    }
}

}  // namespace bankshot::machine
