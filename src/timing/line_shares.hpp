#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/stack.hpp"
#include "model/time_record.hpp"
#include "timing/operation.hpp"

namespace bankshot::timing {

// The user's lines that a line of the kernel's PTX was made from, innermost first.
using LinesAt = std::function<const std::vector<SourceLocation>&(int ptx_line)>;

// Sums the warps' cycles, which are given by operation, over the lines of the source.
std::vector<LineShare> line_shares(std::span<const Operation> operations, std::span<const double> warp_cycles,
                                   const LinesAt& lines_at);

}  // namespace bankshot::timing
