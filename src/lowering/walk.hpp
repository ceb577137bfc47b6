#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lowering/flow_graph.hpp"
#include "model/lanes.hpp"

namespace bankshot::lowering {

// Some lanes of a warp run one part of the PTX.
struct PathStep {
  int part = 0;
  LaneMask lanes = 0;
};

// The warp runs one block of the machine code, on account of the steps from `first` up to `reach`.
struct Visit {
  int block = 0;
  std::uint32_t first = 0;
  std::uint32_t reach = 0;
};

// The way through the machine code that agrees best with a warp's path through the PTX. No machine instruction is
// executed: the path alone decides each branch, and how many turns each version of an unrolled loop takes.
std::vector<Visit> walk(FlowGraph& graph, std::span<const PathStep> path);

}  // namespace bankshot::lowering
