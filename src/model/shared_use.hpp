#pragma once

#include <cstdint>
#include <vector>

#include "model/copy_rule.hpp"
#include "model/kernel_info.hpp"
#include "model/lanes.hpp"
#include "model/site.hpp"

// How a launch used its shared arrays: enough to cost every access again under another layout.
namespace bankshot {

struct ByteRange {
  std::uint32_t begin = 0;
  std::uint32_t bytes = 0;
};

// What decides the cost of a shared access, apart from its addresses.
struct AccessForm {
  AccessKind kind = AccessKind::load;
  std::uint32_t width = 0;  // bytes per lane, as issued
  AtomicForm atomic = AtomicForm::native;
  CacheHint cache = CacheHint::none;

  static AccessForm of(const Site& site, std::uint32_t width) {
    return {site.kind, width, site.lowering.atomic, site.cache};
  }
  auto operator<=>(const AccessForm&) const = default;
};

// By whichever rule the form calls for. `source` is the global side of a cp.async, or null.
CopyCost cost_of(const AccessForm& form, LaneMask lanes, const PerLane<std::uint64_t>& address,
                 const PerLane<std::uint64_t>* source = nullptr);

// The accesses of one line whose lanes lie alike, wherever in the array they start.
struct AccessPattern {
  SourceLocation source{};
  AccessForm form{};
  std::uint32_t vector_bytes = 0;  // what the PTX moves at once; ptxas may merge several such into a wider access
  bool strided = false;            // wmma, which needs its rows a constant distance apart
  LaneMask lanes = 0;
  PerLane<std::int32_t> offsets{};
  std::vector<std::uint64_t> copied_from{};  // for cp.async: each lane's source, less a whole number of lines
  std::vector<std::uint32_t> bases{};        // the addresses that `offsets` were seen to count from, rising
  double times = 0;                          // in the whole grid, over all those bases
  std::vector<SourceLocation> callers{};     // the user's lines that led to `source`, innermost first

  PerLane<std::uint64_t> addresses_at(std::uint32_t base) const;
  // Of the same lanes at `address`.
  SharedCost cost_at(const PerLane<std::uint64_t>& address, std::uint32_t width) const;
};

struct SharedUse {
  SharedArray array{};
  std::vector<AccessPattern> patterns{};
  std::vector<ByteRange> spans{};  // the separate stretches that no instruction reaches out of, rising
  bool bulk = false;               // TMA or wgmma touches it too
};

}  // namespace bankshot
