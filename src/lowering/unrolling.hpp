#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lowering/ptx_layout.hpp"
#include "lowering/site_code.hpp"

namespace bankshot::lowering {

// How ptxas unrolled an innermost loop of the PTX.
struct Unrolling {
  std::vector<int> versions{};                      // as in UnrolledLoop
  std::vector<std::vector<IssuedWidths>> copies{};  // for each access, as in Lowering
  bool regroups_lanes = false;  // lanes may make different numbers of turns, and then meet in the later versions
};

// `accesses` are those of the loop, by line. Empty unless the machine code is one unrolled loop and what finishes it
// off, or the whole loop laid out straight.
std::optional<Unrolling> find_unrolling(const PtxLayout& layout, int loop, std::span<const SiteCode> accesses,
                                        std::span<const SassInstruction> code);

}  // namespace bankshot::lowering
