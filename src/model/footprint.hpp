#pragma once

#include <vector>

#include "model/events.hpp"

namespace bankshot {

// Bytes of global memory that a launch touched, every one of them, in the way that `site` says.
struct GlobalRange {
  Region region{};
  const Site* site = nullptr;           // stands for the sites of its line that do the same
  bool before_dependency_wait = false;  // nothing had ordered the warp after a griddepcontrol.wait
};

// Ranges of one site are in the order of their addresses, and do not overlap.
using Footprint = std::vector<GlobalRange>;

}  // namespace bankshot
