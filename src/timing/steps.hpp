#pragma once

#include <span>
#include <vector>

#include "binary/sass.hpp"
#include "lowering/flow_graph.hpp"
#include "timing/operation.hpp"
#include "timing/trace.hpp"

namespace bankshot::timing {

// A kernel's machine code, in the three forms that the model reads.
struct Code {
  std::span<const binary::SassInstruction> instructions;
  lowering::FlowGraph graph;
  std::vector<Operation> operations;
};

// Fills in each warp's steps: the machine instructions along its path, each with the action that it stands for.
void lay_out_steps(BlockTrace& block, Code& code);

}  // namespace bankshot::timing
