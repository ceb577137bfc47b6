#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "layout/layout.hpp"
#include "layout/tile.hpp"
#include "model/device.hpp"
#include "model/occupancy.hpp"

namespace bankshot::layout {

// What the accesses to a tile cost over a launch.
struct Traffic {
  double instructions = 0;
  double wavefronts = 0;
  double conflicts = 0;
};

// The bytes per lane of each instruction that an access becomes under a layout; 0 if the layout would break it.
std::uint32_t width_under(const Layout& layout, const AccessPattern& pattern);

// Where the lanes of an access would be. Nothing if the layout has no place for one.
std::optional<PerLane<std::uint64_t>> addresses_under(const Layout& layout, const Tile& tile, LaneMask lanes,
                                                      PerLane<std::uint64_t> address);

// Over every recorded access. Nothing if the layout breaks one.
std::optional<Traffic> traffic_under(const Layout& layout, const Tile& tile);

struct Proposal {
  Layout layout{};
  Traffic traffic{};
  std::int64_t added_bytes = 0;
  double occupancy = 0;  // percent
  double cycles = 0;     // the estimate that proposals are ranked by
};

struct Search {
  Proposal present{};
  std::vector<Proposal> proposals{};  // with fewer conflicts, the best few of each kind, by cycles

  // Null unless one is expected to be faster than the present layout.
  const Proposal* best() const { return proposals.empty() || !pays(proposals.front()) ? nullptr : &proposals.front(); }
  bool pays(const Proposal& proposal) const { return proposal.cycles < present.cycles; }
};

Search search(const Tile& tile, std::span<const Layout> candidates, const DeviceProfile& device,
              const BlockDemand& demand);

}  // namespace bankshot::layout
