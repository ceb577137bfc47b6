#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/lanes.hpp"
#include "model/site.hpp"

namespace bankshot::facts {

// Some lanes of the one access that a finding shows.
struct ShownAccess {
  AccessKind kind = AccessKind::load;
  std::uint32_t width = 0;  // bytes per lane
  LaneMask lanes = 0;
  PerLane<std::int64_t> offsets{};  // from the start of the array or the allocation
  std::int64_t step = 0;            // from one lane to the next, if that is constant
};

struct TileShape {
  std::uint32_t address = 0;
  std::uint32_t bytes = 0;
  std::uint32_t row_bytes = 0;  // 0 if it has no rows
};

struct BankConflict {
  enum class Cause : std::uint8_t {
    strided,         // evenly spaced lanes land in one bank
    scattered,       // unevenly spaced ones do
    same_word,       // atomics take turns
    copy_scatters,   // cp.async.cg spreads a line of its source over many rows
    copy_straddles,  // or over two, which the count of conflicts allows
    copy_source,     // cp.async.ca's lanes meet in the banks of L1
  };

  std::string array{};  // as declared; empty if it is unknown
  std::uint32_t array_address = 0;
  Cause cause = Cause::strided;
  ShownAccess rivals{};  // the lanes that meet
  int bank = 0;          // the first that they meet in
  int ways = 0;
  std::uint64_t wavefronts = 0;
  std::uint64_t conflicts = 0;
  bool exact = true;
  std::vector<TileShape> tiles{};  // one for each of the finding's pictures, if the array is known

  // No layout of the array's banks explains these.
  bool is_about_a_copy() const { return cause >= Cause::copy_scatters; }
};

struct Uncoalesced {
  enum class Cause : std::uint8_t {
    misaligned,       // every request starts `misalignment` bytes into a sector
    scattered,        // there is no single stride
    short_rows,       // only a few lanes lie side by side
    down_a_column,    // threadIdx.x picks the row
    swapped_indices,  // lanes are gridDim.x elements apart, and blocks one
    own_run,          // each thread goes through a few consecutive elements, one at a time
    own_record,       // each uses a part of a few
    large_stride,
  };

  Cause cause = Cause::scattered;
  ShownAccess access{};
  std::uint32_t misalignment = 0;
  std::uint64_t sectors = 0;
  std::uint64_t wasted = 0;
  ShownAccess whole{};  // `access` with all its lanes
};

}  // namespace bankshot::facts
