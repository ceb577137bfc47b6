#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "timing/workload.hpp"

namespace bankshot::timing {

enum class Cause : std::uint8_t {
  bank_conflicts,        // each access takes one wavefront for each of its phases
  scattered_lanes,       // each global access takes as few sectors as its bytes fill
  local_memory,          // arrays and spills are in registers
  atomic_contention,     // each atomic takes one pass, and nothing else wants its line
  serialised_constants,  // each read of a constant takes one turn
  fp64,                  // arithmetic is in single precision, with no conversions
  slow_arithmetic,       // the instructions of those lines, and of the routines that they call, take no time
};

// One cause of slowness, to be taken away.
struct Relief {
  Cause cause = Cause::bank_conflicts;
  std::vector<int> ptx_lines{};  // where, as in Site::ptx_line; empty for everywhere

  auto operator<=>(const Relief&) const = default;
};

// The same launch without that cause. Its operations are kept in `storage`.
Workload relieved(const Workload& workload, const Relief& relief, std::vector<Operation>& storage);

}  // namespace bankshot::timing
