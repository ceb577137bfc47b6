#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/bank_rule.hpp"
#include "model/sync_events.hpp"
#include "timing/trace.hpp"

namespace bankshot::timing {

// Reduces the addresses of a block's accesses to what their time depends on: wavefronts and lines.
class Requests {
 public:
  Requests(std::size_t sites, BlockTrace& block) : block_(block), latest_(sites) {}

  // Empty for an access that ptxas made no instruction of.
  std::optional<Action> of(const WarpAccess& access);
  Action of(const BulkTransfer& transfer);

 private:
  // Most sites repeat one pattern at a moving base.
  struct Latest {
    LaneMask lanes = 0;
    int warp = -1;
    PerLane<std::uint64_t> address{};
    SharedCost cost{};
  };

  SharedCost bank_cost(const WarpAccess& access, std::uint32_t width);
  void add_lines(Action& action, const WarpAccess& access, std::uint32_t width);
  void add_sector(Action& action, std::uint64_t address);
  std::uint32_t index_of(Region allocation);

  BlockTrace& block_;
  std::vector<Latest> latest_;  // by site
};

// The lines of a warp's local memory are numbered apart from those of global memory.
constexpr std::uint64_t local_tag(int warp, std::uint64_t offset) {
  return std::uint64_t{1} << 56 | static_cast<std::uint64_t>(warp) << 20 | offset / bank_bytes;
}

}  // namespace bankshot::timing
